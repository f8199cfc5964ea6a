"""Each run's figures against one source of ground truth."""

from dataclasses import dataclass

import numpy as np
from django.core.cache import cache

from annotation.keys import key_of
from annotation.models import GroundTruth, Scene
from evaluation.coverage import Coverage, cover, missing_map
from evaluation.models import Run, Score
from evaluation.recipes import Outputs
from evaluation.truth_sources import TruthSource
from pipeline.metrics.dataset import PROTOCOL, mean_curves
from pipeline.metrics.intervals import Estimate, estimate


@dataclass(frozen=True)
class RunFigures:
    estimates: dict[str, Estimate]
    curves: dict[str, np.ndarray]
    is_binary: bool
    # Of each scene compared, for paired differences.
    aucs: list[float | None]
    s_departures: int


@dataclass(frozen=True)
class MaskFigures:
    source: TruthSource
    is_provisional: bool
    coverage: Coverage
    empty_masks: int
    by_run: dict[Run, RunFigures]

    @property
    def s_departures(self) -> int:
        """Maps on which PySODMetrics' own S is undefined or follows from rounding noise."""
        return sum(figures.s_departures for figures in self.by_run.values())


def mask_figures(
    outputs: Outputs, runs: list[Run], source: TruthSource, *, provisional: bool = False
) -> MaskFigures:
    """On the complete scenes, or on the provisional ones if asked or if none is complete."""
    truths = {truth.scene_id: truth for truth in source.truths}
    states = {truth.state for truth in truths.values()}
    provisional = GroundTruth.State.PROVISIONAL in states and (
        provisional or GroundTruth.State.COMPLETE not in states
    )
    scores = Score.objects.filter(scene__project=source.project, protocol=PROTOCOL)
    score_ids = {row[1:]: row[0] for row in scores.values_list("id", "scene", "mask", "picture")}

    def score_key(run: Run, scene: Scene) -> tuple[int, str, str]:
        return scene.pk, truths[scene.pk].mask, outputs.of(run)[scene].picture

    def obstacle(scene: Scene) -> str:
        if reason := _unusable(truths.get(scene.pk), provisional):
            return reason
        if reason := missing_map(outputs, runs, scene):
            return reason
        return "" if all(score_key(run, scene) in score_ids for run in runs) else "Being scored"

    coverage = cover(outputs.scenes, obstacle)
    try:
        by_run = {
            run: _figures([score_key(run, s) for s in coverage.scenes], score_ids, coverage.groups)
            for run in (runs if coverage.scenes else [])
        }
    except Score.DoesNotExist:  # a new answer replaced a mask while this was being read
        return mask_figures(outputs, runs, source, provisional=provisional)
    empty = sum(truths[scene.pk].salient_share == 0 for scene in coverage.scenes)
    return MaskFigures(source, provisional, coverage, empty, by_run)


def _unusable(truth: GroundTruth | None, provisional: bool) -> str:
    if truth is None:
        return "No ground truth"
    if truth.state == GroundTruth.State.TOO_FEW:
        return "Too few answers to vote"
    if provisional and truth.state == GroundTruth.State.COMPLETE:
        return "Complete, so not mixed with provisional scenes"
    if not provisional and truth.state == GroundTruth.State.PROVISIONAL:
        return "Provisional: not every annotator has answered"
    return ""


def _figures(
    keys: list[tuple[int, str, str]], score_ids: dict[tuple[int, str, str], int], groups: list[str]
) -> RunFigures:
    cache_key = key_of("figures", keys, groups)
    if (figures := cache.get(cache_key)) is None:
        stored = Score.objects.in_bulk([score_ids[key] for key in keys])
        if len(stored) < len(keys):
            raise Score.DoesNotExist
        scores = [stored[score_ids[key]].as_scores() for key in keys]
        figures = RunFigures(
            estimate(scores, groups),
            mean_curves(scores),
            all(score.is_binary for score in scores),
            [score.auc for score in scores],
            sum(score.s_departs for score in scores),
        )
        cache.set(cache_key, figures)
    return figures
