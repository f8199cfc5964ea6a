"""The runs that a paper's table compares: finding them, starting them and reading their scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from annotation.scenes.filters import SceneFilter
from evaluation.models import Run
from evaluation.papers.tables import Line, PaperSettings, Table
from evaluation.reports.assumptions import Assumptions
from evaluation.reports.common import counted
from evaluation.results.mask_scores import MaskScores
from evaluation.results.matrix import ResultMatrix, comparable_runs
from evaluation.runs.actions import start_run
from evaluation.runs.training import describe
from pipeline.errors import InputError
from pipeline.methods.method import Value
from pipeline.methods.registry import method_named
from pipeline.reporting.datasets import HEADLINES
from pipeline.stats.intervals import Estimate, mean_estimate


@dataclass(frozen=True)
class MethodVariant:
    """A method with some parameters changed. Runs with changes stay off the leaderboard."""

    method: str
    changes: tuple[tuple[str, Value], ...] = ()

    @property
    def parameters(self) -> dict[str, Value]:
        return method_named(self.method).resolve_parameters(dict(self.changes))

    def plan(self, choice: PaperSettings) -> dict[str, Any] | None:
        return choice.plan if method_named(self.method).is_trainable else None

    def matches(self, run: Run, choice: PaperSettings) -> bool:
        """Whether `run` is of this method, with these parameters and exactly this training.

        Another split would change a score more than the feature that is being compared.
        """
        is_same = (run.method, run.parameters) == (self.method, self.parameters)
        try:
            return is_same and run.training == self.plan(choice)
        except InputError:  # the project cannot be trained on as it is now
            return False


@transaction.atomic
def start_run_set(choice: PaperSettings, entries: Sequence[MethodVariant]) -> None:
    """Starts a run for each entry."""
    if choice.source is None:
        raise InputError("This needs ground truth: import masks or run a marking study.")
    if choice.scenes and not choice.scene_ids:
        raise InputError("The filter selects no scene that has a picture.")
    scenes = SceneFilter(scene_ids=choice.scene_ids if choice.scenes else ())
    for entry in entries:
        plan = entry.plan(choice)
        is_listed = entry.parameters == MethodVariant(entry.method).parameters
        start_run(
            choice.project, entry.method, entry.parameters, plan, scenes=scenes, is_listed=is_listed
        )


class RunSet:
    """The project's run for each of `entries`, all scored on the same scenes."""

    def __init__(self, choice: PaperSettings, entries: Sequence[MethodVariant]) -> None:
        runs = list(choice.project.runs.prefetch_related("trained_models"))
        self.runs = {e: run for e in entries for run in runs if e.matches(run, choice)}
        whole = {
            entry
            for entry, run in self.runs.items()
            if run.scene_ids is None or set(run.scene_ids).issuperset(choice.scene_ids)
        }
        self.missing, self._caveats = len(set(entries) - whole), choice.scenes.caveats
        matrix = ResultMatrix(choice.cache, self.runs.values(), choice.source)
        matrix = matrix.filtered(choice.scenes)
        compared, self.set_aside = comparable_runs(matrix)
        self.masks = MaskScores(matrix, compared) if choice.source and compared else None
        self._estimates = self.masks.estimates(HEADLINES) if self.masks else {}

    def score(self, entry: MethodVariant, metric: str) -> Estimate | None:
        run = self.runs.get(entry)
        return self._estimates[run][metric] if run in self._estimates else None

    def auc_gain(self, entry: MethodVariant, over: MethodVariant) -> Estimate | None:
        """Returns the mean gain in AUC. It is paired by scene, so the interval is the gain's."""
        pair, masks = [self.runs.get(entry), self.runs.get(over)], self.masks
        if not masks or not (runs := [run for run in pair if run and run in masks.runs])[1:]:
            return None
        new, old = masks.matrix.table(runs, "auc", masks.places).T
        return masks.matrix.cache.get(
            ["gain", [run.pk for run in runs], masks.slot],
            masks.key,
            lambda: mean_estimate((new - old).tolist(), masks.coverage.groups),
        )

    def table(self, lines: list[Line]) -> Table:
        """Returns a table of `lines`, with notes on the runs, their training and ground truth."""
        notes = [f"No scores: {run.label} {reason}." for run, reason in self.set_aside.items()]
        if plan := next((run.training for run in self.runs.values() if run.training), None):
            notes.append(f"Every trained row has the same split: {describe(plan)}.")
        if masks := self.masks:
            scenes = [scene.pk for scene in masks.coverage.scenes]
            notes += Assumptions(masks.matrix.project, masks.runs, scenes).sentences()
        caveats = [*self._caveats]
        if self.masks and self.masks.is_provisional:
            notes.append("Provisional: no scene has all of its annotators' answers yet.")
            caveats.append("Provisional")
        if self.masks and self.masks.source.is_simulated:
            notes.append("The ground truth is simulated.")
            caveats.append("Simulated answers")
        lacks = counted(self.missing, "run") if self.missing else ""
        return Table(lines, self.masks.coverage if self.masks else None, lacks, notes, caveats)
