"""Builds a participant's task. It reveals nothing of other people, ground truth or methods."""

from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_noop

from annotation.models import Participant, Scene, Study
from annotation.studies import counting, prolific, quality
from annotation.studies.assignment import assign, note_finishing, place_in_order
from annotation.studies.kind import Item, kind_of
from annotation.studies.participants import questionnaire
from pipeline.errors import InputError

# How many answers a participant can go back.
MOST_EARLIER = 100


def take_task(
    participant: Participant,
    agrees: bool = False,
    edition: int | None = None,
    demographics: dict[str, str] | None = None,
) -> dict[str, Any]:
    """Reserves the person's scenes once they have consented, and returns what is left to answer.

    The status is a state of the study other than open, or "changed" (since the page's `edition`),
    "consent", "questionnaire", "work", "waiting" (what is left is with other people), "finished" or
    "screened-out" (by the qualification round).
    """
    study = participant.study.specific
    if participant.withheld == Participant.Withheld.SCREENED_OUT and not participant.has_finished:
        reward = _code(participant, study.screen_out_code)
        return {"status": "screened-out", "done": 0, "items": [], **reward}
    if study.state != Study.State.OPEN and not participant.is_preview:
        is_owing = study.state == Study.State.PAUSED and _has_trailing_items(participant)
        status = "finished" if not is_owing and note_finishing(participant) else study.state
        return {"status": status, "done": 0, "items": [], **_reward(participant)}
    if edition not in (None, study.edition):
        return {"status": "changed", "done": 0, "items": []}
    if not (participant.is_preview or participant.started):
        if study.consent and not agrees:
            return {"status": "consent", "done": 0, "items": []}
        Participant.objects.filter(pk=participant.pk).update(
            started=timezone.now(), has_declined=False
        )
    if demographics is not None:
        questionnaire.record_answers(participant, demographics)
    if questionnaire.is_due(participant) and _is_working(participant):
        return {"status": "questionnaire", "done": 0, "items": []}
    was_working = _is_working(participant)
    done, held, may_get_more = assign(participant)
    items = _items(participant, done, held)
    left = [
        item
        for item in items
        if not item["is_answered"]
        and (item["scene"] in held or (was_working and item.get("may_trail")))
    ]
    if not participant.is_preview:
        left = [item for item in left if "feedback" in item] or left
    answered = sum(item["is_answered"] for item in items)
    earlier = _earlier(participant, items) if answered and not participant.exclusion_reason else []
    so_far = {"done": answered} | ({"earlier": earlier} if earlier else {})
    if left:
        if participant.has_finished:
            Participant.objects.filter(pk=participant.pk).update(has_finished=False)
        kind = kind_of(study)
        kind.prepare()
        practice = kind.practice(participant) if study.has_practice and not answered else []
        return {"status": "work", **so_far, "items": practice + left}
    if participant.withheld == Participant.Withheld.PENDING and done:
        _catch_up(participant)
    is_waiting = not participant.has_finished and (may_get_more or not study.scenes.exists())
    status = "waiting" if is_waiting else "finished"
    return {"status": status, **so_far, "items": [], **_reward(participant)}


def decline(participant: Participant) -> dict[str, Any]:
    """Records that the person does not consent. They can still change their mind."""
    if not participant.study.consent:
        raise InputError(gettext_noop("This study has no consent text to decline."))
    unstarted = Participant.objects.filter(pk=participant.pk, started=None)
    if not (participant.is_preview or unstarted.update(has_declined=True)):
        raise InputError(
            gettext_noop("You have already agreed. To withdraw, please tell the researchers.")
        )
    return {"status": "declined", "done": 0, "items": []}


@transaction.atomic
def _catch_up(participant: Participant) -> None:
    """Judges someone with nothing left to do, as their last gold scene may have been deleted."""
    if quality.update_withheld(participant.study.specific, [participant]):
        kind_of(participant.study).update_results()


def answered_items(participant: Participant) -> list[str]:
    """Returns the step and id of each item that the person has answered, such as "markings 7"."""
    study = participant.study.specific
    done = counting.finished_scenes(study, participant).get(participant.pk, set())
    items = _items(participant, done, counting.begun_scenes(study, participant))
    return [f"{item['step']} {item['id']}" for item in items if item["is_answered"]]


def _earlier(participant: Participant, items: list[Item]) -> list[Item]:
    """Returns the last items that the person can correct, each with their present answer."""
    study = participant.study.specific
    if not (field := kind_of(study).correctable):
        return []
    model = study.answer_model
    ids = counting.latest_ids(study, model, participant)[-MOST_EARLIER:]
    found = model.objects.only(model.item_field, "key", field).in_bulk(ids)
    item_of = {item["id"]: item for item in items if not item.get("is_final")}
    return [
        item | {"key": answer.key, "answer": {field: getattr(answer, field)}}
        for answer in filter(None, map(found.get, ids))
        if (item := item_of.get(answer.item_id))
    ]


def _items(participant: Participant, done: set[int], held: set[int]) -> list[Item]:
    found = Scene.objects.only("width", "height", "depth").order_by().in_bulk(done | held)
    scenes = sorted(found.values(), key=lambda scene: place_in_order(participant, scene.pk))
    return list(kind_of(participant.study).items(participant, scenes, done))


def _is_working(participant: Participant) -> bool:
    return not participant.has_finished and not participant.exclusion_reason


def _has_trailing_items(participant: Participant) -> bool:
    """Whether they still owe an item on a finished scene, such as a hidden check."""
    if not _is_working(participant):
        return False
    done = counting.finished_scenes(participant.study.specific, participant).get(
        participant.pk, set()
    )
    items = _items(participant, done, set())
    return any(item.get("may_trail") and not item["is_answered"] for item in items)


def _reward(participant: Participant) -> dict[str, str]:
    """Returns the completion code if they have done their share, even if they are excluded."""
    return _code(participant, participant.study.completion_code) if participant.has_finished else {}


def _code(participant: Participant, code: str) -> dict[str, str]:
    if not code:
        return {}
    return {"code": code} | ({"exit": prolific.EXIT + code} if participant.prolific_id else {})
