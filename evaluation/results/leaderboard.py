"""The leaderboard: the chosen runs, ranked by their scores, MOS, scene accuracy or run time."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from annotation.models import GroundTruth
from evaluation.models import Run
from evaluation.results.mask_scores import BEING_SCORED, MaskScores
from evaluation.results.matrix import (
    Coverage,
    ResultMatrix,
    SceneRow,
    comparable_runs,
    cover,
)
from evaluation.results.opinion_scores import OpinionScores, opinion_scores, rating_studies
from evaluation.results.scoring import ask_for
from evaluation.results.statistics_cache import StatisticsCache, key_of_arrays
from evaluation.results.truth_sources import choose_source, truth_sources
from evaluation.runs.configuration import MapState
from evaluation.scene_types.accuracy import ClassifierScores, classifier_scores
from pipeline.errors import ChoiceError, InapplicableChoice
from pipeline.formats.folders import some_of
from pipeline.metrics.dataset import METRICS, Metric
from pipeline.metrics.profiles import DEFAULT, PROFILES
from pipeline.scene_types import CLASSIFIERS
from pipeline.stats.differences import Difference, paired_differences
from pipeline.stats.intervals import Estimate, median_estimates

MOS = Metric("mos", "MOS", True, False, "Viewers' mean score for the summaries, from 1 to 5.")
ACCURACIES = {
    name: Metric(
        f"accuracy_{name.replace('-', '_')}",
        f"Scene accuracy ({classifier.title})",
        True,
        False,
        f"How often the scene's type is recognised from its summary. {classifier.summary}",
    )
    for name, classifier in CLASSIFIERS.items()
}
KEPT = Metric(
    "kept",
    "Pixels kept",
    False,
    False,
    "The share of the picture that a summary keeps. More makes its type easier to recognise.",
)
SECONDS = Metric(
    "seconds",
    "Run time (s)",
    False,
    False,
    "The median time for one map, on the worker that made it and under its load at the time.",
)
# Every column that the leaderboard can show and rank by. A metric that compares a map with a mask
# belongs in METRICS. Any other is added here, and gets its values in `Leaderboard.rows`.
COLUMNS = METRICS | {m.key: m for m in (MOS, *ACCURACIES.values(), KEPT, SECONDS)}
# The query parameters that a Leaderboard takes.
CHOICES = ("truth", "provisional", "rating", "runs", "profile", "sort", "all")
# The metrics that are shown unless all are asked for.
HEADLINES = ("auc", "f_adaptive", "e_adaptive", "s", "mae")


@dataclass(frozen=True)
class Row:
    """One run's estimates, by the key of their column."""

    run: Run
    estimates: dict[str, Estimate]
    is_binary: bool

    def value(self, key: str) -> float | None:
        return self.estimates[key].value if key in self.estimates else None


@dataclass(frozen=True)
class Tests:
    """Paired significance tests between runs, in one metric.

    `differences` refer to runs by their index in `runs`, and are None until a worker has computed
    them.
    """

    runs: list[Run]
    coverage: Coverage
    differences: list[Difference] | None


class Leaderboard:
    """The results of a project's runs, for one choice of ground truth and rating study.

    Each part is computed when it is first read. `runs` are those compared, and `set_aside` gives
    the reason for each chosen run that is not.
    """

    def __init__(
        self,
        cache: StatisticsCache,
        *,
        truth: str | None = None,
        rating: int | None = None,
        runs: Collection[int] = (),
        provisional: bool = False,
        sort: str | None = None,
        profile: str = DEFAULT.key,
        all: bool = False,
    ) -> None:
        self.cache, self.project, self.profile = cache, cache.project, PROFILES[profile]
        self.sort, self.shows_all, self._provisional = sort, all, provisional
        self.sources, self.rating_studies = truth_sources(self.project), rating_studies(cache)
        self.source = choose_source(self.sources, truth)
        self.study = next((s for s in self.rating_studies if rating in (None, s.pk)), None)
        if rating is not None and not self.study:
            raise ChoiceError(f"This project has no rating study {rating}.", "rating")
        every = self.project.runs.prefetch_related("trained_models")
        self.chosen = list(every.filter(pk__in=runs) if runs else every.filter(is_listed=True))
        _require_known("run", runs, {run.pk for run in self.chosen})
        if sort in METRICS and sort not in self.profile.metrics:
            raise InapplicableChoice(f"{self.profile.title} has no {COLUMNS[sort].label}.", "sort")
        self.matrix = ResultMatrix(cache, self.chosen, self.source, self.profile)
        self.runs, self.set_aside = comparable_runs(self.matrix)
        if provisional:
            states = {truth.state for truth in self.matrix.truths.values()}
            if GroundTruth.State.COMPLETE in states and GroundTruth.State.PROVISIONAL not in states:
                cause = "Provisional scenes were asked for, but this ground truth has none."
                raise InapplicableChoice(cause, "provisional")

    @classmethod
    def of(cls, cache: StatisticsCache, choice: Mapping[str, Any]) -> "Leaderboard":
        """Builds it from validated query parameters, ignoring those that are not in CHOICES."""
        return cls(cache, **{name: choice[name] for name in CHOICES if name in choice})

    @property
    def pinned(self) -> dict[str, Any]:
        """The query with every default filled in, so a later study or run cannot change it."""
        return {
            "truth": self.source and self.source.key,
            "provisional": bool(self.masks and self.masks.is_provisional),
            "rating": self.study and self.study.pk,
            "runs": [run.pk for run in self.runs],
            "profile": self.profile.key,
        }

    def run_named(self, pk: int | None, parameter: str, among: Collection[Run]) -> Run | None:
        """Returns the run whose id a query gives as `parameter`. It must be one of `among`."""
        if pk is None:
            return None
        if run := next((run for run in among if run.pk == pk), None):
            return run
        if not (run := self.project.runs.filter(pk=pk).first()):
            raise ChoiceError(f"This project has no run {pk}. It may have been deleted.", parameter)
        raise InapplicableChoice(f"{run.label} is not among the runs compared.", parameter)

    def scenes_named(self, ids: Collection[int]) -> list[SceneRow]:
        """Returns the scenes with these ids, each once. Raises if one does not exist."""
        _require_known("scene", ids, self.matrix.place)
        return [self.matrix.scenes[self.matrix.place[pk]] for pk in dict.fromkeys(ids)]

    @cached_property
    def masks(self) -> MaskScores | None:
        """The scores against the ground truth, or None if the project has no ground truth."""
        if not self.source:
            return None
        masks = MaskScores(self.matrix, self.runs, provisional=self._provisional)
        if BEING_SCORED in masks.coverage.left_out:
            ask_for(self.project, self.profile)
        return masks

    @property
    def scored(self) -> MaskScores | None:
        """The same as `masks`, but None until at least one scene has been scored."""
        return self.masks if self.masks and self.masks.runs else None

    @property
    def is_being_scored(self) -> bool:
        return bool(self.masks and BEING_SCORED in self.masks.coverage.left_out)

    @cached_property
    def opinion(self) -> OpinionScores | None:
        """The mean opinion scores, or None without a rating study or until they are computed."""
        return opinion_scores(self.matrix, self.runs, self.study) if self.study else None

    @property
    def rated(self) -> OpinionScores | None:
        """The same as `opinion`, but None until at least one run has a MOS."""
        return self.opinion if self.opinion and self.opinion.runs else None

    @cached_property
    def types(self) -> list[ClassifierScores]:
        """The scene-type accuracies, for each classifier."""
        return classifier_scores(self.matrix, self.runs)

    def types_of(self, metric: str) -> ClassifierScores | None:
        """Returns the scores behind a column of scene accuracy, or None for any other column."""
        return next((t for t in self.types if ACCURACIES[t.classifier.name].key == metric), None)

    @cached_property
    def unfinished(self) -> list[Run]:
        """The chosen runs that have maps still to make, whether or not they are compared."""
        return [run for run, states in self.matrix.states.items() if MapState.WAITING in states]

    @property
    def is_unfinished(self) -> bool:
        """Whether the runs are compared on only those maps that they have made so far."""
        return any(run in self.runs for run in self.unfinished)

    @property
    def pending(self) -> str:
        """What a worker has yet to add to the ranking, as a sentence; empty if nothing."""
        if self.is_being_scored:
            return "Some scenes are still being scored."
        for run in self.chosen:
            is_training = run not in self.matrix.states and run.job and run.job.is_active
            if is_training or (run in self.unfinished and not run.is_cancelled):
                return f"{run.label} has not made all of its maps yet."
        if any(scores.waiting for scores in self.types):
            return "Scene accuracy is still being computed."
        return ""

    @cached_property
    def with_maps(self) -> Coverage:
        """The scenes for which every compared run has a map."""
        return cover(self.matrix.scenes, self.matrix.missing_maps(self.runs))

    @cached_property
    def ranked_by(self) -> str:
        """The key of the column that orders the rows."""
        return self.sort or ("f_adaptive" if self.scored else MOS.key)

    def mask_metric(self, among: Collection[str] = METRICS) -> Metric:
        """Returns the metric chosen for sorting if it is in `among`, or else adaptive F."""
        return METRICS[self.sort if self.sort and self.sort in among else "f_adaptive"]

    @property
    def mask_columns(self) -> list[str]:
        """The keys of the metrics to show, of those that compare a map with a mask."""
        shown = METRICS if self.shows_all else (*HEADLINES, self.ranked_by)
        return [key for key in METRICS if key in shown and key in self.profile.metrics]

    @cached_property
    def rows(self) -> list[Row]:
        """A row for each compared run, the best first."""
        by_run: dict[Run, dict[str, Estimate]] = {run: {} for run in self.runs}
        by_run |= self.masks.estimates(self.mask_columns) if self.masks else {}
        for run, estimate in self.opinion.by_run.items() if self.opinion else ():
            by_run[run][MOS.key] = estimate
        for scores in self.types:
            for run, accuracy in scores.by_run.items():
                by_run[run][ACCURACIES[scores.classifier.name].key] = accuracy.right
                by_run[run][KEPT.key] = accuracy.kept
        for run, estimate in self._run_times().items():
            by_run[run][SECONDS.key] = estimate
        binary = self.masks.binary_runs if self.masks else set()
        rows = [Row(run, estimates, run in binary) for run, estimates in by_run.items()]
        metric = COLUMNS[self.ranked_by]
        return sorted(rows, key=lambda row: sort_key(row.value(metric.key), metric))

    def tests(self, metric: str) -> Tests | None:
        """Returns the tests in a column, or None if it is empty or does not measure quality."""
        if metric in METRICS and (masks := self.scored):
            scenes, lacking = masks.coverage.scenes, np.isnan(masks.table(metric)).any(axis=1)
            no_auc = {scenes[row].pk: "Empty or full mask" for row in np.flatnonzero(lacking)}
            coverage = cover(scenes, no_auc) if no_auc else masks.coverage
            return Tests(masks.runs, coverage, masks.differences(metric))
        if metric == MOS.key and (opinion := self.rated):
            return Tests(opinion.runs, opinion.coverage, opinion.statistics.differences)
        scores = self.types_of(metric)
        if not (scores and scores.by_run):
            return None
        hits = np.array([accuracy.hits for accuracy in scores.by_run.values()], np.float64)
        groups = scores.coverage.groups
        differences = self.cache.get(
            ["differences", metric, [run.pk for run in scores.by_run]],
            key_of_arrays(hits, groups),
            lambda: paired_differences(hits[..., None], groups),
        )
        return Tests(list(scores.by_run), scores.coverage, differences)

    def _run_times(self) -> dict[Run, Estimate]:
        """Returns the median time per map, since a first map also pays for loading the method."""
        places, groups = self.matrix.places(self.with_maps.scenes), self.with_maps.groups
        table = self.matrix.table(self.runs, "seconds", places)
        is_timed = ~np.isnan(table).any(axis=0) & bool(len(places))
        runs = [run for run, timed in zip(self.runs, is_timed, strict=True) if timed]
        if not runs:
            return {}
        table = table[:, is_timed]
        found = self.cache.get(
            ["run times", [run.pk for run in runs]],
            key_of_arrays(table, groups),
            lambda: median_estimates(table, groups),
        ) or [Estimate(float(value), None, None, len(table)) for value in np.median(table, axis=0)]
        return dict(zip(runs, found, strict=True))


def _require_known(noun: str, ids: Collection[int], known: Collection[int]) -> None:
    if unknown := sorted({pk for pk in ids if pk not in known}):
        names = some_of(list(map(str, unknown)))
        cause = f"This project has no {noun} {names}. It may have been deleted."
        raise ChoiceError(cause, f"{noun}s", [pk for pk in ids if pk in known])


def sort_key(value: float | None, metric: Metric) -> float:
    """Returns a key that sorts the best score first and a missing one last."""
    if value is None:
        return float("inf")
    return -value if metric.higher_is_better else value
