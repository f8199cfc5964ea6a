"""Checks and saves what a pointer study's page sends at the start and the end of a scene."""

from uuid import UUID

from annotation.models import (
    Participant,
    Showing,
    Study,
    Viewing,
)
from annotation.studies.task.answers import Receipt, scene_in_task, store_answer
from pipeline.attention.dwell import check_path, dwell_points

# A browser that ends a scene further than this from its time was frozen or asleep.
LEEWAY_SECONDS = 1.0


def submit_showing(
    participant: Participant, *, key: UUID, item: int, seconds: float | None = None
) -> Receipt:
    """Records that the scene whose id is `item` has appeared."""
    scene = scene_in_task(participant, Study.Kind.POINTER, item)
    return store_answer(Showing, participant, key, seconds, scene=scene)


def submit_viewing(
    participant: Participant,
    *,
    key: UUID,
    item: int,
    path: list[list[float]],
    seconds: float | None = None,
    is_interrupted: bool = False,
    device: str = "",
    shown_width: int | None = None,
) -> Receipt:
    """Saves the pointer's path over a scene, with the dwell points found in it."""
    scene = scene_in_task(participant, Study.Kind.POINTER, item)
    check_path(path, scene.width, scene.height)
    planned = participant.study.specific.viewing_seconds
    shown = planned if seconds is None else seconds
    content = {
        "scene": scene,
        "path": path,
        "is_interrupted": is_interrupted or abs(shown - planned) > LEEWAY_SECONDS,
        "device": device,
        "shown_width": shown_width,
    }
    points = dwell_points(path, 1000 * min(shown, planned), scene.width, scene.height)
    return store_answer(Viewing, participant, key, seconds, derived={"points": points}, **content)
