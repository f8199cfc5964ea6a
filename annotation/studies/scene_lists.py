"""The lists of scenes that studies show. A scene that is on a list never leaves it."""

from collections.abc import Iterable
from typing import Any

from django.dispatch import receiver

from annotation.core.signals import scenes_changed
from annotation.models import MarkingStudy, Project, Study, StudyScene
from annotation.scenes.filters import SceneFilter
from annotation.studies.marking.click_segmentation import queue_encodings
from annotation.studies.task.pictures import queue_copies


def as_stored(scene_filter: SceneFilter) -> dict[str, Any] | None:
    """Returns the value of `Study.scene_filter`. It holds no ids, which an archive would change."""
    return None if scene_filter.scene_ids else scene_filter.values


def list_scenes(study: Study, scene_ids: Iterable[int]) -> None:
    """Adds those of the scenes that the study's list lacks."""
    new = set(scene_ids).difference(study.listed_scenes.values_list("scene", flat=True))
    StudyScene.objects.bulk_create(StudyScene(study=study, scene_id=pk) for pk in sorted(new))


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
