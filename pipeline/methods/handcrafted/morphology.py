"""Grey morphology on HxW uint8 or uint16 pictures. Whatever lies outside a picture is ignored."""

import cv2
import numpy as np

from pipeline.compiled import compiled

# MATLAB's "disk of radius 14" is the octagon |x|, |y| <= 13, |x| + |y| <= 20: this square,
# grown six times by the cross.
_SQUARE = np.ones((15, 15), np.uint8)
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def dilate(picture: np.ndarray) -> np.ndarray:
    return cv2.dilate(cv2.dilate(picture, _SQUARE), _CROSS, iterations=6)


def erode(picture: np.ndarray) -> np.ndarray:
    return cv2.erode(cv2.erode(picture, _SQUARE), _CROSS, iterations=6)


def open_by_reconstruction(picture: np.ndarray) -> np.ndarray:
    """Levels the peaks that the octagon does not fit in, and leaves all other outlines intact."""
    return _reconstruct(erode(picture), picture, 8)


def close_by_reconstruction(picture: np.ndarray) -> np.ndarray:
    top = picture.max()
    return top - open_by_reconstruction(top - picture)


def fill_holes(picture: np.ndarray) -> np.ndarray:
    """Raises every basin to the level at which it drains off the picture, 4-connected."""
    top = picture.max()
    return top - _joined_to_border(top - picture, 4)


def clear_border(picture: np.ndarray) -> np.ndarray:
    """How far each pixel rises above the highest level that joins it to the border, 8-connected."""
    return picture - _joined_to_border(picture, 8)


def _joined_to_border(picture: np.ndarray, neighbours: int) -> np.ndarray:
    marker = picture.copy()
    marker[1:-1, 1:-1] = 0
    return _reconstruct(marker, picture, neighbours)


def _reconstruct(marker: np.ndarray, mask: np.ndarray, neighbours: int) -> np.ndarray:
    """Dilates `marker` under `mask`, which it must not exceed, until nothing changes."""
    row = mask.shape[1] + 2
    steps = np.array([-1, 1, -row, row, -row - 1, -row + 1, row - 1, row + 1])[:neighbours]
    framed_marker, framed_mask = (np.pad(part, 1).ravel() for part in (marker, mask))
    return _flood(framed_marker, framed_mask, steps).reshape(-1, row)[1:-1, 1:-1]


@compiled()
def _flood(marker: np.ndarray, mask: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Spreads the levels from the highest down, so a pixel's first value is its last.

    Each level has two linked lists: the marker's pixels, and pixels waiting to spread. A frame of
    zeros keeps the flood inside.
    """
    top = np.int64(marker.max())
    first_seed = np.full(top + 1, -1, np.int32)
    first_waiting = first_seed.copy()
    next_seed = np.empty(len(mask), np.int32)
    next_waiting = np.empty_like(next_seed)
    for pixel in range(len(mask)):
        if marker[pixel]:
            _push(pixel, marker[pixel], first_seed, next_seed)
    result = np.zeros_like(mask)
    unreached = mask.copy()
    for level in range(top, 0, -1):
        while first_seed[level] >= 0:
            seed = _pop(level, first_seed, next_seed)
            if unreached[seed]:
                _push(seed, level, first_waiting, next_waiting)
                unreached[seed] = 0
        while first_waiting[level] >= 0:
            here = _pop(level, first_waiting, next_waiting)
            result[here] = level
            for step in steps:
                beside = np.uint32(here + step)
                if unreached[beside]:
                    _push(beside, min(level, unreached[beside]), first_waiting, next_waiting)
                    unreached[beside] = 0
    return result


@compiled()
def _push(pixel: int, level: int, first: np.ndarray, following: np.ndarray) -> None:
    following[pixel] = first[level]
    first[level] = pixel


@compiled()
def _pop(level: int, first: np.ndarray, following: np.ndarray) -> int:
    pixel = first[level]
    first[level] = following[pixel]
    return pixel
