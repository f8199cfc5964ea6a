"""What researchers do with any kind of study."""

from typing import Any

from django.db import transaction
from django.db.models import F

from annotation.models import Answer, Participant, Study
from annotation.models.studies import new_token
from annotation.studies.marking.click_segmentation import queue_encodings
from annotation.studies.marking.ground_truth import refresh_truth
from pipeline.errors import InputError

# Each of these would make later answers mean something else than earlier ones.
LOCKED_BY_ANSWERS = {
    "consent": "The consent text",
    "instructions": "The instructions",
    "has_practice": "The practice round",
    "question": "The question",
    "max_regions": "The limit on regions",
    "shows_depth": "The depth view",
    "allows_selection": "One-click selection",
    "asks_pointing": "Pointing out objects",
    "has_checks": "The hidden checks",
    "viewing_seconds": "The time for each scene",
    "window_percent": "The sharp window",
    "blur_percent": "The blur",
}


@transaction.atomic
def create_study(
    model: type[Study], scene_count: int, *, simulated: bool = False, **fields: Any
) -> Any:
    """Without an open link, it comes with a private link for each person that it needs."""
    study: Any = model(**fields)
    study.check_settings()
    study.save()
    if not study.open_places:
        add_participants(study, study.people_needed(scene_count), is_simulated=simulated)
    _follow_settings(study)
    return study


@transaction.atomic
def change_study(study: Any, **fields: Any) -> None:
    study.refresh_from_db(from_queryset=type(study).objects.select_for_update())
    changed = {name for name, value in fields.items() if value != getattr(study, name)}
    if (locked := changed & LOCKED_BY_ANSWERS.keys()) and study.has_answers:
        raise InputError(f"{LOCKED_BY_ANSWERS[min(locked)]} cannot change after the first answer.")
    if "state" in changed and fields["state"] == Study.State.DRAFT:
        raise InputError("A study that has been open cannot be a draft again: pause it instead.")
    for name in changed:
        setattr(study, name, fields[name])
    study.edition += bool(locked)
    study.check_settings()
    study.save(update_fields=[*changed, "edition"])
    if "consent" in changed:  # nobody has answered yet, and they agreed to another text
        study.participants.update(started=None)
    if "state" in changed and study.state != Study.State.CLOSED:
        for kind in Answer.__subclasses__():
            study.answers(kind).update(is_late=False)
    _follow_settings(study)


def _follow_settings(study: Study) -> None:
    if study.kind == Study.Kind.MARKING:
        refresh_truth(study.pk)
        queue_encodings(study.project)


@transaction.atomic
def add_participants(study: Study, count: int, **fields: Any) -> list[Participant]:
    if not study.specific.has_links:
        raise InputError(f"The participants of {study.name} come from files, and have no links.")
    role = study.specific.role
    role = f"Simulated {role.lower()}" if fields.get("is_simulated") else role
    Study.objects.filter(pk=study.pk).update(people_ever=F("people_ever") + count)
    study.refresh_from_db(fields=["people_ever"])
    return [
        study.participants.create(label=f"{role} {number + 1}", **fields)
        for number in range(study.people_ever - count, study.people_ever)
    ]


@transaction.atomic
def change_participant(participant: Participant, **fields: str) -> None:
    """An `exclusion_reason` hides their answers and frees their scenes; emptying it undoes that."""
    Participant.objects.filter(pk=participant.pk).update(**fields)
    participant.refresh_from_db()
    _follow_settings(participant.study)


@transaction.atomic
def replace_link(participant: Participant) -> None:
    """Their answers, scenes and order stay theirs."""
    participant.refresh_from_db(from_queryset=Participant.objects.select_for_update())
    if not participant.has_link:
        raise InputError(f"{participant.label} has no link.")
    participant.revoked_links.create(study=participant.study, token=participant.token)
    participant.token = new_token()
    participant.save(update_fields=["token"])


@transaction.atomic
def replace_open_link(study: Study) -> None:
    """Those who came by it carry on, each by their own link."""
    study.refresh_from_db(from_queryset=Study.objects.select_for_update())
    study.revoked_links.create(token=study.open_token)
    study.open_token = new_token()
    study.save(update_fields=["open_token"])
