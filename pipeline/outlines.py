"""What an annotator drew, and which pixels that means.

A region is {"tool": "polygon" | "freehand" | "box", "points": [[x, y], ...]}. Coordinates are
continuous: (0, 0) is the picture's top-left corner and (width, height) its bottom-right.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pipeline.errors import InputError

# Ground truth is keyed by this: raise it whenever a change moves a pixel.
RASTERISER_VERSION = 1
TOOLS = ("polygon", "freehand", "box")
MAX_POINTS = 5000
# Bounds the memory that a scribble over a large picture takes.
EDGES_AT_ONCE = 500


def check_regions(regions: object, width: int, height: int, max_regions: int) -> list[dict]:
    """The regions with only their tool and points, as floats. None at all is a valid answer."""
    if not isinstance(regions, list):
        raise InputError("the regions must be a list")
    if len(regions) > max_regions:
        raise InputError(f"there are {len(regions)} regions, and the limit is {max_regions}")
    cleaned = []
    for number, region in enumerate(regions, 1):
        try:
            cleaned.append(_check_region(region, width, height))
        except InputError as error:
            raise InputError(f"region {number}: {error}") from None
    return cleaned


def rasterise(regions: Sequence[Mapping[str, Any]], width: int, height: int) -> np.ndarray:
    """HxW bool: the pixels whose centre lies in any of the checked regions.

    Inside means a non-zero winding number, so a stroke that loops leaves no hole. A centre
    exactly on a left or top edge is inside, and one on a right or bottom edge is not.
    """
    mask = np.zeros((height, width), bool)
    for region in regions:
        points = np.array(region["points"], dtype=np.float64)
        if region["tool"] == "box":
            (left, top), (right, bottom) = _next_centre(np.sort(points, axis=0))
            mask[top:bottom, left:right] = True
        else:
            _fill(mask, points)
    return mask


def _check_region(region: object, width: int, height: int) -> dict:
    if not isinstance(region, dict) or region.get("tool") not in TOOLS:
        raise InputError(f"the tool must be one of {', '.join(TOOLS)}")
    tool, points = region["tool"], region.get("points")
    if not isinstance(points, list):
        raise InputError("the points must be a list")
    if tool == "box" and len(points) != 2:
        raise InputError("a box needs exactly 2 opposite corners")
    if tool != "box" and not 3 <= len(points) <= MAX_POINTS:
        raise InputError(f"an outline needs 3 to {MAX_POINTS:,} points, not {len(points):,}")
    for number, point in enumerate(points, 1):
        if not (isinstance(point, list | tuple) and len(point) == 2 and all(map(_is_real, point))):
            raise InputError(f"point {number} must be two numbers, x and y")
        if not (0 <= point[0] <= width and 0 <= point[1] <= height):  # NaN fails this too
            raise InputError(f"point {number} is not within the {width}x{height} picture")
    return {"tool": tool, "points": [[float(x), float(y)] for x, y in points]}


def _is_real(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _next_centre(coordinates: np.ndarray) -> np.ndarray:
    """The first pixel whose centre is at or after each coordinate."""
    return np.ceil(coordinates - 0.5).astype(np.intp)


def _fill(mask: np.ndarray, points: np.ndarray) -> None:
    """Notes where each edge crosses each row of centres; summing along a row gives the winding."""
    left, top = _next_centre(points.min(axis=0))
    right, bottom = _next_centre(points.max(axis=0))
    winding = np.zeros((bottom - top, right - left + 1), np.int16)
    following = np.roll(points, -1, axis=0)
    descends = following[:, 1:] > points[:, 1:]
    # Always from the upper end, so that the direction of drawing cannot change the rounding.
    x0, y0 = np.where(descends, points, following).T
    x1, y1 = np.where(descends, following, points).T
    direction = np.where(descends[:, 0], 1, -1).astype(np.int16)
    first_row = _next_centre(y0)
    row_count = _next_centre(y1) - first_row
    for start in range(0, len(points), EDGES_AT_ONCE):
        counts = row_count[start : start + EDGES_AT_ONCE]
        edge = start + np.repeat(np.arange(len(counts)), counts)
        row = first_row[edge] + np.arange(len(edge)) - np.repeat(counts.cumsum() - counts, counts)
        x = x0[edge] + (row + 0.5 - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
        column = _next_centre(x).clip(left, right)
        np.add.at(winding, (row - top, column - left), direction[edge])
    mask[top:bottom, left:right] |= winding.cumsum(axis=1, dtype=np.int16)[:, :-1] != 0
