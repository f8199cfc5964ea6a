"""From pixels to a region whose corners a person can move."""

import cv2
import numpy as np

from pipeline.outlines.checking import MAX_EDITS, MAX_POINTS, point_count
from pipeline.outlines.raster import rasterise

# A hole is a speck if it is below either: in pixels, and as a share of the picture.
MIN_HOLE_PIXELS = 16
MIN_HOLE_SHARE = 1e-4
# Leaves the person room for edits of their own.
MAX_HOLES = MAX_EDITS // 2
# In pixels. Small and thin parts need the finer ones; the last moves no pixel.
TOLERANCES = (1.0, 0.7, 0.5, 0.35, 0.0)
MAX_CHANGED_SHARE = 0.02


def outline_of(mask: np.ndarray) -> dict | None:
    """The largest 8-connected part of an HxW bool mask as a "select" region; None if it is empty.

    Its sizeable holes are erasing polygons. Simplifying changes at most 2% of its pixels, unless
    that would take more than `MAX_POINTS` points, holes included.
    """
    if not mask.any():
        return None
    height, width = mask.shape
    rings = _rings(mask)
    exact = rasterise([_region(rings)], width, height)
    allowed = MAX_CHANGED_SHARE * np.count_nonzero(exact)
    rings = [_without_stairs(ring) for ring in rings]
    for tolerance in TOLERANCES:
        region = _region([_simplified(ring, tolerance) for ring in rings])
        if np.count_nonzero(rasterise([region], width, height) != exact) <= allowed:
            break
    while point_count(region) > MAX_POINTS:
        tolerance = max(tolerance * 1.25, 0.1)
        region = _region([_simplified(ring, tolerance) for ring in rings])
    return region


def _rings(mask: np.ndarray) -> list[np.ndarray]:
    """The largest part's border and then its holes', each as Nx2 pixel corners one step apart."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((mask != 0).view(np.uint8))
    largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    left, top, width, height = stats[largest, :4]
    part = (labels[top : top + height, left : left + width] == largest).astype(np.uint8)
    # OpenCV follows the centres of border pixels. At twice the size, those round to the corners.
    doubled = part.repeat(2, axis=0).repeat(2, axis=1)
    contours, _ = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    corners = [(contour[:, 0] + 1) // 2 for contour in contours]
    border, *holes = sorted(corners, key=cv2.contourArea, reverse=True)[: 1 + MAX_HOLES]
    smallest = max(MIN_HOLE_PIXELS, MIN_HOLE_SHARE * mask.size)
    rings = [border, *(hole for hole in holes if cv2.contourArea(hole) >= smallest)]
    origin = np.array([left, top])
    return [origin + ring[(ring != np.roll(ring, 1, axis=0)).any(axis=1)] for ring in rings]


def _without_stairs(ring: np.ndarray) -> np.ndarray:
    """The middles of the steps, which lie on a slanting edge, and the true right angles."""
    steps = np.roll(ring, -1, axis=0) - ring
    turns = (steps != np.roll(steps, 1, axis=0)).any(axis=1)
    is_corner = turns & ~np.roll(turns, 1) & ~np.roll(turns, -1)
    points = np.stack([ring, ring + steps / 2], axis=1)
    return points[np.column_stack([is_corner, np.ones_like(is_corner)])].astype(np.float32)


def _simplified(ring: np.ndarray, tolerance: float) -> np.ndarray:
    corners = cv2.approxPolyDP(ring, tolerance, closed=True)[:, 0]
    return corners if len(corners) >= 3 else _simplified(ring, tolerance / 2)


def _region(rings: list[np.ndarray]) -> dict:
    border, *holes = (ring.astype(float).tolist() for ring in rings)
    edits = [{"tool": "polygon", "points": hole, "erase": True} for hole in holes]
    return {"tool": "select", "points": border} | ({"edits": edits} if edits else {})
