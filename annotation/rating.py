"""Rating studies: each viewer's pictures, and the votes."""

from typing import NamedTuple
from uuid import UUID

from annotation.models import Participant, Stimulus, Study, Vote
from annotation.studies import place_in_order
from pipeline.errors import InputError


class CountedVote(NamedTuple):
    stimulus: UUID
    viewer: int
    score: int


def stimuli_to_rate(participant: Participant) -> list[Stimulus]:
    """Scenes in shuffled order, and within each scene its pictures in shuffled order."""
    return sorted(
        Stimulus.objects.filter(study=participant.study_id).select_related("scene"),
        key=lambda s: (place_in_order(participant, s.scene_id), place_in_order(participant, s.pk)),
    )


def submit_vote(
    participant: Participant, *, key: UUID, item: UUID, score: int, seconds: float | None = None
) -> tuple[Vote, bool]:
    """Stores the vote durably. Returns it, and whether it is new."""
    if not Stimulus.objects.filter(study=participant.study_id, pk=item).exists():
        raise InputError("This picture is not part of your task.")
    vote, is_new = participant.votes.get_or_create(
        key=key, defaults={"stimulus_id": item, "score": score, "seconds": seconds}
    )
    if (vote.stimulus_id, vote.score) != (item, score):
        raise InputError("This key was already used for another answer.")
    return vote, is_new


def counted_votes(study: Study) -> list[CountedVote]:
    """Each viewer's first vote on each picture, leaving out viewers who are excluded."""
    votes = Vote.objects.filter(participant__study=study, participant__exclusion_reason="")
    first: dict[tuple[UUID, int], CountedVote] = {}
    for row in votes.order_by("id").values_list("stimulus", "participant", "score"):
        first.setdefault(row[:2], CountedVote(*row))
    return list(first.values())
