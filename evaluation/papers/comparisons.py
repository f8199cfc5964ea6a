"""Builds a paper's table from our runs' scores on common scenes, beside the published ones."""

from collections.abc import Iterable, Mapping, Sequence

from evaluation.models import Run
from evaluation.papers.run_sets import NO_TRUTH, MethodVariant, RunSet
from evaluation.papers.tables import Line, Table
from evaluation.reports.assumptions import Assumptions
from evaluation.reports.common import caveats, training_badges
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.mask_scores import MaskScores
from evaluation.results.matrix import Coverage
from pipeline.metrics.profiles import DEFAULT
from pipeline.stats.intervals import Estimate, mean_estimate


def heading_of(part: Leaderboard, among: Sequence[Leaderboard]) -> str:
    """Returns the heading over a dataset's columns. A lone dataset needs none."""
    return part.heading if len(among) > 1 else ""


def run_badges(run: Run) -> list[str]:
    return [*(["uploaded"] if run.is_uploaded else []), *training_badges(run)]


class Comparison:
    """The scores of a set of runs in `metrics`. `parts` has a leaderboard for each dataset.

    They follow the chosen metric profile, unless it lacks one of the metrics.
    """

    def __init__(self, run_set: RunSet, metrics: Sequence[str]) -> None:
        choice = run_set.choice
        self.run_set, self.runs, self.metrics = run_set, run_set.runs, metrics
        self.profile = choice.profile if set(metrics) <= set(choice.profile.metrics) else DEFAULT
        is_ready = self.runs and choice.source
        self.leaderboard = (
            choice.leaderboard(self.runs.values(), self.profile) if is_ready else None
        )
        parts = self.leaderboard.parts if self.leaderboard else []
        self.parts = [part for part in parts if run_set.is_about(part.dataset)]

    def scores(self, masks: MaskScores | None, variant: MethodVariant) -> list[Estimate | None]:
        """Returns the variant's score in each metric."""
        run = self.runs.get(variant)
        if not (masks and run and run in masks.runs):
            return [None] * len(self.metrics)
        return list(masks.estimates(self.metrics)[run].values())

    def auc_gain(
        self, masks: MaskScores | None, variant: MethodVariant, over: MethodVariant
    ) -> Estimate | None:
        """Returns the mean gain in AUC. It is paired by scene, so the interval is the gain's."""
        pair = [self.runs.get(variant), self.runs.get(over)]
        if not masks or not (runs := [run for run in pair if run and run in masks.runs])[1:]:
            return None
        new, old = masks.matrix.table(runs, "auc", masks.places).T
        return masks.matrix.cache.get(
            ["gain", [run.pk for run in runs], masks.slot],
            masks.key,
            lambda: mean_estimate((new - old).tolist(), masks.coverage.groups),
        )

    def line(
        self,
        label: str,
        variant: MethodVariant,
        part: Leaderboard | None,
        published: Sequence[float],
        dataset: str,
    ) -> Line:
        """Returns a variant's line on one dataset, with a badge that says why if it has no run."""
        run = self.runs.get(variant)
        badges = run_badges(run) if run else list(filter(None, [self.run_set.obstacle(variant)]))
        cells = self.scores(part.scored if part else None, variant)
        is_trained = bool(run and part and any(cells) and run.was_trained_on(part.dataset))
        return Line(label, cells, published, dataset, badges, is_trained)

    def table(
        self,
        lines: list[Line],
        samples: Mapping[str, Coverage] | None = None,
        notes: Iterable[str] = (),
    ) -> Table:
        """Returns a table of `lines`, with notes on the runs, their training and ground truth.

        Without `samples`, it has each dataset's scenes.
        """
        choice, found = self.run_set.choice, self.leaderboard
        if samples is None:
            with_runs = [part for part in self.parts if part.runs]
            samples = {heading_of(p, self.parts): p.masks.coverage for p in with_runs if p.masks}
        notes = [*([] if choice.source else [NO_TRUTH]), *notes, *self.run_set.notes()]
        if not (found and self.parts):
            return Table(lines, {}, self.run_set.lacks, notes, hints=self.run_set.hints)
        notes += [f"No scores: {run.label} {why}." for run, why in found.set_aside.items()]
        for part in self.parts:
            for run, why in part.lacking.items():
                notes.append(f"No scores on {part.heading}: {run.label} {why}.")
        scenes = [scene.pk for sample in samples.values() for scene in sample.scenes]
        notes += Assumptions(found.cache, found.runs, scenes).sentences()
        if self.profile is not choice.profile:
            notes.append(f"{choice.profile.title} has no AUC, so this follows {DEFAULT.title}.")
        else:
            notes.append(f"Our scores follow {self.profile.title}.")
        labels = [*caveats(found), *(["Still being scored"] if found.is_being_scored else [])]
        return Table(lines, samples, self.run_set.lacks, notes, labels, self.run_set.hints)
