"""Each run's mean scores against one ground truth, with their intervals and significance tests."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property, reduce

import numpy as np
from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.core.revisions import Memory, until_scenes_change
from annotation.models import GroundTruth, Project
from evaluation.models import Run, Score
from evaluation.results.matrix import ResultMatrix, cover
from evaluation.results.statistics_cache import key_of_arrays
from evaluation.results.stored_results import SceneRow, TruthRow, rows_by_id
from pipeline.metrics.dataset import CURVE_MAXIMA, CURVES, THRESHOLDS, Peak, curve_of
from pipeline.metrics.levels import is_binary_run
from pipeline.stats.differences import Difference, paired_differences
from pipeline.stats.intervals import METRIC_LIMITS, Estimate, mean_estimates, peak_estimate

# The reason given for leaving out a scene whose scores a worker has yet to store.
BEING_SCORED = "Being scored"
# What scenes can be divided by in a breakdown.
TYPE, TAG, SPLIT = "scene type", "tag", "split"
SCENES_PER_SUM = 128
# The curves that are averaged over all scenes, and the stored rows for those with an AUC.
OVER_ALL = ("precision", "recall", "f", "e", "iou", "dice", "ber")
WITH_AUC = {"tpr": CURVES.index("recall"), "fpr": CURVES.index("fpr")}
# The sums of 200,000 curves take 30 MB.
_curve_sums = Memory(8)


class MaskScores:
    """The scores of some runs against the masks, on the scenes that all of the runs share.

    It uses the scenes whose ground truth is complete, or the provisional ones if asked or if none
    is complete. Mean scores are always available. Intervals and tests may be missing until a worker
    has computed them.
    """

    def __init__(self, matrix: ResultMatrix, runs: list[Run], *, provisional: bool = False) -> None:
        assert matrix.source
        self.matrix, self.source, self.profile = matrix, matrix.source, matrix.profile
        self.truth_states = matrix.stored.states_present
        self.is_provisional = GroundTruth.State.PROVISIONAL in self.truth_states and (
            provisional or GroundTruth.State.COMPLETE not in self.truth_states
        )
        entries = matrix.entries(runs)
        is_unscored = (matrix.stored.column("score").take(entries) == 0).any(axis=1)
        state = GroundTruth.State.PROVISIONAL if self.is_provisional else GroundTruth.State.COMPLETE
        obstacles = dict.fromkeys(matrix.ids[is_unscored].tolist(), BEING_SCORED)
        obstacles |= matrix.missing_maps(runs)
        for pk in matrix.ids[matrix.truth_states != state].tolist():
            obstacles[pk] = _why_unusable(matrix.truths.get(pk))
        self.coverage = cover(matrix.scenes, obstacles)
        self.places = np.flatnonzero(~np.isin(matrix.ids, list(obstacles)))
        self.runs = runs if self.coverage.scenes else []
        self._entries = entries[self.places, : len(self.runs)]
        self._score_ids = self.table("score")
        self.key = key_of_arrays(self._score_ids, matrix.groups[self.places])
        runs_ids = [run.pk for run in self.runs]
        self.slot = [self.source.key, self.profile.key, self.is_provisional, matrix.scope, runs_ids]

    @property
    def has_both_states(self) -> bool:
        return {GroundTruth.State.PROVISIONAL, GroundTruth.State.COMPLETE} <= self.truth_states

    @cached_property
    def truths(self) -> list[TruthRow]:
        """The ground truth of each compared scene."""
        return list(map(self.matrix.truths.__getitem__, self.matrix.ids[self.places].tolist()))

    @cached_property
    def empty_masks(self) -> int:
        """The number of compared scenes in which nothing is salient."""
        return sum(truth.salient_share == 0 for truth in self.truths)

    @property
    def s_departures(self) -> int:
        """The number of maps whose S in PySODMetrics is undefined or due to rounding noise."""
        return int(self.table("s_departs").sum())

    @property
    def departing_scenes(self) -> list[SceneRow]:
        """The scenes of the maps that `s_departures` counts."""
        return [self.coverage.scenes[row] for row in np.flatnonzero(self.table("s_departs").any(1))]

    @cached_property
    def binary_runs(self) -> set[Run]:
        found = zip(self.runs, self.table("is_binary").T, strict=True)
        return {run for run, by_scene in found if is_binary_run(by_scene)}

    def table(self, field: str) -> np.ndarray:
        """Returns one field of the matrix's entries, as an array of compared scenes x runs."""
        return self.matrix.stored.column(field).take(self._entries)

    @cached_property
    def curves(self) -> dict[Run, dict[str, np.ndarray]]:
        """Each run's mean curves by name: 256 values by rising threshold, or empty if no scene."""
        if not self.runs:
            return {}
        cache = self.matrix.cache
        has_auc = ~np.isnan(self.matrix.entry(self.runs[0], "auc", self.places))
        numbers, starts = np.unique(self.places // SCENES_PER_SUM, return_index=True)
        blocks = dict(zip(numbers.tolist(), map(slice, starts, [*starts[1:], None]), strict=True))

        def add_up(block: int) -> np.ndarray:
            """Sums one block's curves, as runs x (OVER_ALL, then WITH_AUC) x thresholds."""
            curves = _stored_curves(self._score_ids[blocks[block]])
            every = np.stack([curve_of(curves, name).sum(axis=0) for name in OVER_ALL], axis=1)
            some = curves.sum(axis=0, where=has_auc[blocks[block], None, None, None])
            return np.hstack([every, some[:, [*WITH_AUC.values()]]])

        def add_blocks() -> np.ndarray:
            keys = {block: key_of_arrays(self._score_ids[rows]) for block, rows in blocks.items()}
            slot = ["curve sums", OVER_ALL, self.slot]
            return reduce(np.add, cache.parts(slot, keys, add_up, _curve_sums))

        totals = cache.quick(["curves", OVER_ALL, self.slot], self.key, add_blocks)
        counts = dict.fromkeys(OVER_ALL, len(has_auc)) | dict.fromkeys(WITH_AUC, int(has_auc.sum()))
        return {
            run: {
                name: total / count if count else np.empty(0)
                for (name, count), total in zip(counts.items(), of_run, strict=True)
            }
            for run, of_run in zip(self.runs, totals, strict=True)
        }

    def values(self, metric: str) -> list[Estimate]:
        """Returns each run's score in a metric, without its interval."""
        if peak := CURVE_MAXIMA.get(metric):
            means = (np.hstack([self.curves[run][c] for c in peak.curves]) for run in self.runs)
            return [Estimate(float(peak.best(m)), None, None, len(self.places)) for m in means]
        known = [column[~np.isnan(column)] for column in self.table(metric).T]
        return [Estimate(float(k.mean()) if len(k) else None, None, None, len(k)) for k in known]

    def estimates(self, metrics: Collection[str]) -> dict[Run, dict[str, Estimate]]:
        """Returns each run's scores by metric, with their intervals where those are ready."""
        by_metric = {}
        for metric in metrics if self.runs else ():
            values = self.values(metric)
            intervals = self._peak_intervals(metric) if metric in CURVE_MAXIMA else None
            intervals = intervals or (self._mean_intervals or {}).get(metric) or values
            by_metric[metric] = [
                replace(interval, value=own.value)
                for own, interval in zip(values, intervals, strict=True)
            ]
        return {
            run: {metric: found[place] for metric, found in by_metric.items()}
            for place, run in enumerate(self.runs)
        }

    def differences(self, metric: str) -> list[Difference] | None:
        """Returns a paired test of every two runs, or None until a worker has computed them."""

        def test() -> list[Difference]:
            if peak := CURVE_MAXIMA.get(metric):
                tables = (self._columns(place, peak) for place in range(len(self.runs)))
                return paired_differences(tables, self.coverage.groups, peak.best)
            table = self.table(metric)
            known = np.flatnonzero(~np.isnan(table).any(axis=1))
            groups = [self.coverage.groups[row] for row in known]
            return paired_differences(table[known].T[..., None], groups)

        return self.matrix.cache.get(["differences", metric, self.slot], self.key, test)

    def breakdown(
        self, name: str, metric: str, subsets: Mapping[str, np.ndarray]
    ) -> list[list[Estimate]] | None:
        """Returns the scores on subsets of scenes, as runs x subsets, or None until computed.

        Each subset is an array of indices into `coverage.scenes`.
        """

        def compute() -> list[list[Estimate]]:
            parts = [(own, [self.coverage.groups[row] for row in own]) for own in subsets.values()]
            if peak := CURVE_MAXIMA.get(metric):
                each = (self._columns(place, peak) for place in range(len(self.runs)))
                return [[peak_estimate(peak, c[rows], g) for rows, g in parts] for c in each]
            table = self.table(metric)
            found = [mean_estimates(table[rows], groups, METRIC_LIMITS) for rows, groups in parts]
            return [list(row) for row in zip(*found, strict=True)]

        key = key_of_arrays(self.key, *subsets.values())
        return self.matrix.cache.get(["breakdown", name, metric, self.slot], key, compute)

    @cached_property
    def _mean_intervals(self) -> dict[str, list[Estimate]] | None:
        metrics = [metric for metric in self.profile.metrics if metric not in CURVE_MAXIMA]

        def resample() -> dict[str, list[Estimate]]:
            table = np.hstack([self.table(metric) for metric in metrics])
            found = iter(mean_estimates(table, self.coverage.groups, METRIC_LIMITS))
            return {metric: [next(found) for _ in self.runs] for metric in metrics}

        return self.matrix.cache.get(["intervals", metrics, self.slot], self.key, resample)

    def _peak_intervals(self, metric: str) -> list[Estimate] | None:
        """Returns the intervals of a metric that is a curve's maximum, such as max F."""

        def resample() -> list[Estimate]:
            places = self.matrix.cache.track(range(len(self.runs)), "Resampling curves")
            peak, groups = CURVE_MAXIMA[metric], self.coverage.groups
            return [peak_estimate(peak, self._columns(place, peak), groups) for place in places]

        return self.matrix.cache.get(["intervals", metric, self.slot], self.key, resample)

    def _columns(self, run_place: int, peak: Peak) -> np.ndarray:
        """Returns one run's curves for this metric, with a row for each scene."""
        ids = self._score_ids[:, run_place]
        batches = np.array_split(ids, len(ids) // 2000 + 1)
        return np.vstack([peak.columns(_stored_curves(batch)) for batch in batches])


def _stored_curves(score_ids: np.ndarray) -> np.ndarray:
    stored = rows_by_id(Score.objects.all(), score_ids.ravel(), "curves")
    curves = Score.unpack_curves(b"".join(stored))
    return curves.reshape(*score_ids.shape, len(CURVES), THRESHOLDS)


def _why_unusable(truth: TruthRow | None) -> str:
    """Returns why a scene is left out whose ground truth is not in the state that is compared."""
    if truth is None:
        return "No ground truth"
    if truth.state == "too-few":
        return "Too few answers to vote"
    if truth.state == "complete":
        return "Complete, so not mixed with provisional scenes"
    return "Provisional: not every annotator has answered"


@until_scenes_change
def scene_subsets(project: Project) -> dict[str, dict[str, np.ndarray]]:
    """Returns the ids of the project's scenes by TYPE, TAG or SPLIT, and then by its value."""
    alike = defaultdict(list)
    # As text, so that each set of tags is parsed once and not for every scene.
    columns = "id", "scene_type", Cast("tags", TextField()), "split"
    for row in project.scenes.order_by().values_list(*columns):
        alike[row[1:]].append(row[0])
    subsets: dict[str, dict[str, list[int]]] = {
        name: defaultdict(list) for name in (TYPE, TAG, SPLIT)
    }
    for (scene_type, tags, split), ids in alike.items():
        for name, values in ((TYPE, {scene_type}), (TAG, set(json.loads(tags))), (SPLIT, {split})):
            for value in values - {""}:
                subsets[name][value] += ids
    return {name: {key: np.array(own[key]) for key in own} for name, own in subsets.items()}
