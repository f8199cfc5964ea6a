"""Checks and saves a viewer's votes, and the objects that they point out."""

from uuid import UUID

from django.utils.translation import gettext_noop

from annotation.models import (
    Participant,
    Pointing,
    Stimulus,
    Study,
    Vote,
)
from annotation.studies.task import prepared
from annotation.studies.task.answers import Receipt, scene_in_task, store_answer
from pipeline.errors import InputError


def submit_pointing(
    participant: Participant,
    *,
    key: UUID,
    item: int,
    points: list[list[float]],
    names: str = "",
    seconds: float | None = None,
) -> Receipt:
    """Saves the points at which a viewer saw the objects that define a scene."""
    scene = scene_in_task(participant, Study.Kind.RATING, item)
    if not all(0 <= x <= scene.width and 0 <= y <= scene.height for x, y in points):
        raise InputError(f"A point is not within the {scene.width}x{scene.height} picture.")
    return store_answer(
        Pointing, participant, key, seconds, scene=scene, points=points, names=names
    )


def submit_vote(
    participant: Participant,
    *,
    key: UUID,
    item: UUID,
    score: int,
    seconds: float | None = None,
    replaces: UUID | None = None,
) -> Receipt:
    """Saves a viewer's score for the stimulus whose id is `item`."""
    stimulus = prepared.find(Stimulus, pk=item, study=participant.study_id)
    if stimulus is None:
        raise InputError(gettext_noop("This picture is not part of your task."))
    return store_answer(
        Vote, participant, key, seconds, stimulus=stimulus, score=score, replaces=replaces
    )
