"""Which map each run has, or should have, for each scene."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from annotation.core.keys import key_of
from annotation.models import Project, Scene
from evaluation.models import Run, SaliencyMap
from evaluation.runs.files import load_model
from evaluation.runs.overlap import Grouped, groups_seen
from pipeline.errors import InputError
from pipeline.methods.checkpoints import checkpoint_digest
from pipeline.methods.method import Method, Value
from pipeline.methods.model import Model
from pipeline.methods.registry import METHODS

ABSENCES = {
    "waiting": "has no map yet",
    "seen": "was trained on the same group",
    "not_sent": "has no uploaded map",
}


@dataclass(frozen=True, eq=False)
class MethodConfiguration:
    """All that a map comes from, apart from the scene."""

    key: str
    method: Method
    parameters: dict[str, Value]
    model_file: str  # empty for the shipped model, or none
    checkpoint: str

    @property
    def is_current(self) -> bool:
        """False once the administrator has replaced its weights."""
        return self.checkpoint == _checkpoint(self.method)

    def load_model(self) -> Model | None:
        """Without its landmarks, which predicting does not need and which can be large."""
        return replace(load_model(self.model_file), landmarks=()) if self.model_file else None


@dataclass(frozen=True)
class Output:
    """A run's standing on one scene. Without a recipe, the site cannot make a map there."""

    recipe: MethodConfiguration | None
    map: SaliencyMap | None = None
    is_uploaded: bool = False

    @property
    def picture(self) -> str:
        return self.map.picture if self.map else ""

    @property
    def state(self) -> str:
        if self.map:
            return "made" if self.map.picture else "failed"
        if self.recipe:
            return "waiting"
        return "not_sent" if self.is_uploaded else "seen"

    @property
    def is_waiting(self) -> bool:
        return self.state == "waiting"

    @property
    def absence(self) -> str:
        """Why there is no picture, worded to follow the run's name."""
        if self.map:
            return self.map.error and f"failed: {self.map.error}"
        return ABSENCES[self.state]


class Outputs:
    """Every run's output on every scene of a project, or on `scenes`, in a fixed number of queries.

    Runs that cannot make maps (untrained, or no longer installed) are not in `by_run`. This takes
    an object for each run and scene: figures over a whole project use a ResultMatrix instead.
    """

    def __init__(
        self,
        project: Project,
        runs: Iterable[Run] | None = None,
        scenes: Iterable[Scene] | None = None,
    ) -> None:
        self.project = project
        self.scenes = list(project.scenes.all() if scenes is None else scenes)
        self.runs = list(project.runs.prefetch_related("trained_models") if runs is None else runs)
        stored, relatives = SaliencyMap.current(project), self.scenes
        if scenes is not None:
            stored = stored.filter(scene__in=self.scenes)
            mates = project.scenes.filter(group__in={s.group for s in self.scenes} - {""})
            relatives = [*self.scenes, *mates.only("project", "name", "group", "fingerprint")]
        recipes = {
            run: {
                scene: next((r for r, seen in options if scene.group_key not in seen), None)
                for scene in self.scenes
            }
            for run in self.runs
            if self.scenes and ((options := configurations_of(run, relatives)) or run.external_key)
        }
        keys = {recipe.key for found in recipes.values() for recipe in found.values() if recipe}
        keys |= {run.external_key for run in self.runs if run.external_key}
        stored = stored.filter(recipe__in=keys)
        maps = {(found.scene_id, found.recipe): found for found in stored}
        self.by_run: dict[Run, dict[Scene, Output]] = {
            run: {
                scene: Output(
                    recipe,
                    maps.get((scene.pk, recipe.key if recipe else run.external_key)),
                    bool(run.external_key),
                )
                for scene, recipe in found.items()
            }
            for run, found in recipes.items()
        }

    def of(self, run: Run) -> dict[Scene, Output]:
        return self.by_run.get(run, {})


def configurations_of(
    run: Run, scenes: Sequence[Grouped]
) -> list[tuple[MethodConfiguration, set[str]]]:
    """Each of the run's models, and the groups that it has seen. A scene takes the first one that
    has not seen its group: that one rule covers shipped models, a fixed split and folds alike.
    """
    method = run.entry
    if method is None or run.external_key:
        return []
    try:
        method.resolve_parameters(run.parameters)
    except InputError:  # another release of the method, without these parameters
        return []
    shipped = method.shipped_model.scenes if method.shipped_model else ()
    if not run.training:
        return [(_recipe(run, method), groups_seen(run.project_id, scenes, shipped))]
    # The models of releases up to 0.2.0 do not list the scenes that their method was tuned on.
    tuned_on = groups_seen(run.project_id, scenes, method.tuning_scenes)
    return [
        (
            _recipe(run, method, m.file),
            groups_seen(run.project_id, scenes, m.fingerprints, m.file) | tuned_on | set(m.groups),
        )
        for m in run.trained_models.all()
    ]


def _recipe(run: Run, method: Method, model_file: str = "") -> MethodConfiguration:
    parameters = method.resolve_parameters(run.parameters)
    model = model_file or (method.default_model and _digest(method.default_model))
    # Only a plugin has a package, whose digest changes with its code.
    built_on = (METHODS[name] for name in method.upstream)
    upstream = [(m.name, m.version, *filter(None, [m.package])) for m in built_on]
    checkpoint = _checkpoint(method)
    code = (method.name, method.version, method.package, upstream)
    key = key_of(code, parameters, method.weights, checkpoint, model)
    return MethodConfiguration(key, method, parameters, model_file, checkpoint)


def _checkpoint(method: Method) -> str:
    return checkpoint_digest(method.name) if method.checkpoint else ""


@cache
def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
