"""Creates a marking study of the scenes that a filter selects."""

from typing import Any

from django.db import transaction

from annotation.models import MarkingStudy, Project, Study
from annotation.scenes.filters import SceneFilter
from annotation.studies.actions import create_study
from annotation.studies.scene_lists import as_stored
from pipeline.errors import InputError


@transaction.atomic
def create_marking_study(project: Project, scenes: SceneFilter, **fields: Any) -> MarkingStudy:
    """Creates the study. By default it also takes later scenes, unless its own are a fixed list."""
    takes_later = fields.setdefault("takes_later_scenes", not scenes.is_fixed)
    fields |= {"project": project, "kind": Study.Kind.MARKING, "scene_filter": as_stored(scenes)}
    markable = MarkingStudy(project=project).scenes
    if project.scenes.exists() and not project.scenes.exclude(rgb="").exists():
        raise InputError("The scenes have masks but no pictures: import those to make a study.")
    if takes_later and not scenes:  # it needs no list, and can wait for its first scene
        return create_study(MarkingStudy, markable.count(), **fields)
    ids = scenes.require(project, markable, "is a blurred variant or has no picture")
    return create_study(MarkingStudy, len(ids), scene_ids=ids, **fields)
