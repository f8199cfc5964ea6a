"""Checks and saves a marking, and updates its scene's ground truth in the same transaction."""

from uuid import UUID

from django.db import transaction

from annotation.core import blobs
from annotation.models import (
    GoldScene,
    GroundTruth,
    Job,
    Marking,
    MarkingStudy,
    Participant,
    Project,
    Study,
)
from annotation.models.marking import MOST_REGIONS
from annotation.studies import counting, quality
from annotation.studies.marking.ground_truth import (
    TITLE,
    rasterise_newest,
    refresh_truth,
    truth_fields,
)
from annotation.studies.task import prepared
from annotation.studies.task.answers import Receipt, scene_in_task, store_in_transaction
from pipeline.consensus.gold import cohen_kappa, corner_of
from pipeline.outlines import check_regions, rasterise


def submit_marking(
    participant: Participant,
    *,
    key: UUID,
    item: int,
    regions: object,
    seconds: float | None = None,
    replaces: UUID | None = None,
) -> Receipt:
    """Saves one person's outlines on the scene whose id is `item`."""
    scene = scene_in_task(participant, Study.Kind.MARKING, item)
    ((limit, edition, checks_corners),) = prepared.rows(
        MarkingStudy, ["max_regions", "edition", "checks_corners"], pk=participant.study_id
    )
    if edition != participant.study.edition:  # the page may have had a higher limit
        limit = MOST_REGIONS
    checked = check_regions(regions, scene.width, scene.height, limit)
    content = {"scene": scene, "regions": checked, "replaces": replaces}
    corner, gold_kappa = corner_of(checked, scene.width, scene.height), None
    for (mask,) in prepared.rows(GoldScene, ["mask"], study=participant.study_id, scene=scene.pk):
        gold_kappa = cohen_kappa(
            rasterise(checked, scene.width, scene.height), blobs.load_mask(mask)
        )
    derived = {"corner": corner, "gold_kappa": gold_kappa}
    with transaction.atomic():
        receipt = store_in_transaction(Marking, participant, key, seconds, derived, **content)
        if not receipt.is_new:
            return receipt
        is_doubted = participant.withheld == Participant.Withheld.CORNER
        if gold_kappa is not None or (checks_corners and (corner or is_doubted)):
            _review(participant)
        if gold_kappa is None:
            _update_truth(participant.study_id, scene.pk)
    return receipt


def _review(participant: Participant) -> None:
    """Decides again whether their answers are withheld, and makes the ground truth follow."""
    study = prepared.get(MarkingStudy, pk=participant.study_id)
    if quality.update_withheld(study, [prepared.get(Participant, pk=participant.pk)]):
        refresh_truth(study.pk)


def _update_truth(study_id: int, scene_id: int) -> None:
    """Does what `refresh_truth` does, for one scene and with prepared queries."""
    rule = ["project", "annotators", "min_votes", "consensus"]
    study = prepared.get(MarkingStudy, only=rule, pk=study_id)
    stored = prepared.rows(
        GroundTruth, ["id", "key", "state", "mask"], study=study_id, scene=scene_id
    )
    markings = prepared.Subset(
        Marking, study_id, lambda: counting.with_reasons(study.answers(Marking))
    )
    rows = prepared.rows(markings, counting.COLUMNS, scene=scene_id)
    marking_ids = counting.counted_ids_in(rows, study.annotators).get(scene_id)
    pk, key, state, mask = stored[0] if stored else (None, "", "", "")
    if not marking_ids:
        if pk:
            GroundTruth.objects.filter(pk=pk).delete()
        return
    fields = truth_fields(study, marking_ids, key)
    if pk is None:
        GroundTruth.objects.create(scene_id=scene_id, study_id=study_id, **fields)
    elif (fields["key"], fields["state"]) != (key, state):
        prepared.update(GroundTruth, {"pk": pk}, **fields)
    if not mask or fields["key"] != key:
        waiting = {
            "project": study.project_id,
            "state": Job.State.QUEUED,
            "kind": rasterise_newest.name,
        }
        if not prepared.rows(Job, ["id"], **waiting):
            rasterise_newest.enqueue(Project(pk=study.project_id), TITLE)
