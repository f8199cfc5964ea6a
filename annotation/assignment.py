"""Hands each scene to as many people as its study needs, and takes it back from those who leave."""

from collections import Counter
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation import prepared
from annotation.keys import key_of
from annotation.models import Participant, Study
from annotation.studies import add_participants
from pipeline.errors import InputError

# Someone who gives no answer for this long has walked away.
LEASE = timedelta(minutes=20)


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
    scenes = set(study.scene_ids())
    if participant.is_preview:
        in_order = sorted(scenes, key=lambda scene: place_in_order(participant, scene))
        return set(), set(in_order[: study.scenes_per_person]), False
    participant.refresh_from_db()
    done_by = study.finished_scenes()
    done = done_by.get(participant.pk, set())
    has_done_share = participant.has_finished or 0 < participant.share <= len(done)
    answered, taken = _slots_used(study, done_by, participant)
    # Whoever has earned the completion code is through; others also get what was added since.
    is_through = participant.exclusion_reason or (has_done_share and study.completion_code)
    room = 0 if is_through else max(0, (study.scenes_per_person or len(scenes)) - len(done))
    wanted = {scene for scene in scenes - done if answered[scene] < study.people_per_scene}
    kept = set(participant.held) if is_present(participant) else set()
    begun = study.begun_scenes(participant)
    free = sorted(
        (scene for scene in wanted if scene in kept or taken[scene] < study.people_per_scene),
        key=lambda s: (s not in kept, s not in begun, taken[s], place_in_order(participant, s)),
    )
    has_lost_place = _has_lost_place(study, participant)
    held, may_get_more = set(free[: 0 if has_lost_place else room]), bool(room and wanted)
    has_run_out = bool(done) and not may_get_more and not participant.exclusion_reason
    participant.has_finished = not held and (has_done_share or has_run_out)
    participant.share = max(participant.share, len(done) + len(held))
    participant.held, participant.held_until = sorted(held), None if has_lost_place else _renewed()
    participant.save(update_fields=["held", "held_until", "share", "has_finished"])
    return done, held, may_get_more


def _has_lost_place(study: Study, participant: Participant) -> bool:
    """Whether others filled the open link's places while this person was away."""
    if not (participant.came_by_open_link and study.open_places):
        return False
    taken = places_taken(study)
    return not taken.contains(participant) and taken.count() >= study.open_places


def _slots_used(
    study: Study, done_by: dict[int, set[int]], apart_from: Participant | None = None
) -> tuple[Counter[int], Counter[int]]:
    """By scene: how many people have answered it, and how many have answered or hold it."""
    answered: Counter[int] = Counter()
    taken: Counter[int] = Counter()
    # The demo's simulated people leave room for its visitors.
    for person in study.participants.filter(exclusion_reason="", is_simulated=False):
        if person != apart_from:
            theirs = done_by.get(person.pk, set())
            answered.update(theirs)
            taken.update(theirs.union(person.held) if is_present(person) else theirs)
    return answered, taken


def note_finishing(participant: Participant) -> bool:
    """Whether they have done their share. Their last answer may have come as the study stopped."""
    done = participant.study.specific.finished_scenes().get(participant.pk, ())
    if 0 < participant.share <= len(done):
        participant.has_finished = True
        participant.save(update_fields=["has_finished"])
    return participant.has_finished


def is_present(participant: Participant) -> bool:
    return bool(participant.held_until and participant.held_until > timezone.now())


def keep_holding(participant: Participant) -> bool:
    """False if their time ran out, and their scenes may have gone to someone else."""
    present = {"pk": participant.pk, "held_until__gt": timezone.now()}
    return bool(prepared.update(Participant, present, held_until=_renewed()))


def places_taken(study: Study) -> QuerySet[Participant]:
    """Of the open link. Walking away or being excluded gives a place back."""
    people = study.participants.filter(came_by_open_link=True, exclusion_reason="")
    return people.filter(Q(has_finished=True) | Q(held_until__gt=timezone.now()))


def has_place(study: Study) -> bool:
    """Whether the open link has a place, and a newcomer would get a scene."""
    specific = study.specific
    _, taken = _slots_used(study, specific.finished_scenes())
    has_work = any(taken[scene] < specific.people_per_scene for scene in study.scene_ids())
    return has_work and places_taken(study).count() < study.open_places


def returning(study: Study, prolific_id: str, token: str) -> Participant | None:
    """Prolific's id comes first, since two people may share a browser."""
    people = study.participants.filter(came_by_open_link=True, prolific_id=prolific_id)
    return (people if prolific_id else people.filter(token=token)).first()


@transaction.atomic
def join(study: Study, edition: int | None = None, **prolific: str) -> Participant:
    study = Study.objects.select_for_update().get(pk=study.pk)
    if known := returning(study, prolific.get("prolific_id", ""), ""):
        return known
    if study.state != Study.State.OPEN or not has_place(study):
        raise InputError("This study has no free place just now.")
    if edition not in (None, study.edition):
        raise InputError("The study has just been changed: please reload this page.")
    arrival = {"came_by_open_link": True, "started": timezone.now(), **prolific}
    (person,) = add_participants(study, 1, **arrival)
    assign(person)
    return person
