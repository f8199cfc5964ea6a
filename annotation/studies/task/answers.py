"""Stores participants' answers durably, and only once however often they are sent."""

import re
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import BigIntegerField
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext_noop

from annotation.core.access import projects_of
from annotation.models import (
    Answer,
    Participant,
    Scene,
    Study,
)
from annotation.studies import counting
from annotation.studies.assignment import lease_end
from annotation.studies.task import prepared
from pipeline.errors import InputError

NO_CONSENT = gettext_noop("The study has a consent text that was not agreed to.")
REVOKED = "The link had been replaced: ask them to open the new one in the same browser."
MOST_REFUSALS = 500
# The statuses that a participant is told of. Others would reveal what other people did.
TOLD = (counting.OUTDATED, counting.REPEAT, counting.SET_ASIDE)


@dataclass(frozen=True)
class Receipt:
    """The result of saving an answer. If `is_held` is false, the page asks for the task again.

    `not_counted` is the answer's status if that is one of `TOLD`.
    """

    key: UUID
    is_new: bool
    is_held: bool
    is_outdated: bool = False
    not_counted: str = ""


def participant_with(token: str, visitor: Any) -> Participant:
    """Returns the participant whose link has this token, or raises Http404.

    A preview's token works only for a signed-in member, so it is of no use if it is sent out.
    """
    if previewed := re.fullmatch(r"preview-([0-9]{1,18})", token):
        own = projects_of(visitor) if visitor.is_authenticated else []
        study = get_object_or_404(Study, pk=previewed[1], project__in=own)
        if not study.specific.has_links:
            raise Http404("This study has no task.")
        return Participant(study=study, token=token, seed=token, label="Preview")
    has_link: dict[str, Any] = {"is_simulated": False, "is_imported": False}
    if found := prepared.find(Participant, without=["held"], token=token, **has_link):
        found.study = prepared.get(Study, pk=found.study_id)
        return found
    raise Http404(gettext_noop("This link no longer works."))


def require_consent(participant: Participant) -> None:
    """Raises InputError if the study has a consent text that they have not agreed to."""
    if participant.study.consent and not (participant.started or participant.is_preview):
        raise InputError(NO_CONSENT)


@transaction.atomic
def record_refusal(participant_id: int, key: UUID, reason: str) -> None:
    """Notes for the researchers that an answer was not stored. Its content is not kept."""
    person = Participant.objects.filter(pk=participant_id).first()
    if person and person.refusals.count() < MOST_REFUSALS:
        person.refusals.update_or_create(key=key, defaults={"reason": reason})


def scene_in_task(participant: Participant, kind: str, scene_id: int) -> Scene:
    """Returns the scene, or raises InputError unless it is in their study of this kind.

    It may have been set aside since their page got it.
    """
    study = participant.study
    name = study.kind, study.pk, study.project_id
    scenes = prepared.Subset(Scene, name, lambda: study.specific.all_scenes)
    can_exist = study.kind == kind and 0 < scene_id <= BigIntegerField.MAX_BIGINT
    scene = can_exist and prepared.find(scenes, only=["width", "height"], pk=scene_id)
    if not scene:
        raise InputError(gettext_noop("This scene is not part of your task."))
    return scene


@transaction.atomic
def store_answer(
    model: type[Answer], participant: Participant, key: UUID, seconds: float | None, **content: Any
) -> Receipt:
    """Stores an answer in a transaction of its own. Sending the same `key` again stores nothing."""
    return store_in_transaction(model, participant, key, seconds, **content)


def store_in_transaction(
    model: type[Answer],
    participant: Participant,
    key: UUID,
    seconds: float | None,
    derived: dict[str, Any] | None = None,
    **content: Any,
) -> Receipt:
    """Stores an answer in the caller's transaction, whose write lock keeps out a second copy.

    `participant.study.edition` is the edition that the participant saw. An answer to an earlier
    one than the stored edition is kept, but never counts. A correction has `replaces` among its
    `content`. It may arrive before the answer that it corrects. `derived` has the fields that the
    site computed, in which a second copy may differ.
    """
    if participant.is_preview:
        return Receipt(key, is_new=False, is_held=True)
    ((state, edition),) = prepared.rows(Study, ["state", "edition"], pk=participant.study_id)
    if state == Study.State.DRAFT:
        raise InputError(gettext_noop("This study has not opened yet."))
    answer = prepared.find(model, participant=participant.pk, key=key)
    is_new = answer is None
    if answer is None:
        content |= derived or {}
        answer = model(participant=participant, key=key, seconds=seconds, **content)
        if answer.replaces:
            _check_correction(answer)
        answer.is_late = state == Study.State.CLOSED
        answer.is_outdated = edition != participant.study.edition
        if answer.is_outdated:  # the consent text may have changed while it waited for the lock
            require_consent(Participant.objects.get(pk=participant.pk))
        prepared.insert(answer)
    elif any(getattr(answer, name) != value for name, value in content.items()):
        raise InputError("This key was already used for another answer.")
    is_held = _renew_lease(participant) and not participant.exclusion_reason
    not_counted = _not_counted(answer)
    is_held = is_held and state == Study.State.OPEN and not not_counted
    return Receipt(key, is_new, is_held, answer.is_outdated, not_counted)


def _check_correction(answer: Answer) -> None:
    if answer.replaces == answer.key:
        raise InputError("A correction needs a key of its own.")
    lookups = {"participant": answer.participant_id, "key": answer.replaces}
    named = prepared.rows(type(answer), [answer.item_field], **lookups)
    if named and named[0][0] != answer.item_id:
        raise InputError("The answer that this corrects is to another item.")


def _not_counted(answer: Answer) -> str:
    """Returns the answer's status if the participant is told of it, or else ""."""
    model = type(answer)
    answers = prepared.Subset(
        model, "own", lambda: counting.with_reasons(model._base_manager.all(), counting.ASKED_AGAIN)
    )
    lookups = {"participant": answer.participant_id, model.item_field: answer.item_id}
    theirs = prepared.rows(answers, counting.item_columns(model), **lookups)
    status = counting.own_statuses(theirs)[answer.pk]
    return status if status in TOLD else ""


def _renew_lease(participant: Participant) -> bool:
    """Returns False if the lease had run out, so that their scenes may now be someone else's."""
    present = {"pk": participant.pk, "held_until__gt": timezone.now()}
    return bool(prepared.update(Participant, present, held_until=lease_end()))
