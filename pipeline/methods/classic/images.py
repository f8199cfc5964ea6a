"""Steps that the colour methods share."""

import cv2
import numpy as np

_BINOMIAL = np.array([0.25, 0.5, 0.25], np.float32)
_CACHED_PIXELS = 2**15


def unit_rgb(rgb: np.ndarray) -> np.ndarray:
    """8-bit colour as float32 in [0, 1]."""
    return rgb * np.float32(1 / 255)


def to_lab(colour: np.ndarray) -> np.ndarray:
    """HxWx3 float32 sRGB in [0, 1] to Lab with L in [0, 100].

    OpenCV's, as in the authors' programs: exact formulas move RC's regions.
    """
    return cv2.cvtColor(colour, cv2.COLOR_RGB2Lab)


def lab_of(rgb: np.ndarray) -> np.ndarray:
    """`to_lab` of 8-bit colour."""
    lab = np.empty(rgb.shape, np.float32)
    for rows in strips(rgb):
        lab[rows] = to_lab(unit_rgb(rgb[rows]))
    return lab


def strips(picture: np.ndarray) -> list[slice]:
    """Divides the rows into parts that fit the processor's cache."""
    rows = max(_CACHED_PIXELS // picture.shape[1], 1)
    return [slice(top, top + rows) for top in range(0, len(picture), rows)]


def blur3(image: np.ndarray) -> np.ndarray:
    """A 3x3 binomial blur with mirrored borders."""
    return cv2.sepFilter2D(image, -1, _BINOMIAL, _BINOMIAL)


def stretch(values: np.ndarray) -> np.ndarray:
    """Scales to [0, 1]. Values that differ only by rounding are all 0."""
    low, high = values.min(), values.max()
    if high - low <= 1e-6 * abs(high):
        return np.zeros_like(values)
    return (values - low) / (high - low)
