"""Hands each scene to as many people as its study needs, and takes it back from those who leave."""

from collections import Counter
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.keys import key_of
from annotation.models import Participant, Study
from annotation.studies import add_participants
from pipeline.errors import InputError

# Someone who gives no answer for this long has walked away.
LEASE = timedelta(minutes=20)


class NoPlace(InputError):
    pass


def place_in_order(participant: Participant, item: object) -> str:
    """A sort key that shuffles per person, and keeps its order when items are added."""
    return key_of(participant.seed, str(item))


def _renewed() -> datetime:
    return timezone.now() + LEASE


@transaction.atomic
def assign(participant: Participant) -> tuple[set[int], set[int], bool]:
    """The scenes that this person has done, those now kept for them, and whether more may come.

    They get their whole share at once, the least covered scenes first, so coverage stays even.
    """
    study = Study.objects.select_for_update().get(pk=participant.study_id).specific
    scenes, done_by = set(study.scene_ids()), study.finished_scenes()
    done = done_by.get(participant.pk, set())
    if not participant.is_preview:
        participant.refresh_from_db()
    # The demo's simulated people leave room for its visitors.
    others = study.participants.filter(exclusion_reason="", is_simulated=False)
    answered: Counter[int] = Counter()
    taken: Counter[int] = Counter()
    for other in () if participant.is_preview else others.exclude(pk=participant.pk):
        theirs = done_by.get(other.pk, set())
        answered.update(theirs)
        taken.update(theirs.union(other.held) if is_present(other) else theirs)
    kept = set(participant.held) if is_present(participant) else set()
    begun = study.begun_scenes(participant)
    wanted = {scene for scene in scenes - done if answered[scene] < study.people_per_scene}
    free = sorted(
        (scene for scene in wanted if scene in kept or taken[scene] < study.people_per_scene),
        key=lambda s: (s not in kept, s not in begun, taken[s], place_in_order(participant, s)),
    )
    room = max(0, (study.scenes_per_person or len(scenes)) - len(done))
    held = set() if participant.exclusion_reason else set(free[:room])
    may_get_more = bool(room and wanted and not participant.exclusion_reason)
    if not participant.is_preview:
        participant.held, participant.held_until = sorted(held), _renewed()
        participant.has_finished = bool(done) and not held
        participant.save(update_fields=["held", "held_until", "has_finished"])
    return done, held, may_get_more


def is_present(participant: Participant) -> bool:
    return bool(participant.held_until and participant.held_until > timezone.now())


def keep_holding(participant: Participant) -> bool:
    """False if their time ran out, and their scenes may have gone to someone else."""
    present = Participant.objects.filter(pk=participant.pk, held_until__gt=timezone.now())
    return bool(present.update(held_until=_renewed()))


def places_taken(study: Study) -> QuerySet[Participant]:
    """Of the open link. Walking away or being excluded gives a place back."""
    people = study.participants.filter(came_by_open_link=True, exclusion_reason="")
    return people.filter(Q(has_finished=True) | Q(held_until__gt=timezone.now()))


def returning(study: Study, prolific_id: str, token: str) -> Participant | None:
    """Prolific's id comes first, since two people may share a browser."""
    people = study.participants.filter(came_by_open_link=True, prolific_id=prolific_id)
    return (people if prolific_id else people.filter(token=token)).first()


@transaction.atomic
def join(study: Study, **prolific: str) -> Participant:
    study = Study.objects.select_for_update().get(pk=study.pk)
    if known := returning(study, prolific.get("prolific_id", ""), ""):
        return known
    if study.state != Study.State.OPEN or places_taken(study).count() >= study.open_places:
        raise NoPlace("This study has no free place just now.")
    (person,) = add_participants(
        study, 1, came_by_open_link=True, started=timezone.now(), held_until=_renewed(), **prolific
    )
    return person
