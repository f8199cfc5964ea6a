"""Scores against the masks that other panels of the annotators would have given.

A panel is a subset of a scene's annotators with a voting rule. The reports on sensitivity and human
agreement are built from these scores.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from annotation.core import blobs
from annotation.core.keys import key_of
from annotation.models import GroundTruth, Marking, MarkingStudy
from evaluation.models import Finding
from evaluation.results.mask_scores import MaskScores
from evaluation.results.statistics_cache import StaleRead
from pipeline.consensus.panels import Panel
from pipeline.metrics.profiles import Profile
from pipeline.metrics.scoring import Truth
from pipeline.outlines import rasterise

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
    found = []
    for scene in matrix.cache.track(masks.coverage.scenes, "Scoring"):
        truth_key = matrix.truths[scene.pk].key
        wanted = [*(of_run[scene.pk] for of_run in pictures), *([PEOPLE] if with_people else [])]
        stored = Finding.objects.filter(scene=scene.pk, key=key).first()
        known = stored.value["scores"] if stored and stored.value["truth"] == truth_key else {}
        if missing := set(wanted) - known.keys():
            truth = study.truths.filter(scene=scene.pk, key=truth_key).first()
            if truth is None:
                raise StaleRead
            chosen = panels(len(truth.marking_ids), votes_needed(study))
            known |= _score(truth, chosen, missing, masks.profile)
            Finding.record(truth.scene, key, {"truth": truth_key, "scores": known})
        scores = np.array([known[picture] for picture in wanted], np.float64)
        found.append(scores.reshape(len(wanted), -1, len(PANEL_METRICS)))
    return found


def _score(
    truth: GroundTruth, panels: list[Panel], pictures: set[str], profile: Profile
) -> dict[str, Any]:
    scene, markings = truth.scene, Marking.objects.in_bulk(truth.marking_ids)
    if len(markings) < len(truth.marking_ids):
        raise StaleRead
    marked = [
        rasterise(markings[pk].regions, scene.width, scene.height) for pk in truth.marking_ids
    ]
    truths = [Truth(panel.mask(marked), profile) for panel in panels]
    scores = {}
    for picture in pictures:
        if picture == PEOPLE:
            maps = [mask.astype(np.uint8) * 255 for mask in marked]
        else:
            maps = [blobs.load_picture(picture)] * len(truths)
        each = [one.score(grey, weighted=False) for one, grey in zip(truths, maps, strict=False)]
        scores[picture] = [[found.value(metric) for metric in PANEL_METRICS] for found in each]
    return scores
