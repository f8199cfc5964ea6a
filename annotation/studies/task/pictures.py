"""Sends participants copies of their pictures, each small enough for a phone's connection.

A copy is a stored file that is named by what it was made from. It has no row, so fetching a picture
writes nothing to the database. The collection of unused files spares only the copies of scenes' own
pictures: the others are made again when they are needed.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import F
from rest_framework.request import Request

from annotation.core import blobs
from annotation.core.api import send_picture
from annotation.core.keys import key_of
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.models import Project, Scene, Study
from pipeline.formats.compression import jpeg_within, likely_bytes, png_within

MOST_BYTES = 1_000_000
# Times the size of the scene's own file, and of an estimate of it, which can be too high.
MOST_GROWTH, MOST_GROWTH_OF_ESTIMATE = 1.5, 1.2
# Raise it whenever a change moves a pixel that is sent.
VERSION = 1
# The part that is the scene's own picture.
RGB = "rgb"
# A picture with more takes too long to encode while someone waits for it.
MANY_PIXELS = 1_000_000

Render = Callable[[], np.ndarray]


def send_copy(request: Request, scene: Scene, part: str = RGB, render: Render | None = None) -> Any:
    """Responds with the scene's picture, or with the one that `render` makes, called `part`.

    It may have fewer pixels than the scene. Its ETag comes from no content, which would show which
    summaries are repeats.
    """
    name = _name(scene.content_key, scene.source_bytes, part)
    response = send_picture(request, name, lambda: _stored_copy(name, scene, render))
    if response.content.startswith(b"\xff\xd8"):
        response["Content-Type"] = "image/jpeg"
    return response


def _stored_copy(name: str, scene: Scene, render: Render | None) -> bytes:
    """Returns the copy of this name, making and storing it first if needed."""
    try:
        return blobs.load(name).getvalue()
    except FileNotFoundError:
        content = _encode(scene, render)
        with suppress(OSError):  # on a full disk, the study goes on without the stored copy
            default_storage.save(name, ContentFile(content))
        return content


def copies_to_keep() -> set[str]:
    """Returns the names that the copies of all scenes' own pictures have, or will have."""
    rows = Scene.all_objects.order_by().values_list("content_key", "source_bytes")
    return {_name(*row) for row in rows}


def queue_copies(project: Project) -> None:
    """Has a worker copy the large pictures of the open studies, before participants ask."""
    if _large_scenes(project):
        copy_large_pictures.start(project, "Prepare participants' pictures")


@job_handler("copy-pictures", "heavy-bulk", is_automatic=True)
def copy_large_pictures(progress: Progress, project: Project) -> None:
    for pk in progress.track(_large_scenes(project), "Compressing pictures"):
        for scene in Scene.objects.filter(pk=pk):  # unless it was removed meanwhile
            if not default_storage.exists(name := _name(scene.content_key, scene.source_bytes)):
                default_storage.save(name, ContentFile(_encode(scene)))


def _large_scenes(project: Project) -> list[int]:
    """Returns the ids of the large scenes that the project's open studies show to people."""
    large = project.scenes.alias(pixels=F("width") * F("height")).filter(pixels__gt=MANY_PIXELS)
    if not large.exists():
        return []
    studies = (study.specific for study in project.studies.filter(state=Study.State.OPEN))
    shown = (large.filter(pk__in=s.all_scenes.values("id")) for s in studies if s.has_links)
    return sorted({pk for scenes in shown for pk in scenes.values_list("id", flat=True)})


def _name(content_key: str, source_bytes: int | None, part: str = RGB) -> str:
    key = key_of(VERSION, content_key, source_bytes, part)
    return f"{key[:2]}/{key[2:]}.copy"


def _encode(scene: Scene, render: Render | None = None) -> bytes:
    """Returns a picture as a PNG or a JPEG.

    It is a PNG only if the scene's own is, so that the format tells no summary from another.
    """
    if render:
        rgb = render()
        most, may_be_png = _limit_and_format(scene.rgb, scene.source_bytes)
    else:
        rgb = blobs.load_picture(scene.rgb)
        most, may_be_png = _most_bytes(rgb, scene.source_bytes), True
    return (png_within(rgb, most) if may_be_png else None) or jpeg_within(rgb, most)


@lru_cache(maxsize=4096)
def _limit_and_format(picture: str, source_bytes: int | None) -> tuple[int, bool]:
    """Returns the most bytes for a copy of this stored picture, and whether it is sent as a PNG."""
    rgb = blobs.load_picture(picture)
    most = _most_bytes(rgb, source_bytes)
    return most, png_within(rgb, most) is not None


def _most_bytes(rgb: np.ndarray, source_bytes: int | None) -> int:
    if source_bytes:
        return min(int(MOST_GROWTH * source_bytes), MOST_BYTES)
    return min(int(MOST_GROWTH_OF_ESTIMATE * likely_bytes(rgb)), MOST_BYTES)
