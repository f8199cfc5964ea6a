"""Ground truth from outlines: a pixel is salient when k of the first n annotators marked it."""

from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet

from annotation.core import blobs
from annotation.core.keys import key_of
from annotation.core.signals import truth_changed
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.models import GroundTruth, Marking, MarkingStudy, Project
from annotation.studies import counting
from pipeline.consensus.agreement import (
    AGREEMENT_VERSION,
    agreement_with_others,
    fleiss_kappa,
    staple,
)
from pipeline.consensus.vote import consensus, vote_counts
from pipeline.outlines import RASTERISER_VERSION, rasterise

TITLE = "Update ground truth"
# More masks than this are bulk work, which must not hold up the mask of a new answer.
FEW_MASKS = 10
PICTURES = {"mask", "votes", "staple"}
EMPTY_RESULTS: dict[str, object] = {
    "mask": "",
    "votes": "",
    "staple": "",
    "salient_share": None,
    "kappa": None,
    "agreement": {},
}


def truth_key(study: MarkingStudy, marking_ids: list[int]) -> str:
    """Returns the content key of the mask that these markings and settings give."""
    return key_of(
        marking_ids, study.min_votes, study.consensus, RASTERISER_VERSION, AGREEMENT_VERSION
    )


def truth_fields(study: MarkingStudy, marking_ids: list[int], old_key: str) -> dict[str, Any]:
    """Returns a GroundTruth's fields for these markings. A new key also empties its pictures."""
    key = truth_key(study, marking_ids)
    fields = {"key": key, "state": _state(study, len(marking_ids)), "marking_ids": marking_ids}
    return fields if key == old_key else fields | EMPTY_RESULTS


@transaction.atomic(savepoint=False)
def refresh_truth(study_id: int) -> None:
    """Empties each mask that no longer follows from the answers, and queues its rasterising.

    Call it in the transaction that changes answers or settings, so no stale mask is ever read.
    """
    study = MarkingStudy.objects.get(pk=study_id)
    stored = study.truths.values_list("scene", "id", "key", "state", "mask")
    truths = {row[0]: row[1:] for row in stored}
    new, has_masks = [], True
    for scene, marking_ids in counting.counted_ids(study).items():
        pk, key, state, mask = truths.pop(scene, (None, "", "", ""))
        fields = truth_fields(study, marking_ids, key)
        if pk is None:
            new.append(GroundTruth(scene_id=scene, study_id=study_id, **fields))
        elif (fields["key"], fields["state"]) != (key, state):
            GroundTruth.objects.filter(pk=pk).update(**fields)
        has_masks &= bool(mask) and fields["key"] == key
    if new:
        GroundTruth.objects.bulk_create(new)
    unanswered = [pk for pk, *_ in truths.values()]
    for start in range(0, len(unanswered), 500):
        GroundTruth.objects.filter(pk__in=unanswered[start : start + 500]).delete()
    if not has_masks:
        rasterise_newest.start(Project(pk=study.project_id), TITLE)


def _state(study: MarkingStudy, answers: int) -> str:
    if answers >= study.annotators:
        return GroundTruth.State.COMPLETE
    if answers >= study.min_votes:
        return GroundTruth.State.PROVISIONAL
    return GroundTruth.State.TOO_FEW


@job_handler("draw-truth", "quick", is_automatic=True)
def rasterise_newest(progress: Progress, project: Project) -> None:
    """Rasterises the missing masks of the scenes answered last, and queues any others."""
    answered = _without_mask(project).alias(newest=Max("scene__markings")).order_by("-newest", "id")
    newest = list(answered.values_list("id", flat=True)[: FEW_MASKS + 1])
    _rasterise_each(progress, project, newest[:FEW_MASKS])
    if len(newest) > FEW_MASKS:
        rasterise_missing.start(project, TITLE)


@job_handler("draw-all-truth", "quick-bulk", is_automatic=True)
def rasterise_missing(progress: Progress, project: Project) -> None:
    """Rasterises all of the project's missing masks."""
    _rasterise_each(progress, project, list(_without_mask(project).values_list("id", flat=True)))


def _without_mask(project: Project) -> QuerySet[GroundTruth]:
    return GroundTruth.objects.filter(scene__project=project, mask="")


def _rasterise_each(progress: Progress, project: Project, truth_ids: list[int]) -> None:
    for pk in progress.track(truth_ids, "Counting votes"):
        truth = _without_mask(project).filter(pk=pk).select_related("scene", "study").first()
        if truth is None:  # rasterised meanwhile
            continue
        fields = _rasterise(truth)
        # An answer that came meanwhile has changed the key, and queued this job again.
        unchanged = GroundTruth.objects.filter(pk=pk, key=truth.key)
        if not (fields and unchanged.exists()):  # storing would only make saves wait for the disk
            continue
        for name in fields.keys() & PICTURES:
            fields[name] = blobs.store_picture(fields[name])
        with transaction.atomic():
            if unchanged.update(**fields):
                truth_changed.send(GroundTruth, project=project, scene_id=truth.scene_id)


def _rasterise(truth: GroundTruth) -> dict[str, Any]:
    """Returns a GroundTruth's PICTURES as arrays and its agreement, computed from its markings."""
    study, scene = truth.study, truth.scene
    assert study, "imported masks are stored with their row"
    markings = list(Marking.objects.filter(pk__in=truth.marking_ids))
    if not markings:  # erased since the list was made
        return {}
    masks = [rasterise(marking.regions, scene.width, scene.height) for marking in markings]
    likely = staple(masks) > 0.5
    mask = (
        likely if study.consensus == study.Consensus.STAPLE else consensus(masks, study.min_votes)
    )
    overlaps = agreement_with_others(masks)
    return {
        "mask": mask,
        "votes": vote_counts(masks).astype("uint8"),
        "staple": likely,
        "salient_share": mask.mean(),
        "kappa": fleiss_kappa(masks),
        "agreement": {str(m.pk): dice for m, dice in zip(markings, overlaps, strict=True)},
    }
