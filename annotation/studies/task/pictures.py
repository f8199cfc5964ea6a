"""Sends participants their pictures, each small enough for a phone's connection."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from django.db import OperationalError, transaction
from rest_framework.request import Request

from annotation.core import blobs
from annotation.core.api import send_picture
from annotation.core.keys import key_of
from annotation.models import Rendition, Scene, Stimulus
from pipeline.formats.compression import jpeg_within, likely_bytes, png_within

MOST_BYTES = 1_000_000
# Times the size of the scene's own file, and of an estimate of it, which can be too high.
MOST_GROWTH, MOST_GROWTH_OF_ESTIMATE = 1.5, 1.2
# Raise it whenever a change moves a pixel that is sent.
VERSION = 1


def send_rendition(
    request: Request,
    scene: Scene,
    part: str = "rgb",
    render: Callable[[], np.ndarray] | None = None,
    stimulus: Stimulus | None = None,
) -> Any:
    """Responds with the scene's picture, or with the one that `render` makes, called `part`.

    It may have fewer pixels than the scene. Its ETag comes from no content, which would show which
    summaries are repeats.
    """
    key = key_of(
        VERSION, scene.content_key, scene.source_bytes, part, str(stimulus and stimulus.pk)
    )
    which = {"scene": scene, "stimulus": stimulus, "part": part}
    if found := Rendition.objects.filter(**which, key=key).first():
        tag = f"{key}.{found.file.rpartition('.')[2]}"
        return send_picture(request, tag, lambda: blobs.load(found.file).getvalue())
    content, extension = _encode(scene, render)
    with suppress(OSError, OperationalError):  # on a full disk, the study goes on without the copy
        stored = {"key": key, "file": blobs.store(content, extension)}
        with transaction.atomic():
            owner = stimulus or scene
            if type(owner)._base_manager.filter(pk=owner.pk).exists():
                Rendition.objects.update_or_create(**which, defaults=stored)
    return send_picture(request, f"{key}.{extension}", lambda: content)


def _encode(scene: Scene, render: Callable[[], np.ndarray] | None) -> tuple[bytes, str]:
    """Returns a picture's file and its extension.

    A picture is a PNG only if the scene's own is, so that the format tells no summary from another.
    """
    rgb = blobs.load_picture(scene.rgb)
    if scene.source_bytes:
        most = min(int(MOST_GROWTH * scene.source_bytes), MOST_BYTES)
    else:
        most = min(int(MOST_GROWTH_OF_ESTIMATE * likely_bytes(rgb)), MOST_BYTES)
    lossless = png_within(rgb, most)
    if render:
        rgb = render()
        lossless = lossless and png_within(rgb, most)
    return (lossless, "png") if lossless else (jpeg_within(rgb, most), "jpg")
