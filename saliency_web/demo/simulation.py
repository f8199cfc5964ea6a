"""Simulated participants for the demo. They submit through the same functions as real ones."""

import uuid
from typing import Any

import numpy as np
from django.db import transaction

from annotation.core import blobs
from annotation.models import GroundTruth, MarkingStudy, RatingStudy, Scene, Stimulus
from annotation.studies.marking.answers import submit_marking
from annotation.studies.rating.answers import submit_vote
from pipeline.summary import kept_pixels

SEED = 2013
HAND_PIXELS = 3.0
BOX_SHARE = 0.12


def simulate_outlines(study: MarkingStudy, objects: dict[str, list[dict[str, Any]]]) -> None:
    """Submits each simulated annotator's outlines: objects picked by appeal, loosely traced."""
    random = np.random.default_rng(SEED)
    scenes = list(study.project.scenes.filter(name__in=objects))
    for annotator in study.participants.filter(is_simulated=True):
        for scene in scenes:
            picked = [o for o in objects[scene.name] if random.random() < o["appeal"]]
            regions = [_trace(o["outline"], scene, random) for o in picked[: study.max_regions]]
            submit_marking(annotator, key=uuid.uuid4(), item=scene.pk, regions=regions)


def _trace(outline: list[list[int]], scene: Scene, random: np.random.Generator) -> dict[str, Any]:
    points = np.array(outline) + random.normal(0, HAND_PIXELS, 2)
    points += random.normal(0, HAND_PIXELS / 2, points.shape)
    points = points.clip(0, [scene.width, scene.height]).round(1)
    if random.random() < BOX_SHARE:
        return {"tool": "box", "points": [points.min(0).tolist(), points.max(0).tolist()]}
    return {"tool": "polygon", "points": points.tolist()}


def simulate_votes(study: RatingStudy) -> None:
    """Submits each simulated viewer's votes: overlap with the ground truth, plus bias and noise."""
    truths = GroundTruth.objects.filter(scene__project=study.project).exclude(mask="")
    masks = dict(truths.values_list("scene", "mask"))
    quality = {}
    for stimulus in study.stimuli.filter(scene__in=masks, role=Stimulus.Role.SUMMARY):
        truth = blobs.load_mask(masks[stimulus.scene_id])
        kept = kept_pixels(blobs.load_picture(stimulus.source), "adaptive")
        overlap = 2 * (truth & kept).sum() / max(1, truth.sum() + kept.sum())
        quality[stimulus.pk] = 1.2 + 4 * overlap
    random = np.random.default_rng(SEED)
    for viewer in study.participants.filter(is_simulated=True, votes=None):
        with transaction.atomic():  # one at a time, since a visitor's answers wait for it
            bias = random.normal(0, 0.3)
            for item, mean in quality.items():
                score = int(np.clip(round(random.normal(mean + bias, 0.6)), 1, 5))
                submit_vote(viewer, key=uuid.uuid4(), item=item, score=score)
