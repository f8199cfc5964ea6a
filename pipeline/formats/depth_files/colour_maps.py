"""Depth that was saved in false colours. Its order can be read back, but not its units."""

from typing import Any

import cv2
import numpy as np

MAPS = {
    "jet": cv2.COLORMAP_JET,
    "turbo": cv2.COLORMAP_TURBO,
    "viridis": cv2.COLORMAP_VIRIDIS,
    "plasma": cv2.COLORMAP_PLASMA,
    "inferno": cv2.COLORMAP_INFERNO,
    "magma": cv2.COLORMAP_MAGMA,
}
# Mean distance in 8-bit colour. JPEG, and the programs' own versions of jet, stay within it.
MOST_DISTANCE = 14
BLACK_UP_TO = 3


def name_of_map(colour: np.ndarray) -> str | None:
    """Returns which of MAPS an HxWx3 uint8 picture is coloured with, or None."""
    pixels = colour[colour.max(axis=2) > BLACK_UP_TO]
    pixels = pixels[:: len(pixels) // 5000 + 1]
    if not pixels.size:
        return None
    distances = {name: _colours(name).query(pixels)[0].mean() for name in MAPS}
    nearest = min(distances, key=distances.__getitem__)
    return nearest if distances[nearest] <= MOST_DISTANCE else None


def places_along(colour: np.ndarray, name: str) -> np.ndarray:
    """Converts false colours to raw relative depth, which rises to 1 at the map's warm end.

    Black counts as missing, unless it is one of the map's colours.
    """
    distance, place = _colours(name).query(colour)
    is_hole = (colour.max(axis=2) <= BLACK_UP_TO) & (distance > 0)
    return np.where(is_hole, 0, (place + 1) / 256).astype(np.float32)


def _colours(name: str) -> Any:
    from scipy.spatial import KDTree

    return KDTree(cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], MAPS[name])[0, :, ::-1])
