"""Pixels as a shape, for answers that come as masks."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from pipeline.errors import InputError


def mask_shape(pixels: np.ndarray, left: int = 0, top: int = 0) -> dict:
    """An HxW bool array whose first pixel lies at `left` and `top`, cut down to what is marked."""
    x, y, width, height = cv2.boundingRect(pixels.astype(np.uint8, order="C"))
    runs = runs_of(pixels[y : y + height, x : x + width])
    return {"tool": "mask", "box": [left + x, top + y, width, height], "runs": runs}


def pixels_in_box(shape: Mapping[str, Any]) -> np.ndarray:
    _, _, width, height = shape["box"]
    return pixels_of(shape["runs"], width, height)


def runs_of(pixels: np.ndarray) -> list[int]:
    """The lengths of unmarked and marked stretches in turn, in reading order."""
    changes = np.flatnonzero(np.diff(pixels.ravel(), prepend=False))
    return np.diff(changes, prepend=0, append=pixels.size).tolist()


def pixels_of(runs: Sequence[int], width: int, height: int) -> np.ndarray:
    """HxW bool: the reverse of `runs_of`."""
    if min(runs, default=0) < 0 or sum(runs) != width * height:
        raise InputError(f"the run lengths do not add up to the mask's {width * height} pixels")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)
