"""One choice of ground truth, ratings and runs, with all that follows from it."""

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
        f"How often the scene's type is told from its summary. {classifier.summary}",
    )
    for name, classifier in CLASSIFIERS.items()
}
KEPT = Metric(
    "kept",
    "Pixels kept",
    False,
    False,
    "The share of the picture that a summary keeps. Keeping more makes the type easier to tell.",
)
SECONDS = Metric(
    "seconds",
    "Run time (s)",
    False,
    False,
    "The median time for one map, on the worker that made it and under its load at the time.",
)
COLUMNS = METRICS | {m.key: m for m in (MOS, *ACCURACIES.values(), KEPT, SECONDS)}
CHOICES = ("truth", "provisional", "rating", "runs", "profile", "sort", "all")
HEADLINES = ("auc", "f_adaptive", "e_adaptive", "s", "mae")


@dataclass(frozen=True)
class Row:
    run: Run
    estimates: dict[str, Estimate]
    is_binary: bool

    def value(self, key: str) -> float | None:
        return self.estimates[key].value if key in self.estimates else None


@dataclass(frozen=True)
class Tests:
    """`differences` name runs by their place in `runs`, and are None while a worker is at them."""

    runs: list[Run]
    coverage: Coverage
    differences: list[Difference] | None


class Leaderboard:
    """Each part is read when it is first asked for."""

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
        """From a page's choices, some of which may be the page's own."""
        return cls(cache, **{name: choice[name] for name in CHOICES if name in choice})

    @property
    def pinned(self) -> dict[str, Any]:
        """The choices with their defaults settled, which a later study or run will not change."""
        return {
            "truth": self.source and self.source.key,
            "provisional": bool(self.masks and self.masks.is_provisional),
            "rating": self.study and self.study.pk,
            "runs": [run.pk for run in self.runs],
            "profile": self.profile.key,
        }

    def run_named(self, pk: int | None, parameter: str, among: Collection[Run]) -> Run | None:
        """The run whose id a query gives as `parameter`. It must be one of `among`."""
        if pk is None:
            return None
        if run := next((run for run in among if run.pk == pk), None):
            return run
        if not (run := self.project.runs.filter(pk=pk).first()):
            raise ChoiceError(f"This project has no run {pk}. It may have been deleted.", parameter)
        raise InapplicableChoice(f"{run.label} is not among the runs compared.", parameter)

    def scenes_named(self, ids: Collection[int]) -> list[SceneRow]:
        """The scenes whose ids a query gives as `scenes`, each once."""
        _require_known("scene", ids, self.matrix.place)
        return [self.matrix.scenes[self.matrix.place[pk]] for pk in dict.fromkeys(ids)]

    @cached_property
    def masks(self) -> MaskScores | None:
        if not self.source:
            return None
        masks = MaskScores(self.matrix, self.runs, provisional=self._provisional)
        if BEING_SCORED in masks.coverage.left_out:
            ask_for(self.project, self.profile)
        return masks

    @property
    def scored(self) -> MaskScores | None:
        """`masks`, once they have a figure."""
        return self.masks if self.masks and self.masks.runs else None

    @property
    def is_being_scored(self) -> bool:
        return bool(self.masks and BEING_SCORED in self.masks.coverage.left_out)

    @cached_property
    def opinion(self) -> OpinionScores | None:
        return opinion_scores(self.matrix, self.runs, self.study) if self.study else None

    @property
    def rated(self) -> OpinionScores | None:
        """`opinion`, once it has a figure."""
        return self.opinion if self.opinion and self.opinion.runs else None

    @cached_property
    def types(self) -> list[ClassifierScores]:
        return classifier_scores(self.matrix, self.runs)

    def types_of(self, metric: str) -> ClassifierScores | None:
        """The figures behind a column of scene accuracy; None for any other column."""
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
        if any(told.waiting for told in self.types):
            return "Scene accuracy is still being computed."
        return ""

    @cached_property
    def with_maps(self) -> Coverage:
        return cover(self.matrix.scenes, self.matrix.missing_maps(self.runs))

    @cached_property
    def ranked_by(self) -> str:
        return self.sort or ("f_adaptive" if self.scored else MOS.key)

    def mask_metric(self, among: Collection[str] = METRICS) -> Metric:
        """The chosen metric where it is on offer."""
        return METRICS[self.sort if self.sort and self.sort in among else "f_adaptive"]

    @property
    def mask_columns(self) -> list[str]:
        shown = METRICS if self.shows_all else (*HEADLINES, self.ranked_by)
        return [key for key in METRICS if key in shown and key in self.profile.metrics]

    @cached_property
    def rows(self) -> list[Row]:
        """The best first."""
        figures: dict[Run, dict[str, Estimate]] = {run: {} for run in self.runs}
        figures |= self.masks.estimates(self.mask_columns) if self.masks else {}
        for run, estimate in self.opinion.by_run.items() if self.opinion else ():
            figures[run][MOS.key] = estimate
        for told in self.types:
            for run, accuracy in told.by_run.items():
                figures[run][ACCURACIES[told.classifier.name].key] = accuracy.right
                figures[run][KEPT.key] = accuracy.kept
        for run, estimate in self._run_times().items():
            figures[run][SECONDS.key] = estimate
        binary = self.masks.binary_runs if self.masks else set()
        rows = [Row(run, estimates, run in binary) for run, estimates in figures.items()]
        metric = COLUMNS[self.ranked_by]
        return sorted(rows, key=lambda row: sort_key(row.value(metric.key), metric))

    def tests(self, metric: str) -> Tests | None:
        """None where the metric has no figures, or is no measure of quality."""
        if metric in METRICS and (masks := self.scored):
            scenes, lacking = masks.coverage.scenes, np.isnan(masks.table(metric)).any(axis=1)
            no_auc = {scenes[row].pk: "Empty or full mask" for row in np.flatnonzero(lacking)}
            coverage = cover(scenes, no_auc) if no_auc else masks.coverage
            return Tests(masks.runs, coverage, masks.differences(metric))
        if metric == MOS.key and (opinion := self.rated):
            return Tests(opinion.runs, opinion.coverage, opinion.statistics.differences)
        told = self.types_of(metric)
        if not (told and told.by_run):
            return None
        hits = np.array([accuracy.hits for accuracy in told.by_run.values()], np.float64)
        groups = told.coverage.groups
        differences = self.cache.get(
            ["differences", metric, [run.pk for run in told.by_run]],
            key_of_arrays(hits, groups),
            lambda: paired_differences(hits[..., None], groups),
        )
        return Tests(list(told.by_run), told.coverage, differences)

    def _run_times(self) -> dict[Run, Estimate]:
        """Medians, since a method's first map also pays for loading and compiling."""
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
    """Lower is better; a missing figure comes last."""
    if value is None:
        return float("inf")
    return -value if metric.higher_is_better else value
