"""The thumbnails of a preview. They are stored in the preview, and so deleted with the upload."""

import base64
from dataclasses import dataclass

import numpy as np

from annotation.imports.scenes.saving import small_jpeg
from pipeline.formats.depth import colourise
from pipeline.formats.problems import BadFile, file_errors
from pipeline.formats.scenes import LoadedScene, SceneFiles
from pipeline.formats.stored import upright

SIZE = (240, 240)
MOST_SAMPLES = 24
# The brightness that a sample keeps outside its mask.
OUTSIDE_MASK = 0.2


@dataclass(frozen=True)
class Sample:
    """A scene's thumbnails, as indices into the preview's `pictures`."""

    name: str
    rgb: int
    depth: int | None = None
    mask: int | None = None


@dataclass(frozen=True)
class DepthExample:
    """Thumbnails of a picture and its raw depth file, which show whether near is bright or dark."""

    name: str
    rgb: int
    depth: int


class Thumbnails:
    """Makes a preview's thumbnails. `pictures` holds them as JPEGs in base64."""

    def __init__(self) -> None:
        self.pictures: list[str] = []
        self._samples: list[tuple[str, dict[str, bytes]]] = []
        self._seen, self._step = 0, 1

    def consider(self, files: SceneFiles, scene: LoadedScene) -> None:
        """Keeps every n-th scene as a sample, doubling n whenever there are too many samples."""
        if self._seen % self._step == 0:
            parts = {part: small_jpeg(pixels, SIZE) for part, pixels in _parts(scene).items()}
            self._samples.append((files.full_name, parts))
            if len(self._samples) > MOST_SAMPLES:
                self._samples, self._step = self._samples[::2], 2 * self._step
        self._seen += 1

    def samples(self) -> list[Sample]:
        """Adds the kept scenes to `pictures` and returns them. Call it once, at the end."""
        return [
            Sample(name, **{part: self._add(jpeg) for part, jpeg in parts.items()})
            for name, parts in self._samples
        ]

    def depth_example(self, files: SceneFiles) -> DepthExample | None:
        """Shows the depth file as an image viewer would, with larger values brighter."""
        if files.depth is None:
            return None
        try:
            with file_errors(files.depth):
                picture, depth = files.read_rgb(files.rgb), files.read_depth(files.depth)
        except BadFile:
            return None
        values = upright(depth.array, depth.orientation)
        if values.dtype != np.uint8:
            values = (255 * (values / (values.max() or 1))).astype(np.uint8)
        shown = {"rgb": upright(picture.array, picture.orientation), "depth": values}
        numbers = {part: self._add(small_jpeg(pixels, SIZE)) for part, pixels in shown.items()}
        return DepthExample(files.full_name, **numbers)

    def _add(self, jpeg: bytes) -> int:
        self.pictures.append(base64.b64encode(jpeg).decode())
        return len(self.pictures) - 1


def _parts(scene: LoadedScene) -> dict[str, np.ndarray]:
    parts = {"rgb": scene.rgb}
    if scene.frame.depth is not None:
        parts["depth"] = colourise(scene.frame.depth)
    if scene.truth is not None:  # over its picture, so that another scene's mask is obvious
        dimmed = (scene.rgb * OUTSIDE_MASK).astype(np.uint8)
        parts["mask"] = np.where(scene.truth[..., None], scene.rgb // 2 + 128, dimmed)
    return parts
