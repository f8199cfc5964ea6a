"""Run-length coded masks, the shape that holds an answer which was imported as pixels."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from pipeline.errors import InputError


def mask_shape(pixels: np.ndarray, left: int = 0, top: int = 0) -> dict:
    """Encodes an HxW bool array whose corner is at `left` and `top`, cropped to what is marked."""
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
    check_runs(runs, width, height)
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)


def check_runs(runs: Sequence[int], width: int, height: int) -> None:
    if min(runs, default=0) < 0 or sum(runs) != width * height:
        raise InputError(f"the run lengths do not add up to the mask's {width * height} pixels")


def scaled_pixels(
    runs: Sequence[int], box: Sequence[int], scale: Sequence[float], size: Sequence[int]
) -> tuple[np.ndarray, int, int]:
    """The pixels of a picture of `size` that a box's runs cover at least half of, once scaled:
    an HxW bool window, with its left and top.

    The box is never decoded, so the cost is that of the runs and of the window.
    """
    left, top, width, _ = box
    edges = np.cumsum(runs, dtype=np.int64)[: len(runs) // 2 * 2]
    if not len(edges):
        return np.zeros((1, 1), bool), 0, 0
    rows, columns = np.divmod(edges, width)
    is_wrapped = (rows[::2] != rows[1::2]).any()
    first, last = (0, width) if is_wrapped else (columns.min(), columns.max())
    corners = np.multiply([[left + first, top + rows[0]], [left + last, top + rows[-1] + 1]], scale)
    low = np.floor(corners[0]).clip(0, np.subtract(size, 1)).astype(int)
    across, down = np.ceil(corners[1]).clip(low + 1, size).astype(int) - low
    if tuple(scale) == (1, 1) and width * (rows[-1] + 1 - rows[0]) <= size[0] * size[1]:
        # The rows that are marked are no larger than the picture, and decoding them is quicker.
        inner = np.diff(edges, prepend=rows[0] * width, append=(rows[-1] + 1) * width).tolist()
        strip = pixels_of(inner, width, rows[-1] + 1 - rows[0])
        x, y = np.maximum(low - (left, top + rows[0]), 0)
        is_inside = (corners[0] < size).all() and (corners[1] > 0).all()
        window = strip[y : y + down, x : x + across] if is_inside else np.zeros((1, 1), bool)
        return window, int(low[0]), int(low[1])
    # All that follows an edge in reading order is a sum of four quadrants. Each quadrant is one
    # step, shared among the four pixels around its corner, and running sums fill it in.
    x = np.concatenate([columns, np.full_like(rows, width), columns, np.zeros_like(rows)])
    y = np.concatenate([rows, rows, rows + 1, rows + 1])
    signs = np.outer([1, -1, -1, 1], np.tile([1, -1], len(edges) // 2)).ravel()
    x, x_share = np.divmod(((left + x) * scale[0] - low[0]).clip(0, across), 1)
    y, y_share = np.divmod(((top + y) * scale[1] - low[1]).clip(0, down), 1)
    steps = np.zeros((down + 2, across + 2))
    for right, x_weight in enumerate((1 - x_share, x_share)):
        for below, y_weight in enumerate((1 - y_share, y_share)):
            places = y.astype(int) + below, x.astype(int) + right
            np.add.at(steps, places, signs * x_weight * y_weight)
    covered = cv2.integral(steps)[1 : down + 1, 1 : across + 1]
    return covered > 0.5 - 1e-6, int(low[0]), int(low[1])
