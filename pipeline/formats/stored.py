"""An array as its file holds it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from pipeline.formats.pictures import decode, orientation_of, read_bytes
from pipeline.frame import Intrinsics


@dataclass(frozen=True, eq=False)
class Stored:
    """Not yet turned by its EXIF `orientation`. Some kinds of depth file also tell their camera,
    and the scales (units per metre) that they usually have.
    """

    array: np.ndarray
    orientation: int = 1
    camera: Intrinsics | None = None
    usual_scales: tuple[float, ...] = ()


Reader = Callable[[Path], Stored]


def picture_reader(convert: Callable[[Image.Image], np.ndarray]) -> Reader:
    def read(path: Path) -> Stored:
        image = decode(read_bytes(path))
        return Stored(convert(image), orientation_of(image))

    return read
