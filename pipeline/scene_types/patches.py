"""Dense SIFT-like descriptions of a picture's patches, blind to whatever is blacked out."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_LONGER_SIDE = 320
_CELL_PX = 8
_CELLS = 4
_DIRECTIONS = 8
_LEAST_SHOWN = 0.5
# Grey levels per pixel. Weaker gradients are mostly noise, and are not scaled up to full length.
_FAINT = 1.0


def describe_patches(rgb: np.ndarray) -> np.ndarray:
    """Nx128 uint8: the gradient directions in 4x4 cells of each patch that is mostly shown.

    Pure black pixels count as hidden and make no gradient with their neighbours, so a summary's
    outline leaves no trace. N is about 1,000 for a whole 4:3 picture, and 0 for a black one.
    """
    grey, shown = _shrink(rgb)
    has_gradient = cv2.erode(shown.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(np.float32)
    planes = _gradients_by_direction(grey) * has_gradient[..., None]
    coverage = _patches(has_gradient[..., None]).mean(axis=1)
    is_kept = coverage >= _LEAST_SHOWN
    strengths = _patches(planes)[is_kept] / coverage[is_kept, None]
    totals = np.maximum(strengths.sum(axis=1, keepdims=True), _FAINT * _CELLS**2)
    # Square roots of shares (RootSIFT); hardly any share exceeds a quarter.
    return np.rint(np.minimum(510 * np.sqrt(strengths / totals), 255)).astype(np.uint8)


def _shrink(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Grey at the working size, averaged over shown pixels only, and where it is mostly shown."""
    scale = _LONGER_SIDE / max(rgb.shape[:2])
    smallest = _CELLS * _CELL_PX
    height, width = (max(round(side * scale), smallest) for side in rgb.shape[:2])
    grey = cv2.cvtColor(rgb.astype(np.float32), cv2.COLOR_RGB2GRAY)
    total, weight = (
        cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA)
        for plane in (grey, np.sign(grey))
    )
    return total / np.maximum(weight, 1e-6), weight >= _LEAST_SHOWN


def _gradients_by_direction(grey: np.ndarray) -> np.ndarray:
    """HxWx8: each pixel's gradient, shared between the two nearest directions."""
    across, down = (cv2.Sobel(grey, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    strength, angle = cv2.cartToPolar(across, down)
    position = angle * np.float32(_DIRECTIONS / (2 * np.pi))
    apart = np.abs(position - np.arange(_DIRECTIONS, dtype=np.float32)[:, None, None])
    shares = np.maximum(1 - np.minimum(apart, _DIRECTIONS - apart), 0)
    return np.dstack(list(shares * strength))


def _patches(planes: np.ndarray) -> np.ndarray:
    """One row for each patch, a cell apart: the mean of every plane around each of its cells."""
    tent = np.bartlett(2 * _CELL_PX + 1)[1:-1] / _CELL_PX
    centres = slice(_CELL_PX // 2, None, _CELL_PX)
    cells = np.atleast_3d(cv2.sepFilter2D(planes, -1, tent, tent)[centres, centres])
    patches = sliding_window_view(cells, (_CELLS, _CELLS), axis=(0, 1))
    return patches.reshape(-1, _CELLS**2 * planes.shape[2])
