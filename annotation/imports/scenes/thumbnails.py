"""A preview's small pictures. They lie in its row, so that they go when the upload does."""

import base64
from typing import Any

import numpy as np

from annotation.imports.scenes.saving import small_jpeg
from pipeline.formats.depth import colourise
from pipeline.formats.orientation import upright
from pipeline.formats.problems import BadFile, blaming
from pipeline.formats.scenes import LoadedScene, SceneFiles

SIZE = (240, 240)
MOST_SAMPLES = 24
OUTSIDE_MASK = 0.2


class Thumbnails:
    def __init__(self) -> None:
        self.pictures: list[str] = []
        self._samples: list[tuple[str, dict[str, bytes]]] = []
        self._seen, self._step = 0, 1

    def consider(self, files: SceneFiles, scene: LoadedScene) -> None:
        """Keeps a few scenes, evenly spread over however many there turn out to be."""
        if self._seen % self._step == 0:
            parts = {part: small_jpeg(pixels, SIZE) for part, pixels in _parts(scene).items()}
            self._samples.append((files.name, parts))
            if len(self._samples) > MOST_SAMPLES:
                self._samples, self._step = self._samples[::2], 2 * self._step
        self._seen += 1

    def samples(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "depth": None, "mask": None}
            | {part: self._add(jpeg) for part, jpeg in parts.items()}
            for name, parts in self._samples
        ]

    def as_saved(self, files: SceneFiles) -> dict[str, Any] | None:
        """The picture, and its depth file as a viewer would show it: larger values are brighter."""
        if files.depth is None:
            return None
        try:
            with blaming(files.depth):
                picture, depth = files.read_rgb(files.rgb), files.read_depth(files.depth)
        except BadFile:
            return None
        values = upright(depth.array, depth.orientation)
        if values.dtype != np.uint8:
            values = (255 * (values / (values.max() or 1))).astype(np.uint8)
        shown = {"rgb": upright(picture.array, picture.orientation), "depth": values}
        numbers = {part: self._add(small_jpeg(pixels, SIZE)) for part, pixels in shown.items()}
        return {"name": files.name} | numbers

    def _add(self, jpeg: bytes) -> int:
        self.pictures.append(base64.b64encode(jpeg).decode())
        return len(self.pictures) - 1


def _parts(scene: LoadedScene) -> dict[str, np.ndarray]:
    parts = {"rgb": scene.rgb}
    if scene.frame.depth is not None:
        parts["depth"] = colourise(scene.frame.depth)
    if scene.truth is not None:  # on its picture, where a mask of another scene shows at once
        dimmed = (scene.rgb * OUTSIDE_MASK).astype(np.uint8)
        parts["mask"] = np.where(scene.truth[..., None], scene.rgb // 2 + 128, dimmed)
    return parts
