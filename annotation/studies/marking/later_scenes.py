"""Adds the scenes that are imported or edited later to the marking studies that take them."""

from typing import Any

from django.dispatch import receiver

from annotation.core.signals import scenes_changed
from annotation.models import MarkingStudy, Project
from annotation.scenes.filters import SceneFilter
from annotation.studies.marking.click_segmentation import queue_encodings
from annotation.studies.scene_lists import list_scenes
from annotation.studies.task.pictures import queue_copies


def take_later_scenes(study: MarkingStudy) -> None:
    """Lists the scenes that have come to match the study's filter, if it takes later scenes."""
    if study.takes_later_scenes and study.scene_filter:
        markable = MarkingStudy(project_id=study.project_id).scenes.order_by()
        list_scenes(study, SceneFilter.of(study.scene_filter).select(markable))


@receiver(scenes_changed)
def extend_lists(project: Project, **_: Any) -> None:
    for study in MarkingStudy.objects.filter(project=project):
        take_later_scenes(study)
    queue_encodings(project)
    queue_copies(project)
