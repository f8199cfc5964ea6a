"""Reads NYU Depth v2 frames (Silberman et al., 2012) for the commands that rebuild our models.

A folder holds `scenes.csv` (name, group, scene_type) and `rgb/`, and may hold `depth/` in 16-bit
millimetres, `labels/` with the 40 classes of `classes40.csv`, and `gt/` masks.
"""

import csv
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from pipeline.errors import InputError
from pipeline.frame import Frame, Intrinsics
from pipeline.overlap.fingerprint import among

INTRINSICS = Intrinsics(fx=518.858, fy=519.470, cx=325.582, cy=253.736)
CREDIT = "NYU Depth v2 (Silberman, Hoiem, Kohli and Fergus, 2012)"


def data_folder() -> Path:
    """The folder of real data, which holds `nyu/` and `nyu-masks/`."""
    beside_the_project = Path(__file__).parents[2] / "shared" / "data"
    return Path(os.environ.get("SALIENCY_TEST_DATA", beside_the_project))


@dataclass(frozen=True)
class NyuScene:
    """One NYU frame, whose pictures are read on demand. `group` is its room."""

    folder: Path
    name: str
    group: str
    scene_type: str

    def has(self, part: str) -> bool:
        """Whether there is a picture in `depth`, `labels` or `gt`."""
        return self._path(part).is_file()

    def frame(self) -> Frame:
        with Image.open(next((self.folder / "rgb").glob(f"{self.name}.*"))) as picture:
            rgb = np.array(picture.convert("RGB"))
        if not self.has("depth"):
            return Frame(rgb, None, INTRINSICS)
        millimetres = self._read("depth").astype(np.float32)
        return Frame(rgb, np.where(millimetres > 0, millimetres / 1000, np.nan), INTRINSICS)

    def labels(self) -> np.ndarray:
        """HxW class ids from 1 to 40, and 0 where unlabelled."""
        return self._read("labels")

    def mask(self) -> np.ndarray:
        """HxW bool, the published mask."""
        return self._read("gt") > 0

    def _path(self, part: str) -> Path:
        return self.folder / part / f"{self.name}.png"

    def _read(self, part: str) -> np.ndarray:
        with Image.open(self._path(part)) as picture:
            return np.array(picture)


def nyu_scenes(folder: Path, *needed: str) -> list[NyuScene]:
    """The folder's scenes that have every `needed` part, such as "depth" and "labels"."""
    scenes = [
        NyuScene(folder, row["name"], row["group"], row["scene_type"])
        for row in _rows(folder / "scenes.csv")
    ]
    return [scene for scene in scenes if all(scene.has(part) for part in needed)]


def class_ids(folder: Path) -> dict[str, int]:
    """Each of the 40 classes' id, by name."""
    return {row["name"]: int(row["id"]) for row in _rows(folder / "classes40.csv")}


def _rows(table: Path) -> list[dict[str, str]]:
    if not table.is_file():
        raise InputError(f"there is no {table}: set SALIENCY_TEST_DATA to the folder of real data")
    with table.open(newline="", encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def is_among(candidate: str, fingerprints: Sequence[str]) -> bool:
    """Whether the fingerprint `candidate` shows the same picture as one of `fingerprints`."""
    return bool(among([candidate], fingerprints))
