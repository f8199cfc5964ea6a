"""Chooses which of a file's arrays is the depth, and converts it to the form of raw depth."""

from collections.abc import Mapping, Sequence

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.depth import SATURATED
from pipeline.formats.folders import some_of
from pipeline.formats.pictures import is_grey, require_few_pixels

# An array with sides up to this is a camera matrix or a pose, not a picture.
LARGEST_MATRIX = 4
# Renderers fill the background with the largest half-precision number, or with a huge one.
LARGEST_HALF = 65504
BEYOND_ALL = 1e9


def depth_among(shapes: Mapping[str, Sequence[int]]) -> str:
    """Returns the name of the only picture-shaped array, or else of the only one called depth."""
    names = [name for name, shape in shapes.items() if sum(n > LARGEST_MATRIX for n in shape) == 2]
    if not names:
        raise InputError("the file holds no array in the shape of one picture")
    called = [name for name in names if "depth" in name.casefold()]
    exactly = [name for name in called if name.casefold() in ("depth", "depths")]
    if len(found := exactly or called or names) > 1:
        raise InputError(f"any of {some_of(found)} could be the depth: call the right one depth")
    require_few_pixels(shapes[found[0]])
    return found[0]


def as_raw_depth(values: np.ndarray) -> np.ndarray:
    """Converts an array to HxW uint8, uint16 or float32 with 0 for missing.

    A colour picture stays HxWx3 uint8.
    """
    if values.dtype.kind not in "uif":
        raise InputError(f"the depth must be numbers, not {values.dtype}")
    if values.ndim == 4 and len(values) == 1:  # a network's batch of one
        values = values[0]
    if values.ndim == 3 and len(values) <= LARGEST_MATRIX < values.shape[2]:
        values = np.moveaxis(values, 0, 2)
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    if values.ndim == 3 and values.shape[2] in (3, 4):
        if values.dtype == np.uint8 and not is_grey(values[..., :3]):
            return np.ascontiguousarray(values[..., :3])
        values = _one_channel(values[..., :3])
    if values.ndim != 2:
        raise InputError(f"the depth must be one picture, not an array of shape {values.shape}")
    if values.dtype == np.uint8:
        return np.ascontiguousarray(values)
    if (values < 0).sum() > (values > 0).sum() and len(np.unique(values[values < 0])) > 1:
        raise InputError("the depth is negative: save it as the distance in front of the camera")
    if values.dtype.kind != "f" and values.max() <= SATURATED:
        return np.ascontiguousarray(np.maximum(values, 0), np.uint16)
    wide = values.astype(np.float64)
    is_known = (wide > 0) & (wide < BEYOND_ALL) & (wide != LARGEST_HALF)
    return np.ascontiguousarray(np.where(is_known, wide, 0), np.float32)


def _one_channel(colour: np.ndarray) -> np.ndarray:
    if colour.dtype.kind == "u":
        are_equal = is_grey(colour)
    else:
        are_equal = np.allclose(colour, colour[..., :1], equal_nan=True)
    if not are_equal:
        raise InputError("the depth has three channels that differ: save only the depth")
    return colour[..., 1]
