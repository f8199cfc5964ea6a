"""Decides which map each run has, or should have, for each scene.

A map is stored under the key of the method configuration that made it, so runs with the same
configuration share their maps. `expected_maps` chooses that key for each scene, and never lets a
model predict a scene that it was trained on. `Outputs` (model objects, for a few scenes) and
`ResultMatrix` (arrays, for a whole project) both read the stored maps through it.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np

from annotation.core.keys import key_of
from annotation.models import Project, Scene
from evaluation.models import Run, SaliencyMap
from evaluation.runs.files import load_model, load_network
from evaluation.runs.overlap import GROUPED_FIELDS, Grouped, groups_seen, set_aside_in_groups
from pipeline.errors import InputError
from pipeline.methods.checkpoints import checkpoint_digest
from pipeline.methods.method import Method, Value
from pipeline.methods.model import Model
from pipeline.methods.registry import METHODS

# In `ExpectedMaps.indices`: every model of the run was trained on the scene's group.
NO_MAP = -1
# In `ExpectedMaps.indices`: the scene is not on the run's list.
NOT_LISTED = -2


class MapState(IntEnum):
    """Whether a run has a map of a scene, and if not, why."""

    MADE = 0
    FAILED = 1
    WAITING = 2
    SEEN = 3
    NOT_SENT = 4
    NOT_RUN = 5

    def absence(self, error: str = "") -> str:
        """Returns why there is no map, worded to follow the run's name. Empty if there is one."""
        return {
            MapState.MADE: "",
            MapState.FAILED: f"failed: {error}",
            MapState.WAITING: "has no map yet",
            MapState.SEEN: "was trained on the same group",
            MapState.NOT_SENT: "has no uploaded map",
            MapState.NOT_RUN: "was run on other scenes only",
        }[self]


@dataclass(frozen=True, eq=False)
class MethodConfiguration:
    """A method with its parameters and model: everything but the scene that determines a map.

    `key` is a digest of all of these. `SaliencyMap.recipe` stores it.
    """

    key: str
    method: Method
    parameters: dict[str, Value]
    model_file: str  # empty if the method uses its shipped model, or has none
    checkpoint: str

    @property
    def is_current(self) -> bool:
        """False once the administrator has replaced the method's weights."""
        return self.checkpoint == _checkpoint(self.method, self.model_file)

    def load_model(self, copies: Path | None = None) -> Model | None:
        """Returns the trained model without its landmarks, which are large and not needed here.

        A network's weights are copied to the folder `copies`, and stay there.
        """
        if not (file := self.model_file):
            return None
        model = load_network(file, copies) if copies and self.method.network else load_model(file)
        return replace(model, landmarks=())


@dataclass(frozen=True, eq=False)
class ExpectedMaps:
    """The keys under which one run's maps of a list of scenes are stored.

    `indices` gives each scene's index in `keys`, NO_MAP or NOT_LISTED. `configurations` has one
    item for each key, or is empty if this site cannot make the maps. `missing` is the state of a
    map that is not stored.
    """

    keys: list[str]
    configurations: list[MethodConfiguration]
    indices: np.ndarray
    missing: MapState = MapState.WAITING

    def states(self, is_stored: np.ndarray, has_failed: np.ndarray) -> np.ndarray:
        """Returns each scene's MapState, given whether its row exists and holds an error."""
        states = np.where(self.indices == NO_MAP, MapState.SEEN, self.missing)
        states[self.indices == NOT_LISTED] = MapState.NOT_RUN
        states[is_stored] = MapState.MADE
        states[has_failed] = MapState.FAILED
        return states


@dataclass(frozen=True)
class Output:
    """What one run has for one scene. `configuration` is None if the site cannot make the map."""

    state: MapState
    configuration: MethodConfiguration | None
    map: SaliencyMap | None

    @property
    def picture(self) -> str:
        return self.map.picture if self.map else ""

    @property
    def is_waiting(self) -> bool:
        return self.state == MapState.WAITING

    @property
    def absence(self) -> str:
        """Why there is no map, worded to follow the run's name."""
        return self.state.absence(self.map.error if self.map else "")


class Outputs:
    """Every run's output on every scene of a project, or on `scenes`, in a fixed number of queries.

    Runs that cannot make maps (untrained, or no longer installed) are not in `by_run`. This builds
    an object for each run and scene, so statistics over a whole project use a ResultMatrix instead.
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
        stored = SaliencyMap.current(project)
        if scenes is None:
            same_groups = set_aside_in_groups(project)
        else:
            stored = stored.filter(scene__in=self.scenes)
            related = project.all_scenes.filter(group__in={s.group for s in self.scenes} - {""})
            same_groups = list(related.only(*GROUPED_FIELDS))
        expected = {
            run: found
            for run in self.runs
            if self.scenes and (found := expected_maps(run, self.scenes, same_groups))
        }
        stored = stored.filter(recipe__in={key for e in expected.values() for key in e.keys})
        maps = {(row.scene_id, row.recipe): row for row in stored}
        self.by_run = {run: self._outputs(found, maps) for run, found in expected.items()}

    def of(self, run: Run) -> dict[Scene, Output]:
        return self.by_run.get(run, {})

    def _outputs(
        self, expected: ExpectedMaps, maps: dict[tuple[int, str], SaliencyMap]
    ) -> dict[Scene, Output]:
        keys, configurations = (
            dict(enumerate(expected.keys)),
            dict(enumerate(expected.configurations)),
        )
        indices = expected.indices.tolist()
        rows = [
            maps.get((s.pk, keys.get(i, ""))) for s, i in zip(self.scenes, indices, strict=True)
        ]
        states = expected.states(
            is_stored=np.array([row is not None for row in rows]),
            has_failed=np.array([bool(row and row.error) for row in rows]),
        )
        return {
            scene: Output(MapState(state), configurations.get(index), row)
            for scene, index, row, state in zip(self.scenes, indices, rows, states, strict=True)
        }


def expected_maps(
    run: Run, scenes: Sequence[Grouped], same_groups: Sequence[Grouped] = ()
) -> ExpectedMaps | None:
    """Chooses the run's map for each scene. Returns None if the run cannot make maps.

    A scene takes the first model that was not trained on its group. That one rule covers shipped
    models, a fixed split and cross-validation. Pass the other scenes of their groups, including
    any that are set aside, as `same_groups`: a model that saw one has seen the whole group.
    """
    if run.external_key:
        everywhere = np.zeros(len(scenes), np.intp)
        return ExpectedMaps([run.external_key], [], everywhere, MapState.NOT_SENT)
    configurations = configurations_of(run)
    if not (configurations or run.earlier_version):
        return None
    indices = np.full(len(scenes), NO_MAP)
    for index, seen in enumerate(_groups_seen(run, [*scenes, *same_groups])):
        is_unseen = np.array([s.group_key not in seen for s in scenes], bool) if seen else True
        indices[(indices == NO_MAP) & is_unseen] = index
    if run.scene_ids is not None:
        indices[~np.isin([scene.pk for scene in scenes], run.scene_ids)] = NOT_LISTED
    if run.made_by and run.earlier_version:
        return ExpectedMaps(run.made_by["keys"], [], indices, MapState.NOT_RUN)
    return ExpectedMaps([each.key for each in configurations], configurations, indices)


def configurations_of(run: Run) -> list[MethodConfiguration]:
    """Returns a configuration for each of the run's models, or none if it cannot be run here."""
    method = run.entry
    if method is None or run.external_key or run.earlier_version:
        return []
    try:
        method.resolve_parameters(run.parameters)
    except InputError:  # the installed release of the method no longer has these parameters
        return []
    files = [model.whole_file for model in run.trained_models.all()] if run.training else [""]
    return [_configuration(run, method, file) for file in files]


def _groups_seen(run: Run, scenes: Sequence[Grouped]) -> list[set[str]]:
    """Returns the groups that each of the run's models was trained on."""
    method = run.entry
    assert method
    if not run.training:
        shipped = method.shipped_model_for(run.parameters) or Model({})
        own = slice(run.made_by["scenes"] if run.made_by and run.earlier_version else None)
        return [
            groups_seen(run.project_id, scenes, shipped.scenes[own], known=shipped.landmarks[own])
        ]
    # The models of releases up to 0.2.0 do not list the scenes that their method was tuned on.
    tuned_on = groups_seen(run.project_id, scenes, method.tuning_scenes)
    return [
        groups_seen(run.project_id, scenes, m.fingerprints, m.file) | tuned_on | set(m.groups)
        for m in run.trained_models.all()
    ]


def _configuration(run: Run, method: Method, model_file: str = "") -> MethodConfiguration:
    parameters = method.resolve_parameters(run.parameters)
    shipped = method.shipped_file(parameters)
    model = model_file or (shipped and _digest(shipped))
    # Only a plugin has a package, whose digest changes with its code.
    built_on = (METHODS[name] for name in method.upstream)
    upstream = [(m.name, m.version, *filter(None, [m.package])) for m in built_on]
    checkpoint = _checkpoint(method, model_file)
    code = (method.name, method.version, method.package, upstream)
    # The question only chooses the model, which is in the key.
    key = key_of(code, method.without_question(parameters), method.weights, checkpoint, model)
    return MethodConfiguration(key, method, parameters, model_file, checkpoint)


def _checkpoint(method: Method, model_file: str) -> str:
    """Returns the digest of the authors' weights, if those are what the method runs with."""
    return checkpoint_digest(method.name) if method.checkpoint and not model_file else ""


@cache
def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
