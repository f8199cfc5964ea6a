"""Scores against the masks that other panels of the annotators would have given.

A panel is a subset of a scene's annotators with a voting rule. The reports on sensitivity and human
agreement are built from these scores.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from django.db.models import F, Max

from annotation.core import blobs
from annotation.core.keys import key_of
from annotation.models import Marking, MarkingStudy, Scene
from evaluation.models import Finding
from evaluation.results.mask_scores import MaskScores
from evaluation.results.statistics_cache import StaleRead
from evaluation.results.stored_results import TruthRow
from pipeline.consensus.panels import Panel
from pipeline.metrics.profiles import Profile
from pipeline.metrics.scoring import Truth
from pipeline.outlines import rasterise
from pipeline.parallel import in_threads, thread_count

# The metrics that are a plain mean over scenes, and quick to score.
PANEL_METRICS = ("auc", "f_adaptive", "e_adaptive", "s", "mae")
# In place of a map's file: each annotator's own marking is scored.
PEOPLE = "people"
Panels = Callable[[int, int | None], list[Panel]]


def votes_needed(study: MarkingStudy) -> int | None:
    """Returns the votes that make a pixel salient, or None if the study uses STAPLE."""
    return None if study.consensus == study.Consensus.STAPLE else study.min_votes


def panels_key(masks: MaskScores) -> str:
    """Returns a cache key that also covers the answers, which can change while the mask stays."""
    return key_of(masks.key, " ".join([truth.key for truth in masks.truths]))


def panel_scores(masks: MaskScores, panels: Panels, with_people: bool = False) -> list[np.ndarray]:
    """Returns an array of runs x panels x PANEL_METRICS for each compared scene.

    An undefined AUC is NaN. `with_people` adds a last run, which scores annotator i against panel
    i. Scores are stored by scene and map, so a new answer or run needs only its own to be computed.
    """
    matrix, study = masks.matrix, masks.source.study
    assert study, "imported masks have no annotators"
    pictures = [matrix.pictures(run) for run in masks.runs]
    key = key_of(panels.__name__, study.pk, masks.profile.protocol)
    known: dict[int, dict[str, Any]] = {}

    def wanted(scene: int) -> list[str]:
        return [*(of_run[scene] for of_run in pictures), *([PEOPLE] if with_people else [])]

    def tasks() -> Iterator[_Task]:
        """Reads what is stored of each scene, and yields those that lack a score."""
        for truth in matrix.cache.track(masks.truths, "Scoring"):
            stored = Finding.objects.filter(scene=truth.scene, key=key).first()
            is_current = stored and stored.value["truth"] == truth.key
            known[truth.scene] = stored.value["scores"] if stored and is_current else {}
            if missing := set(wanted(truth.scene)) - known[truth.scene].keys():
                yield _Task(*_answers(study, truth), missing)

    def score(task: _Task) -> tuple[_Task, dict[str, Any]]:
        return task, _score(task, panels(len(task.regions), votes_needed(study)), masks.profile)

    largest = matrix.project.scenes.aggregate(pixels=Max(F("width") * F("height")))["pixels"]
    for task, scores in in_threads(score, tasks(), thread_count(largest or 1)):
        known[task.scene.pk] |= scores
        truth_key = matrix.truths[task.scene.pk].key
        Finding.record(task.scene, key, {"truth": truth_key, "scores": known[task.scene.pk]})
    shape = len(pictures) + with_people, -1, len(PANEL_METRICS)
    return [
        np.array([own[picture] for picture in wanted(scene)], np.float64).reshape(shape)
        for scene, own in known.items()
    ]


class _Task(NamedTuple):
    """A scene with each annotator's regions, and the maps to score. Threads use no database."""

    scene: Scene
    regions: list[Any]
    pictures: set[str]


def _answers(study: MarkingStudy, row: TruthRow) -> tuple[Scene, list[Any]]:
    truth = study.truths.filter(scene=row.scene, key=row.key).select_related("scene").first()
    markings = Marking.objects.in_bulk(truth.marking_ids) if truth else {}
    if truth is None or len(markings) < len(truth.marking_ids):
        raise StaleRead
    return truth.scene, [markings[pk].regions for pk in truth.marking_ids]


def _score(task: _Task, panels: list[Panel], profile: Profile) -> dict[str, Any]:
    marked = [rasterise(own, task.scene.width, task.scene.height) for own in task.regions]
    truths = [Truth(panel.mask(marked), profile) for panel in panels]
    scores = {}
    for picture in task.pictures:
        if picture == PEOPLE:
            maps = [mask.astype(np.uint8) * 255 for mask in marked]
        else:
            maps = [blobs.load_picture(picture)] * len(truths)
        each = [one.score(grey, weighted=False) for one, grey in zip(truths, maps, strict=False)]
        scores[picture] = [[found.value(metric) for metric in PANEL_METRICS] for found in each]
    return scores
