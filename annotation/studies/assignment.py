"""Assigns each scene to as many people as its study needs, and frees those of people who leave."""

import random
from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta
from itertools import chain
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from annotation.core.keys import key_of
from annotation.models import Participant, Study
from annotation.studies import counting, prolific
from annotation.studies.actions import add_participants
from annotation.studies.quality import REJECTED, Withheld
from pipeline.errors import InputError

# Someone who gives no answer for this long has walked away.
LEASE = timedelta(minutes=20)
NO_PLACE = gettext_noop("This study has no free place just now.")
NO_PLACE_ON_PROLIFIC = gettext_noop(
    "This study has no free place. Please return your submission on Prolific."
)
ALREADY_PAID = gettext_noop(
    "You have already taken part. Please return this submission on Prolific."
)
# Prolific sends a replacement as soon as someone leaves, long before their lease runs out. So its
# people get reserved scenes if no others are free, up to this many times the answers needed.
OVERBOOKING = 2
HOLDING = ["held", "held_until", "share", "has_finished"]
# As many as one query may name.
FEW_SCENES = 5000


def place_in_order(participant: Participant, item: object) -> str:
    """Returns a sort key that shuffles items per person, and is stable when more are added."""
    return key_of(participant.seed, str(item))


def lease_end() -> datetime:
    """Returns when a lease that is taken or renewed now runs out."""
    return timezone.now() + LEASE


@transaction.atomic
def assign(participant: Participant) -> tuple[set[int], set[int], bool]:
    """Reserves scenes for a participant.

    Returns the scenes that they have done, those now reserved for them, and whether more may become
    free. They get their whole share at once, the least covered scenes first, so that coverage stays
    even.
    """
    study = Study.objects.get(pk=participant.study_id).specific
    if participant.is_preview:
        in_order = sorted(study.scene_ids(), key=lambda scene: place_in_order(participant, scene))
        return set(), set(in_order[: study.scenes_per_person]), False
    participant.refresh_from_db(fields=["exclusion_reason", *HOLDING])
    done = counting.finished_scenes(study, participant).get(participant.pk, set())
    has_done_share = participant.has_finished or 0 < participant.share <= len(done)
    # Whoever has earned the completion code is through; others also get what was added since.
    is_over = participant.exclusion_reason or (has_done_share and study.completion_code)
    share = study.scenes_per_person or study.scenes.count()
    room = 0 if is_over else max(0, share - len(done))
    free, may_get_more = _choose(study, participant, done, room) if room else (set(), False)
    has_lost_place = _has_lost_place(study, participant)
    held = set() if has_lost_place else free
    has_run_out = bool(done) and not may_get_more and not participant.exclusion_reason
    participant.has_finished = not held and (has_done_share or has_run_out)
    participant.share = max(participant.share, len(done) + len(held))
    participant.held, participant.held_until = sorted(held), None if has_lost_place else lease_end()
    participant.save(update_fields=HOLDING)
    return done, held, may_get_more


def _choose(
    study: Any, participant: Participant, done: set[int], room: int
) -> tuple[set[int], bool]:
    """Returns up to `room` scenes, and whether any that they have not done lacks answers."""
    needed = study.people_per_scene
    kept = set(participant.held) - done if participant.is_present else set()
    if len(kept) == room <= FEW_SCENES:  # coming back needs no look at the other scenes
        answered = Counter(chain(*_counted(study, participant, kept).values()))
        are_in_study = study.scenes.filter(pk__in=kept).count() == room
        if are_in_study and all(answered[scene] < needed for scene in kept):
            return kept, True
    answered, taken = _slots_used(study, participant)
    wanted = [s for s in study.scene_ids() if s not in done and answered[s] < needed]
    free = [scene for scene in wanted if scene in kept or taken[scene] < needed]
    if participant.prolific_id and not free:
        free = [scene for scene in wanted if taken[scene] < OVERBOOKING * needed]
    begun = counting.begun_scenes(study, participant)
    random.Random(participant.seed).shuffle(free)
    free.sort(key=lambda scene: (scene not in kept, scene not in begun, taken[scene]))
    return set(free[:room]), bool(wanted)


def _has_lost_place(study: Study, participant: Participant) -> bool:
    """Whether others filled the open link's places while this person was away."""
    if not (participant.came_by_open_link and study.open_places):
        return False
    taken = places_taken(study)
    return not taken.contains(participant) and taken.count() >= study.open_places


def _others(study: Study, except_for: Participant | None) -> QuerySet[Participant]:
    # The demo's simulated people leave room for its visitors.
    people = study.participants.filter(exclusion_reason="", is_simulated=False)
    left_unchecked = Q(withheld=Withheld.PENDING) & ~Q(held_until__gt=timezone.now())
    people = people.exclude(Q(withheld__in=REJECTED) | left_unchecked)
    return people.exclude(pk=except_for.pk) if except_for else people


def _counted(
    study: Any, except_for: Participant | None, among: set[int] | None = None
) -> dict[int, set[int]]:
    """Returns, by participant, the scenes on which they have filled one of the places."""
    done_by, spoilt = (
        counting.finished_scenes(study, among=among),
        counting.spoilt_scenes(study, among),
    )
    return {
        person: done_by[person] - spoilt.get(person, set())
        for person in _others(study, except_for).values_list("id", flat=True)
        if person in done_by
    }


def _slots_used(
    study: Study, except_for: Participant | None = None
) -> tuple[Counter[int], Counter[int]]:
    """Returns, by scene, how many people have answered it, and how many answered or hold it."""
    counted = _counted(study, except_for)
    answered = Counter(chain(*counted.values()))
    taken = answered.copy()
    present = _others(study, except_for).filter(held_until__gt=timezone.now())
    for person, held in present.values_list("id", "held"):
        taken.update(set(held) - counted.get(person, set()))
    return answered, taken


def note_finishing(participant: Participant) -> bool:
    """Marks the participant as finished if they have done their share, and returns that.

    It is for a study that is no longer open, as their last answer may have come just as it stopped.
    """
    done = counting.finished_scenes(participant.study.specific, participant).get(participant.pk, ())
    if 0 < participant.share <= len(done):
        participant.has_finished = True
        participant.save(update_fields=["has_finished"])
    return participant.has_finished


def places_taken(study: Study) -> QuerySet[Participant]:
    """Returns the people who occupy the open link's places.

    Someone who leaves without finishing, or is excluded, gives their place back. So does someone
    who fails the quality checks, once their task is over.
    """
    people = study.participants.filter(came_by_open_link=True, exclusion_reason="")
    people = people.exclude(withheld__in=[Withheld.SCREENED_OUT, Withheld.PREVIEW])
    people = people.exclude(withheld__in=REJECTED, has_finished=True)
    return people.filter(Q(has_finished=True) | Q(held_until__gt=timezone.now()))


def has_place(study: Study, is_from_prolific: bool = False) -> bool:
    """Whether the open link has a place, and a newcomer would get a scene."""
    if places_taken(study).count() >= study.open_places:
        return False
    needed, (answered, taken) = study.specific.people_per_scene, _slots_used(study.specific)
    most = OVERBOOKING * needed if is_from_prolific else needed
    return any(answered[scene] < needed and taken[scene] < most for scene in study.scene_ids())


def is_through(person: Participant) -> bool:
    """Whether their task is over, so that another submission of theirs would be for no work."""
    return person.has_finished or person.withheld == Withheld.SCREENED_OUT


def returning(study: Study, ids: Mapping[str, str], token: str = "") -> Participant | None:
    """Returns the participant who joined before with this Prolific id or token, if any.

    The Prolific id takes precedence, since two people may share a browser. Each of a researcher's
    previews on Prolific starts afresh.
    """
    prolific_id, is_preview = ids.get("prolific_id", ""), prolific.is_preview(ids)
    people = study.participants.filter(
        came_by_open_link=True, prolific_id=prolific_id, is_prolific_preview=is_preview
    )
    if is_preview:
        people = people.filter(prolific_session=ids["prolific_session"])
    return (people if prolific_id else people.filter(token=token)).first()


@transaction.atomic
def join(study: Study, edition: int | None = None, **ids: str) -> Participant:
    """Adds a participant through the open link, or raises InputError if there is no place."""
    study = Study.objects.get(pk=study.pk)
    if known := returning(study, ids):
        if prolific.is_new_submission(known, ids):
            if is_through(known):
                raise InputError(ALREADY_PAID)
            # The submission in which they finish is the one to pay.
            Participant.objects.filter(pk=known.pk).update(**ids)
        return known
    no_place = NO_PLACE_ON_PROLIFIC if ids.get("prolific_id") else NO_PLACE
    if study.state != Study.State.OPEN or places_taken(study).count() >= study.open_places:
        raise InputError(no_place)
    if edition not in (None, study.edition):
        raise InputError(gettext_noop("The study has just been changed: please reload this page."))
    arrival = {"came_by_open_link": True, "started": timezone.now(), **ids}
    (person,) = add_participants(study, 1, is_prolific_preview=prolific.is_preview(ids), **arrival)
    _, held, _ = assign(person)
    if not held:  # which undoes their arrival
        raise InputError(no_place)
    return person
