"""The lists of scenes that studies show. A scene that is on a list never leaves it."""

from collections.abc import Iterable
from typing import Any

from annotation.models import Study, StudyScene
from annotation.scenes.filters import SceneFilter


def as_stored(scene_filter: SceneFilter) -> dict[str, Any] | None:
    """Returns the value of `Study.scene_filter`. It holds no ids, which an archive would change."""
    return None if scene_filter.scene_ids else scene_filter.values


def list_scenes(study: Study, scene_ids: Iterable[int]) -> None:
    """Adds those of the scenes that the study's list lacks."""
    new = set(scene_ids).difference(study.listed_scenes.values_list("scene", flat=True))
    StudyScene.objects.bulk_create(StudyScene(study=study, scene_id=pk) for pk in sorted(new))
