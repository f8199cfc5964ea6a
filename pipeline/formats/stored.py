"""Arrays as their files store them, and how EXIF orientation turns them upright."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from pipeline.errors import InputError
from pipeline.frame import Intrinsics

# How much better one way round must follow the picture's edges, in correlation.
CLEAR_LEAD = 0.1
EDGE_GRID = (96, 96)


@dataclass(frozen=True, eq=False)
class StoredArray:
    """An array as it was read from a file, before its EXIF `orientation` is applied.

    Some kinds of depth file also give their camera, and their usual scales (units per metre).
    A picture `may_hold_depth` in a fourth channel, which was dropped.
    """

    array: np.ndarray
    orientation: int = 1
    camera: Intrinsics | None = None
    usual_scales: tuple[float, ...] = ()
    may_hold_depth: bool = False


Reader = Callable[[Path], StoredArray]


def upright(stored: np.ndarray, orientation: int) -> np.ndarray:
    """Returns the array as an image viewer shows it, for an EXIF orientation from 1 to 8."""
    turned = stored.swapaxes(0, 1) if orientation >= 5 else stored
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(turned[::down, ::across])


def follow_picture(partner: np.ndarray, rgb: np.ndarray, orientation: int) -> np.ndarray:
    """Lines up HxW depth or a mask that has no EXIF tag with `rgb`, which is already upright.

    A sensor writes depth on the grid that the picture is stored on, but whatever was made from the
    picture as shown is upright already. The shape tells which; where both fit, the edges do.
    """
    turned = upright(partner, orientation)
    if turned.shape != rgb.shape[:2] or np.array_equal(turned, partner):
        return partner
    if partner.shape != turned.shape:
        return turned
    lead = float(np.sum(_edges(rgb) * (_edges(turned) - _edges(partner))))
    if abs(lead) < CLEAR_LEAD:
        raise InputError(
            "its picture is turned by an EXIF tag, and this file fits either way round: "
            "save both upright, without the tag"
        )
    return turned if lead > 0 else partner


def _edges(array: np.ndarray) -> np.ndarray:
    """Returns coarse edge strength, normalised so that products are correlations."""
    small = cv2.resize(array.astype(np.float32), EDGE_GRID, interpolation=cv2.INTER_AREA)
    down, across = np.gradient(np.atleast_3d(small), axis=(0, 1))
    # The root keeps a few deep steps from drowning the rest; the rim is often a border.
    strength = np.sqrt(np.hypot(down, across).sum(axis=2))[4:-4, 4:-4]
    strength -= strength.mean()
    return strength / (np.linalg.norm(strength) or 1)
