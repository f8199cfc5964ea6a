"""Looks up the depth level, and foreground or background, under each point of a viewing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.attention import pixels_of
from pipeline.attention.blurring import is_within


@dataclass(frozen=True, eq=False)
class PointDepths:
    """The depth under one viewing's points.

    The first four fields have an entry for each point on a pixel with depth. `areas` is each
    level's share of the scene's pixels with depth, and `pixels` counts those pixels in the
    foreground and in the background.
    """

    levels: np.ndarray
    is_repeat: np.ndarray
    is_near: np.ndarray
    onsets: np.ndarray
    without_depth: int
    areas: np.ndarray
    pixels: tuple[int, int]


def level_edges(nearest_m: float, farthest_m: float, levels: int) -> np.ndarray:
    """Returns the edges, in metres, of `levels` depth levels of equal width."""
    return np.linspace(nearest_m, farthest_m, levels + 1)


def levels_of(metres: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Returns each depth's level, counted from 0. A level includes its far edge."""
    return np.searchsorted(edges[1:-1].astype(metres.dtype), metres)


def repeats_in(points: np.ndarray, radius: float) -> np.ndarray:
    """Which points come back to within `radius` of an earlier one of the same viewing."""
    places = points[:, 0] + 1j * points[:, 1]
    return np.array([(abs(places[:n] - at) <= radius).any() for n, at in enumerate(places)], bool)


def depths_under(
    depth: np.ndarray,
    viewings: Sequence[np.ndarray],
    edges: np.ndarray,
    foreground_m: float,
    repeat_radius: float,
) -> list[PointDepths]:
    """Returns the depth under the points of each viewing of one scene.

    `depth` is in metres, NaN where it is missing, and not missing everywhere.
    """
    measured = depth[~np.isnan(depth)]
    areas = np.bincount(levels_of(measured, edges), minlength=len(edges) - 1) / measured.size
    near = int(is_within(measured, foreground_m).sum())
    all_depths = []
    for points in viewings:
        metres = depth[pixels_of(points)]
        has_depth = ~np.isnan(metres)
        all_depths.append(
            PointDepths(
                levels_of(metres[has_depth], edges),
                repeats_in(points, repeat_radius)[has_depth],
                is_within(metres[has_depth], foreground_m),
                points[has_depth, 2],
                int((~has_depth).sum()),
                areas,
                (near, measured.size - near),
            )
        )
    return all_depths
