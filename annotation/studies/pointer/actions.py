"""Creates a pointer study, and fixes the scenes that it shows."""

from collections.abc import Collection
from typing import Any

from django.db import transaction

from annotation.models import (
    Blur,
    PointerScene,
    PointerStudy,
    Project,
    Study,
)
from annotation.studies.actions import create_study
from pipeline.errors import InputError


@transaction.atomic
def create_pointer_study(
    project: Project, scene_ids: Collection[int] = (), tag: str = "", **fields: Any
) -> PointerStudy:
    """Creates a study of the named scenes, or else of all. `tag` narrows either set.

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
