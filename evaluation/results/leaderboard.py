"""The leaderboard: the chosen runs, ranked by their scores, MOS, scene accuracy or run time."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from annotation.models import GroundTruth, Project
from annotation.scenes.filters import ALL_SCENES, SceneFilter
from evaluation.models import Run
from evaluation.results.columns import ACCURACIES, CLASSIFIED, COLUMNS, KEPT, MOS, SECONDS
from evaluation.results.mask_scores import BEING_SCORED, MaskScores
from evaluation.results.matrix import Coverage, ResultMatrix, comparable_runs, cover
from evaluation.results.opinion_scores import (
    OpinionScores,
    opinion_scores,
    rating_studies,
    votes_key,
)
from evaluation.results.scoring import ask_for
from evaluation.results.statistics_cache import StatisticsCache, key_of_arrays
from evaluation.results.stored_results import SceneRow
from evaluation.results.truth_sources import choose_source, truth_sources
from evaluation.runs.configuration import MapState
from evaluation.scene_types.accuracy import ClassifierScores, classifier_scores
from pipeline.errors import ChoiceError, InapplicableChoice
from pipeline.formats.folders import some_of
from pipeline.metrics.dataset import METRICS, Metric
from pipeline.metrics.profiles import DEFAULT, PROFILES
from pipeline.reporting.datasets import HEADLINES, NO_DATASET, RANKED_BY, dataset_order, sort_key
from pipeline.stats.differences import Difference, paired_differences
from pipeline.stats.intervals import Estimate, median_estimates

# The query parameters that a Leaderboard takes.
CHOICES = (
    "truth",
    "provisional",
    "rating",
    "runs",
    "profile",
    "sort",
    "sort_dataset",
    "all",
    "columns",
    "hide",
)
# As a value of `hide`: leave nothing out of the ranking.
NOTHING = "nothing"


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

    Each result is computed when it is first read. `runs` are those compared, and `set_aside` gives
    the reason for each chosen run that is not.

    Runs are compared within each dataset, so the reports read `parts`: a leaderboard for each one.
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
        columns: Sequence[str] = (),
        hide: Collection[str] = (),
        sort_dataset: str | None = None,
        scenes: SceneFilter = ALL_SCENES,
    ) -> None:
        self.cache, self.project, self.profile = cache, cache.project, PROFILES[profile]
        self.sort, self.shows_all, self._provisional = sort, all, provisional
        self.picked, self.sort_dataset = list(dict.fromkeys(columns)), sort_dataset
        self.sources, self.rating_studies = truth_sources(self.project), rating_studies(cache)
        self.source = choose_source(self.sources, truth)
        self.study = next((s for s in self.rating_studies if rating in (None, s.pk)), None)
        if rating is not None and not self.study:
            raise ChoiceError(f"This project has no rating study {rating}.", "rating")
        self._votes_key = lru_cache(votes_key)  # the datasets share it
        every = self.project.runs.prefetch_related("trained_models")
        self.chosen = list(every.filter(pk__in=runs) if runs else every.filter(is_listed=True))
        _require_known("run", runs, {run.pk for run in self.chosen})
        self._require_in_profile("sort", [sort] if sort else [])
        self._require_in_profile("columns", self.picked)
        self.scene_filter = scenes
        scenes.require_known(self.project)
        self.matrix = ResultMatrix(cache, self.chosen, self.source, self.profile).filtered(scenes)
        self.runs, self.set_aside = comparable_runs(self.matrix)
        if provisional:
            states = self.matrix.stored.states_present
            if GroundTruth.State.COMPLETE in states and GroundTruth.State.PROVISIONAL not in states:
                cause = "Provisional scenes were asked for, but this ground truth has none."
                raise InapplicableChoice(cause, "provisional")
        # In a dataset's leaderboard: why each of the runs without a map there has none.
        self.lacking: dict[Run, str] = {}
        self._parts: list[Leaderboard] = []
        self._tests: dict[str, Tests | None] = {}
        by_dataset = self.matrix.by_dataset()
        names = sorted(by_dataset, key=dataset_order)
        # Empty if the scenes have no dataset, or several.
        self.dataset = names[0] if len(names) == 1 else ""
        # Intervals would double the width of a table that is wide already.
        self.hidden = set(hide or (["intervals"] if len(names) > 1 else ())) - {NOTHING}
        if len(names) > 1:
            self._parts = [self._within(name, by_dataset[name]) for name in names]
        if sort_dataset and sort_dataset not in (part.heading for part in self.parts):
            cause = f"No scene that is compared is in the dataset “{sort_dataset}”."
            raise InapplicableChoice(cause, "sort_dataset")

    def _require_in_profile(self, parameter: str, keys: list[str]) -> None:
        if missing := [key for key in keys if key in METRICS and key not in self.profile.metrics]:
            cause = f"{self.profile.title} has no {COLUMNS[missing[0]].label}."
            raise InapplicableChoice(cause, parameter, [key for key in keys if key not in missing])

    def _within(self, dataset: str, matrix: ResultMatrix) -> "Leaderboard":
        """Returns the leaderboard of one dataset. Call it before any result has been computed."""
        part = copy(self)
        part.dataset, part.matrix, part._tests = dataset, matrix, {}
        part.lacking = {run: why for run in self.runs if (why := matrix.why_empty(run))}
        part.runs = [run for run in self.runs if run not in part.lacking]
        part.chosen = [run for run in self.chosen if run not in part.lacking]
        return part

    @property
    def parts(self) -> list["Leaderboard"]:
        """A leaderboard for each dataset, of the runs that have maps there. With one, itself."""
        return self._parts or [self]

    @property
    def is_split(self) -> bool:
        """Whether its scenes are from several datasets."""
        return bool(self._parts)

    @property
    def heading(self) -> str:
        """What stands over this dataset's columns."""
        return self.dataset or NO_DATASET

    @property
    def scored_parts(self) -> list[MaskScores]:
        """The scores against the ground truth, for each dataset that has some."""
        return [part.scored for part in self.parts if part.scored]

    @classmethod
    def of(cls, cache: StatisticsCache, choice: Mapping[str, Any]) -> "Leaderboard":
        """Builds it from validated query parameters: the scene filter and those in CHOICES."""
        own = {name: choice[name] for name in CHOICES if name in choice}
        return cls(cache, scenes=SceneFilter.of(choice), **own)

    @property
    def pinned(self) -> dict[str, Any]:
        """The query with every default filled in, so a later study or run cannot change it."""
        return {
            "truth": self.source and self.source.key,
            "provisional": self.is_provisional,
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
        """Returns these scenes, each once and whatever the filter. Raises if one is unknown."""
        every = {scene.pk: scene for scene in self.matrix.all_scenes} if ids else {}
        _require_known("scene", ids, every)
        return [every[pk] for pk in dict.fromkeys(ids)]

    @cached_property
    def masks(self) -> MaskScores | None:
        """The scores against the ground truth, or None if the project has no ground truth.

        Over several datasets, only a run that has all of those with scores gets any.
        """
        if not self.source:
            return None
        lacking = {run for part in self._parts if part.scored for run in part.lacking}
        return self.masks_of([run for run in self.runs if run not in lacking])

    def masks_of(self, runs: list[Run]) -> MaskScores:
        """Returns the scores of some of the runs, on the scenes that those share."""
        masks = MaskScores(self.matrix, runs, provisional=self._provisional)
        if BEING_SCORED in masks.coverage.left_out:
            ask_for(self.project, self.profile)
        return masks

    @property
    def scored(self) -> MaskScores | None:
        """The same as `masks`, but None until at least one scene has been scored."""
        return self.masks if self.masks and self.masks.runs else None

    @property
    def is_being_scored(self) -> bool:
        return any(p.masks and BEING_SCORED in p.masks.coverage.left_out for p in self.parts)

    @property
    def is_provisional(self) -> bool:
        """Whether provisional scenes are compared. That is the same in every dataset."""
        return bool((masks := self.parts[0].masks) and masks.is_provisional)

    @cached_property
    def opinion(self) -> OpinionScores | None:
        """The mean opinion scores, or None without a rating study or until they are computed."""
        if not self.study:
            return None
        return opinion_scores(self.matrix, self.runs, self.study, self._votes_key(self.study))

    @property
    def rated(self) -> OpinionScores | None:
        """The same as `opinion`, but None until at least one run has a MOS."""
        return self.opinion if self.opinion and self.opinion.runs else None

    @cached_property
    def types(self) -> list[ClassifierScores]:
        """The scene-type accuracies, for each classifier."""
        return classifier_scores(self.matrix, self.runs)

    @property
    def shown_types(self) -> list[ClassifierScores]:
        """The same as `types`, if any of their columns is needed."""
        return self.types if self._needed.intersection(CLASSIFIED) else []

    def types_of(self, metric: str) -> ClassifierScores | None:
        """Returns the scores behind a column of scene accuracy, or None for any other column."""
        types = self.types if metric in CLASSIFIED else []
        return next((t for t in types if ACCURACIES[t.classifier.name].key == metric), None)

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

    @property
    def shared_scenes(self) -> list[SceneRow]:
        """The scenes for which every run that has their dataset has a map."""
        return [scene for part in self.parts if part.runs for scene in part.with_maps.scenes]

    @cached_property
    def ranked_by(self) -> str:
        """The key of the column that orders the rows."""
        if self.sort or self.picked:
            return self.sort or (RANKED_BY if RANKED_BY in self.picked else self.picked[0])
        return MOS.key if self.study and not self.scored_parts else RANKED_BY

    def mask_metric(self, among: Collection[str] = METRICS) -> Metric:
        """Returns the metric that orders the rows if it is in `among`, or else adaptive F."""
        return METRICS[self.ranked_by if self.ranked_by in among else RANKED_BY]

    @cached_property
    def offered(self) -> list[str]:
        """The keys of the columns that this project can fill."""
        is_used = dict.fromkeys(self.profile.metrics, bool(self.source)) | {
            MOS.key: bool(self.study),
            SECONDS.key: not all(run.is_uploaded for run in self.runs),
            **dict.fromkeys(CLASSIFIED, self.cache.once(_has_type_models, self.project)),
        }
        return [key for key in COLUMNS if is_used.get(key)]

    @cached_property
    def columns(self) -> list[str]:
        """The keys of the columns to show: those picked, or else the usual ones that have a use."""
        if self.picked:
            return self.picked
        usual = {*(COLUMNS if self.shows_all else HEADLINES), MOS.key}.intersection(self.offered)
        return [key for key in COLUMNS if key in usual or key == self.ranked_by]

    @property
    def _needed(self) -> set[str]:
        return {*self.columns, self.ranked_by}

    @cached_property
    def rows(self) -> list[Row]:
        """A row for each compared run, the best first."""
        by_run: dict[Run, dict[str, Estimate]] = {run: {} for run in self.runs}
        by_run |= (
            self.masks.estimates([key for key in METRICS if key in self._needed])
            if self.masks
            else {}
        )
        for run, estimate in self.opinion.by_run.items() if self.opinion else ():
            by_run[run][MOS.key] = estimate
        for scores in self.shown_types:
            for run, accuracy in scores.by_run.items():
                by_run[run][ACCURACIES[scores.classifier.name].key] = accuracy.right
                by_run[run][KEPT.key] = accuracy.kept
        for run, estimate in self._run_times().items() if SECONDS.key in self._needed else ():
            by_run[run][SECONDS.key] = estimate
        binary = self.masks.binary_runs if self.masks else set()
        rows = [Row(run, estimates, run in binary) for run, estimates in by_run.items()]
        metric = COLUMNS[self.ranked_by]
        return sorted(rows, key=lambda row: sort_key(row.value(metric.key), metric))

    @property
    def ranked_runs(self) -> list[Run]:
        """The runs in the table's order: by one dataset, and those that lack it by the next."""
        parts = sorted(self.parts, key=lambda part: part.heading != self.sort_dataset)
        return list(dict.fromkeys(row.run for part in parts for row in part.rows))

    def tests(self, metric: str) -> Tests | None:
        """Returns the tests in a column, or None if it is empty or does not measure quality."""
        if metric not in self._tests:
            self._tests[metric] = self._test(metric)
        return self._tests[metric]

    def _test(self, metric: str) -> Tests | None:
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
            ["differences", metric, self.matrix.scope, [run.pk for run in scores.by_run]],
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
            ["run times", self.matrix.scope, [run.pk for run in runs]],
            key_of_arrays(table, groups),
            lambda: median_estimates(table, groups),
        ) or [Estimate(float(value), None, None, len(table)) for value in np.median(table, axis=0)]
        return dict(zip(runs, found, strict=True))


def _has_type_models(project: Project) -> bool:
    return project.type_models.exists()


def _require_known(noun: str, ids: Collection[int], known: Collection[int]) -> None:
    if unknown := sorted({pk for pk in ids if pk not in known}):
        names = some_of(list(map(str, unknown)))
        cause = f"This project has no {noun} {names}. It may have been deleted."
        raise ChoiceError(cause, f"{noun}s", [pk for pk in ids if pk in known])
