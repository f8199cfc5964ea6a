"""Pointer studies: each scene is shown once, for a set time, and sharp only round the pointer."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db import transaction

from annotation.models import (
    Blur,
    Participant,
    PointerScene,
    PointerStudy,
    Project,
    Showing,
    Study,
    Viewing,
)
from annotation.studies.actions import create_study
from annotation.studies.task.answers import Receipt, scene_in_task, store_answer
from pipeline.attention.dwell import check_path, dwell_points
from pipeline.errors import InputError

# A browser that ends a scene further than this from its time was frozen or asleep.
LEEWAY_SECONDS = 1.0


@transaction.atomic
def create_pointer_study(
    project: Project, scene_ids: Collection[int] = (), tag: str = "", **fields: Any
) -> PointerStudy:
    """Of the project's scenes as they are now: those named, or else all. A `tag` narrows either.

    Unless scenes are named, a blurred variant among them takes the place of its original.
    """
    tags_of = dict(project.scenes.values_list("id", "tags"))
    if unknown := set(scene_ids) - tags_of.keys():
        raise InputError(f"This project has no scene {min(unknown)}.")
    chosen = {pk for pk in scene_ids or tags_of if not tag or tag in tags_of[pk]}
    if not scene_ids:
        blurs = Blur.objects.filter(scene__project=project).values_list("scene", "original")
        chosen -= {original for variant, original in blurs if variant in chosen}
    if not chosen:
        raise InputError(f"None of the scenes is tagged {tag}." if tag else "Add scenes first.")
    fields |= {"project": project, "kind": Study.Kind.POINTER}
    study = create_study(PointerStudy, len(chosen), **fields)
    shown = (PointerScene(study=study, scene_id=pk) for pk in sorted(chosen))
    PointerScene.objects.bulk_create(shown)
    return study


def submit_showing(
    participant: Participant, *, key: UUID, item: int, seconds: float | None = None
) -> Receipt:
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
    scene = scene_in_task(participant, Study.Kind.POINTER, item)
    check_path(path, scene.width, scene.height)
    planned = participant.study.specific.viewing_seconds
    shown = planned if seconds is None else seconds
    said = {
        "scene": scene,
        "path": path,
        "points": dwell_points(path, 1000 * min(shown, planned), scene.width, scene.height),
        "is_interrupted": is_interrupted or abs(shown - planned) > LEEWAY_SECONDS,
        "device": device,
        "shown_width": shown_width,
    }
    return store_answer(Viewing, participant, key, seconds, **said)
