"""What researchers do with any kind of study, and the order in which people get its items."""

from django.db import transaction
from django.db.models import ProtectedError

from annotation.keys import key_of
from annotation.models import Marking, Participant, Study, Vote
from annotation.truth import refresh_truth
from pipeline.errors import InputError

ROLE_NAMES = {Study.Kind.MARKING: "Annotator", Study.Kind.RATING: "Viewer"}


@transaction.atomic
def add_participants(study: Study, count: int, *, simulated: bool = False) -> list[Participant]:
    role = ROLE_NAMES[Study.Kind(study.kind)]
    role = f"Simulated {role.lower()}" if simulated else role
    first = study.participants.filter(is_simulated=simulated).count() + 1
    return [
        study.participants.create(label=f"{role} {number}", is_simulated=simulated)
        for number in range(first, first + count)
    ]


@transaction.atomic
def change_participant(participant: Participant, **fields: str) -> None:
    """Setting `exclusion_reason` hides their answers; emptying it brings them back."""
    Participant.objects.filter(pk=participant.pk).update(**fields)
    participant.refresh_from_db()
    if participant.study.kind == Study.Kind.MARKING:
        refresh_truth(participant.study_id)


@transaction.atomic
def delete_study(study: Study) -> None:
    delete_simulated_answers(study)
    try:
        study.delete()
    except ProtectedError:
        raise InputError("This study holds people's answers, so it cannot be deleted.") from None


def delete_simulated_answers(study: Study) -> None:
    for kind in (Marking, Vote):
        kind.objects.filter(participant__study=study, participant__is_simulated=True).delete()


def place_in_order(participant: Participant, item: object) -> str:
    """A sort key that shuffles per person, and keeps its order when items are added."""
    return key_of(participant.seed, str(item))
