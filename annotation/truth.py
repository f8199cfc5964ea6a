"""Ground truth from outlines: a pixel is salient when k of the first n annotators marked it."""

from collections import defaultdict

from django.db import transaction

from annotation import blobs
from annotation.jobs.kinds import JobKind
from annotation.jobs.progress import Progress
from annotation.keys import key_of
from annotation.models import GroundTruth, Marking, MarkingStudy, Project
from annotation.signals import truth_changed
from pipeline.agreement import STAPLE_VERSION, agreement_with_others, fleiss_kappa, staple
from pipeline.consensus import consensus, vote_counts
from pipeline.outlines import RASTERISER_VERSION, rasterise

DRAW = JobKind("draw-truth", "annotation.truth.draw_missing", "quick", is_upkeep=True)


@transaction.atomic
def refresh_truth(study_id: int, scene_id: int | None = None) -> None:
    """Withdraws each mask that no longer follows from the answers, and has it drawn again.

    Called in the transaction that changes answers or settings, so no stale mask is ever read.
    """
    study = MarkingStudy.objects.select_for_update().get(pk=study_id)
    only = {"scene": scene_id} if scene_id else {}
    truths = {truth.scene_id: truth for truth in study.truths.filter(**only)}
    counted = _counted_markings(study, only)
    study.truths.filter(scene__in=truths.keys() - counted.keys()).delete()
    is_drawn = True
    for scene, marking_ids in counted.items():
        truth = truths.get(scene) or GroundTruth(scene_id=scene, study=study)
        key = key_of(
            marking_ids, study.min_votes, study.consensus, RASTERISER_VERSION, STAPLE_VERSION
        )
        state = _state(study, len(marking_ids))
        if (truth.key, truth.state) != (key, state):
            if truth.key != key:
                truth.mask = truth.votes = truth.staple = ""
                truth.salient_share, truth.kappa, truth.agreement = None, None, {}
            truth.key, truth.state, truth.marking_ids = key, state, marking_ids
            truth.save()
            truth_changed.send(GroundTruth, project=study.project, scene_id=scene)
        is_drawn &= bool(truth.mask)
    if not is_drawn:
        DRAW.start(study.project, "Update ground truth")


def _counted_markings(study: MarkingStudy, only: dict[str, int]) -> dict[int, list[int]]:
    markings = study.usable_answers(Marking).filter(**only)
    first: dict[int, dict[int, int]] = defaultdict(dict)
    for pk, scene, person in markings.values_list("id", "scene", "participant"):
        first[scene].setdefault(person, pk)
    return {scene: list(ids.values())[: study.annotators] for scene, ids in first.items()}


def _state(study: MarkingStudy, answers: int) -> str:
    if answers >= study.annotators:
        return GroundTruth.State.COMPLETE
    if answers >= study.min_votes:
        return GroundTruth.State.PROVISIONAL
    return GroundTruth.State.TOO_FEW


def draw_missing(progress: Progress, project: Project) -> None:
    missing = GroundTruth.objects.filter(scene__project=project, mask="")
    for truth in progress.track(list(missing.select_related("scene", "study")), "Counting votes"):
        drawn = _draw(truth)
        with transaction.atomic():
            # An answer that came meanwhile has changed the key, and queued this job again.
            if GroundTruth.objects.filter(pk=truth.pk, key=truth.key).update(**drawn):
                truth_changed.send(GroundTruth, project=project, scene_id=truth.scene_id)


def _draw(truth: GroundTruth) -> dict[str, object]:
    study, scene = truth.study, truth.scene
    assert study, "imported masks are stored with their row"
    markings = list(Marking.objects.filter(pk__in=truth.marking_ids))
    if not markings:  # erased since the list was made
        return {"mask": ""}
    masks = [rasterise(marking.regions, scene.width, scene.height) for marking in markings]
    likely = staple(masks) > 0.5
    mask = (
        likely if study.consensus == study.Consensus.STAPLE else consensus(masks, study.min_votes)
    )
    overlaps = agreement_with_others(masks, study.min_votes)
    return {
        "mask": blobs.store_picture(mask),
        "votes": blobs.store_picture(vote_counts(masks).astype("uint8")),
        "staple": blobs.store_picture(likely),
        "salient_share": mask.mean(),
        "kappa": fleiss_kappa(masks),
        "agreement": {str(m.pk): dice for m, dice in zip(markings, overlaps, strict=True)},
    }
