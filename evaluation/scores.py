"""Keeps every current map scored against every current mask."""

from collections import defaultdict

from django.db import transaction

from annotation import blobs
from annotation.jobs.kinds import JobKind
from annotation.jobs.progress import Progress
from annotation.models import GroundTruth, Project, Scene
from evaluation.models import SaliencyMap, Score
from pipeline.metrics.dataset import PROTOCOL

SCORE = JobKind("score", "evaluation.scores.score_missing", "quick", is_upkeep=True)


def score_missing(progress: Progress, project: Project, scene_id: int | None) -> None:
    scope = {"scene__project": project} | ({"scene": scene_id} if scene_id else {})
    truths = GroundTruth.objects.filter(**scope).exclude(mask="")
    masks, pictures = defaultdict(set), defaultdict(set)
    for scene, mask in truths.exclude(state=GroundTruth.State.TOO_FEW).values_list("scene", "mask"):
        masks[scene].add(mask)
    maps = SaliencyMap.current(project).filter(**scope, error="")
    for scene, picture in maps.values_list("scene", "picture"):
        pictures[scene].add(picture)
    scores = Score.objects.filter(**scope)
    scored = set(scores.filter(protocol=PROTOCOL).values_list("scene", "mask", "picture"))
    missing = [
        (scene, mask, unscored)
        for scene in masks
        for mask in masks[scene]
        if (unscored := [p for p in pictures[scene] if (scene, mask, p) not in scored])
    ]
    for scene, mask, unscored in progress.track(missing, "Scoring"):
        _score(scene, mask, unscored)
    # Each answer replaces a provisional mask, whose scores would otherwise pile up.
    scores.exclude(mask__in=truths.values("mask"), protocol=PROTOCOL).delete()


def _score(scene_id: int, mask: str, pictures: list[str]) -> None:
    from pipeline.metrics.scoring import Truth  # loads numba, which the web process must not

    truth = Truth(blobs.load_mask(mask))
    scores = [
        Score(
            scene_id=scene_id,
            picture=picture,
            mask=mask,
            protocol=PROTOCOL,
            **Score.fields_from(truth.score(blobs.load_picture(picture))),
        )
        for picture in pictures
    ]
    with transaction.atomic():
        if Scene.objects.filter(pk=scene_id).exists():
            Score.objects.bulk_create(scores, ignore_conflicts=True)
