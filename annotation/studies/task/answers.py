"""Stores what participants say: durably, and once however often it is sent."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import BigIntegerField

from annotation.core import prepared
from annotation.models import (
    Answer,
    Marking,
    MarkingStudy,
    Participant,
    Pointing,
    Scene,
    Stimulus,
    Study,
    Vote,
)
from annotation.models.marking import MOST_REGIONS
from annotation.studies.assignment import keep_holding
from annotation.studies.marking.ground_truth import refresh_truth
from pipeline.errors import InputError
from pipeline.outlines import check_regions

NO_CONSENT = "The study has a consent text that was not agreed to."
REVOKED = "The link had been replaced: ask them to open the new one in the same browser."
MOST_REFUSALS = 500


@dataclass(frozen=True)
class Receipt:
    """`is_held` is false when the page should ask for the task again before going on."""

    key: UUID
    is_new: bool
    is_held: bool
    is_outdated: bool = False


def require_consent(participant: Participant) -> None:
    if participant.study.consent and not (participant.started or participant.is_preview):
        raise InputError(NO_CONSENT)


@transaction.atomic
def record_refusal(participant_id: int, key: UUID, reason: str) -> None:
    """Notes for the researchers that an answer was not stored. Its content is not kept."""
    person = Participant.objects.filter(pk=participant_id).first()
    if person and person.refusals.count() < MOST_REFUSALS:
        person.refusals.update_or_create(key=key, defaults={"reason": reason})


def submit_marking(
    participant: Participant, *, key: UUID, item: int, regions: object, seconds: float | None = None
) -> Receipt:
    scene = scene_in_task(participant, Study.Kind.MARKING, item)
    ((limit, edition),) = prepared.rows(
        MarkingStudy, ["max_regions", "edition"], pk=participant.study_id
    )
    if edition != participant.study.edition:  # the page may have had a higher limit
        limit = MOST_REGIONS
    checked = check_regions(regions, scene.width, scene.height, limit)
    with transaction.atomic():
        receipt = _store(Marking, participant, key, seconds, scene=scene, regions=checked)
        if receipt.is_new:
            refresh_truth(participant.study_id, scene.pk)
    return receipt


def submit_pointing(
    participant: Participant,
    *,
    key: UUID,
    item: int,
    points: list[list[float]],
    names: str = "",
    seconds: float | None = None,
) -> Receipt:
    scene = scene_in_task(participant, Study.Kind.RATING, item)
    if not all(0 <= x <= scene.width and 0 <= y <= scene.height for x, y in points):
        raise InputError(f"A point is not within the {scene.width}x{scene.height} picture.")
    return store_answer(
        Pointing, participant, key, seconds, scene=scene, points=points, names=names
    )


def submit_vote(
    participant: Participant, *, key: UUID, item: UUID, score: int, seconds: float | None = None
) -> Receipt:
    stimulus = prepared.find(Stimulus, pk=item, study=participant.study_id)
    if stimulus is None:
        raise InputError("This picture is not part of your task.")
    return store_answer(Vote, participant, key, seconds, stimulus=stimulus, score=score)


def scene_in_task(participant: Participant, kind: str, scene_id: int) -> Scene:
    study = participant.study
    name = study.kind, study.pk, study.project_id
    scenes = prepared.Subset(Scene, name, lambda: study.specific.scenes)
    can_exist = study.kind == kind and 0 < scene_id <= BigIntegerField.MAX_BIGINT
    scene = can_exist and prepared.find(scenes, pk=scene_id)
    if not scene:
        raise InputError("This scene is not part of your task.")
    return scene


@transaction.atomic
def store_answer(
    kind: type[Answer], participant: Participant, key: UUID, seconds: float | None, **said: Any
) -> Receipt:
    return _store(kind, participant, key, seconds, **said)


def _store(
    kind: type[Answer], participant: Participant, key: UUID, seconds: float | None, **said: Any
) -> Receipt:
    """Writers take turns, so within a transaction nobody comes between the look and the insert.

    `participant.study.edition` is the edition that the participant saw. An answer to an earlier
    one than the stored edition is kept, but never counts.
    """
    if participant.is_preview:
        return Receipt(key, is_new=False, is_held=True)
    ((state, edition),) = prepared.rows(Study, ["state", "edition"], pk=participant.study_id)
    if state == Study.State.DRAFT:
        raise InputError("This study has not opened yet.")
    answer = prepared.find(kind, participant=participant.pk, key=key)
    is_new = answer is None
    if answer is None:
        answer = kind(participant=participant, key=key, seconds=seconds, **said)
        answer.is_late = state == Study.State.CLOSED
        answer.is_outdated = edition != participant.study.edition
        if answer.is_outdated:  # the consent text may have changed while it waited for the lock
            require_consent(Participant.objects.get(pk=participant.pk))
        answer.save(force_insert=True)
    elif any(getattr(answer, name) != value for name, value in said.items()):
        raise InputError("This key was already used for another answer.")
    is_held = keep_holding(participant) and not participant.exclusion_reason
    is_held = is_held and state == Study.State.OPEN and not answer.is_outdated
    return Receipt(key, is_new, is_held, answer.is_outdated)
