"""Creates a pointer study, and fixes the scenes that it shows."""

from dataclasses import replace
from typing import Any

from django.db import transaction

from annotation.models import Blur, PointerStudy, Project, Study
from annotation.scenes.filters import SceneFilter
from annotation.studies.actions import create_study
from annotation.studies.scene_lists import as_stored


@transaction.atomic
def create_pointer_study(project: Project, scenes: SceneFilter, **fields: Any) -> PointerStudy:
    """Creates a study of the selected scenes.

    Unless they are ticked, a blurred variant among them takes the place of its original.
    """
    usable, replaced = project.scenes.exclude(rgb=""), set()
    if not scenes.scene_ids:
        matching = set(replace(scenes, sample=None).select(usable))
        blurs = Blur.objects.filter(scene__project=project).values_list("scene", "original")
        replaced = {original for variant, original in blurs if variant in matching}
    ids = scenes.require(project, usable, "has a mask but no picture", replaced)
    fields |= {"project": project, "kind": Study.Kind.POINTER, "scene_filter": as_stored(scenes)}
    return create_study(PointerStudy, len(ids), scene_ids=ids, **fields)
