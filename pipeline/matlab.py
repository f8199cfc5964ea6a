"""Rounding and resizing as MATLAB does them. With OpenCV's or Pillow's, CNS gives other maps."""

import math

import numpy as np
import scipy  # loads scipy.sparse at its first use, which scoring seldom needs


def to_bytes(values: np.ndarray) -> np.ndarray:
    """The nearest uint8, halves upwards."""
    return (np.clip(values, 0, 255) + 0.5).astype(np.uint8)


def resize(picture: np.ndarray, height: int, width: int, mirrored: bool = False) -> np.ndarray:
    """Antialiased bicubic resizing of HxW or HxWxC uint8, rounded after each direction.

    Older releases of MATLAB repeat the edge pixel, and newer ones take the `mirrored` picture.
    """
    for size in (height, width):
        resized = _cubic_weights(len(picture), size, mirrored) @ picture.reshape(len(picture), -1)
        picture = to_bytes(resized).reshape(size, *picture.shape[1:]).swapaxes(0, 1)
    return np.ascontiguousarray(picture)


def resize_map(grey: np.ndarray, height: int, width: int) -> np.ndarray:
    """Today's `imresize` of HxW uint8, which starts with the direction that grows least."""
    if width * grey.shape[0] < height * grey.shape[1]:
        return np.ascontiguousarray(resize(grey.T, width, height, mirrored=True).T)
    return resize(grey, height, width, mirrored=True)


def _cubic_weights(old: int, new: int, mirrored: bool) -> "scipy.sparse.csr_array":
    """new x old: Keys' kernel with a = -0.5, widened when shrinking."""
    widening = max(old / new, 1)
    centres = (np.arange(new)[:, None] + 0.5) * old / new - 0.5
    taps = np.floor(centres - 2 * widening).astype(int) + np.arange(math.ceil(4 * widening) + 2)
    x = np.minimum(np.abs(centres - taps) / widening, 2)
    weights = np.where(x <= 1, (1.5 * x - 2.5) * x**2 + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2)
    weights /= weights.sum(axis=1, keepdims=True)
    if mirrored:
        taps = np.minimum(taps % (2 * old), ~taps % (2 * old))
    starts = np.arange(new + 1) * taps.shape[1]
    rows = weights.ravel(), taps.clip(0, old - 1).ravel(), starts
    return scipy.sparse.csr_array(rows, shape=(new, old))
