"""A project of any size, written straight into the database.

Its scenes repeat a pool of made-up masks and maps, which are really drawn and scored. Every scene
has rows of its own, so the dashboards read as much as they would of real ones.
"""

import uuid
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from django.db import transaction

from annotation.core import blobs
from annotation.core.keys import key_of
from annotation.models import (
    GroundTruth,
    Marking,
    MarkingStudy,
    Project,
    RatingStudy,
    Scene,
    Stimulus,
    Vote,
)
from annotation.projects.actions import create_project
from annotation.studies.actions import create_study
from annotation.studies.marking.ground_truth import refresh_truth
from evaluation.models import Run, SaliencyMap, SceneLandmarks, Score
from evaluation.runs.configuration import configurations_of
from pipeline.methods.registry import METHODS
from pipeline.metrics.profiles import DEFAULT
from pipeline.metrics.scoring import Truth
from pipeline.outlines import rasterise
from saliency_web.accounts.credentials import account

WIDTH, HEIGHT, POOL = 64, 48, 101
RUNS = 20
# A rating study the size of Meena et al.'s.
RATED_SCENES, RATED_RUNS, VIEWERS = 60, 7, 38


@dataclass(frozen=True)
class Sample:
    regions: list[dict[str, Any]]
    mask: str
    share: float
    maps: list[tuple[str, dict[str, object]]]


def make_pool() -> list[Sample]:
    random, pool = np.random.default_rng(0), []
    for _ in range(POOL):
        corner = random.integers(2, 20, 2)
        points = [corner.tolist(), (corner + random.integers(10, 26, 2)).tolist()]
        regions = [{"tool": "ellipse", "points": points}]
        mask = rasterise(regions, WIDTH, HEIGHT)
        truth, maps = Truth(mask), []
        for run in range(RUNS):
            noisy = cv2.blur(mask + random.normal(0, 0.5 + run / 8, mask.shape), (5, 5))
            grey = np.rint(255 * (noisy - noisy.min()) / np.ptp(noisy)).astype(np.uint8)
            maps.append((blobs.store_picture(grey), Score.fields_from(truth.score(grey))))
        pool.append(Sample(regions, blobs.store_picture(mask), float(mask.mean()), maps))
    return pool


@transaction.atomic
def make_project(pool: list[Sample], count: int) -> Project:
    """Three simulated annotators have marked every scene."""
    project = create_project(account(), name=f"{count} scenes")
    random, picture = np.random.default_rng(1), np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    shared = dict.fromkeys(("rgb", "thumbnail"), blobs.store_picture(picture))
    scenes = Scene.objects.bulk_create(
        Scene(
            project=project,
            name=f"{number:05}",
            tags=[f"tag {number % 4}"],
            width=WIDTH,
            height=HEIGHT,
            rgb_key=key_of(number),
            content_key=key_of("content", number),
            fingerprint=random.bytes(32).hex(),
            **shared,
        )
        for number in range(count)
    )
    # As many as a real picture has, so that looking for training scenes takes its real time.
    SceneLandmarks.objects.bulk_create(
        SceneLandmarks(scene=scene, points=random.bytes(1120)) for scene in scenes
    )
    samples = {scene: pool[number % POOL] for number, scene in enumerate(scenes)}
    _mark(project, samples)
    runs = _run(project, samples)
    _rate(project, dict(list(samples.items())[-RATED_SCENES:]), runs[:RATED_RUNS])
    return project


def _mark(project: Project, samples: dict[Scene, Sample]) -> None:
    settings: dict[str, Any] = {
        "project": project,
        "kind": "marking",
        "name": "Outlines",
        "state": "open",
    }
    study = create_study(
        MarkingStudy, len(samples), annotators=3, min_votes=1, simulated=True, **settings
    )
    for person in study.participants.all():
        Marking.objects.bulk_create(
            Marking(participant=person, key=uuid.uuid4(), scene=scene, regions=sample.regions)
            for scene, sample in samples.items()
        )
    refresh_truth(study.pk)
    for scene, sample in samples.items():
        drawn = {"mask": sample.mask, "votes": sample.mask, "salient_share": sample.share}
        GroundTruth.objects.filter(scene=scene).update(**drawn)


def _run(project: Project, samples: dict[Scene, Sample]) -> list[Run]:
    methods = [method for method in METHODS.values() if not method.checkpoint]
    chosen = [(method.name, method.resolve_parameters()) for method in methods][:RUNS]
    chosen += [(":uploaded", {})] * (RUNS - len(chosen))
    runs = []
    for place, (name, parameters) in enumerate(chosen):
        label = name if name in METHODS else f"uploaded {place}"
        run = project.runs.create(method=name, label=label, parameters=parameters, colour=place)
        recipe = run.external_key or configurations_of(run)[0].key
        SaliencyMap.objects.bulk_create(
            SaliencyMap(
                scene=scene,
                content_key=scene.content_key,
                recipe=recipe,
                picture=sample.maps[place][0],
                seconds=sample.share,
            )
            for scene, sample in samples.items()
        )
        scores = (
            Score(
                scene=scene, mask=sample.mask, protocol=DEFAULT.protocol, picture=picture, **fields
            )
            for scene, sample in samples.items()
            for picture, fields in [sample.maps[place]]
        )
        Score.objects.bulk_create(scores)
        runs.append(run)
    return runs


def _rate(project: Project, samples: dict[Scene, Sample], runs: list[Run]) -> None:
    settings: dict[str, Any] = {
        "project": project,
        "kind": "rating",
        "name": "Ratings",
        "state": "open",
    }
    study = create_study(RatingStudy, len(samples), viewers=VIEWERS, simulated=True, **settings)
    stimuli = Stimulus.objects.bulk_create(
        Stimulus(study=study, scene=scene, condition=run.label, picture=shown, source=shown)
        for scene, sample in samples.items()
        for run, (shown, _) in zip(runs, sample.maps, strict=False)
    )
    random = np.random.default_rng(2)
    Vote.objects.bulk_create(
        Vote(participant=viewer, key=uuid.uuid4(), stimulus=shown, score=int(random.integers(1, 6)))
        for viewer in study.participants.all()
        for shown in stimuli
    )
