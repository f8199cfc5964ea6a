"""The oriented bounding box of a set of points."""

from dataclasses import dataclass

import numpy as np
import scipy  # loads scipy.spatial at its first use, which scoring from Python never makes

# A hull follows the farthest point, and outlines always catch a few from the surface behind.
_OUTLIER_DEVIATIONS = 2.0
_ROUNDING_M = 1e-8


@dataclass(frozen=True, eq=False)
class Box:
    """The rows of `axes` (3x3) are unit directions; `sides` holds the length along each."""

    axes: np.ndarray
    sides: np.ndarray
    centre: np.ndarray

    @property
    def volume(self) -> float:
        return float(self.sides.prod())


@dataclass(frozen=True, eq=False)
class NamedBox:
    """The box around a named part of a scene. `share` is its part of the scene's volume, if
    known.
    """

    name: str
    box: Box
    is_kept: bool = True
    share: float | None = None


def oriented_box(points: np.ndarray) -> Box:
    """The box around Nx3 `points` whose axes are the singular vectors of their hull's corners.

    It holds every point but need not be the smallest such box. No points give a box of no size.
    """
    if not len(points):
        return Box(np.eye(3), np.zeros(3), np.zeros(3))
    corners = hull_corners(points.astype(np.float64))
    centred = corners - corners.mean(axis=0)
    axes = np.linalg.svd(centred.T @ centred)[2]
    along = centred @ axes.T
    middle = (along.min(axis=0) + along.max(axis=0)) / 2
    return Box(axes, np.ptp(along, axis=0), corners.mean(axis=0) + middle @ axes)


def box_without_outliers(points: np.ndarray) -> Box:
    """The box around the Nx3 `points` within two standard deviations along their main axes."""
    centred = points - points.mean(axis=0)
    along_axes = centred @ np.linalg.eigh(centred.T @ centred)[1]
    limits = _OUTLIER_DEVIATIONS * along_axes.std(axis=0) + _ROUNDING_M
    return oriented_box(points[(np.abs(along_axes) <= limits).all(axis=1)])


def hull_corners(points: np.ndarray) -> np.ndarray:
    """Those of the Nx3 `points` that are corners of their convex hull.

    Points that enclose nothing (fewer than four, or all in one plane) come back as they are.
    """
    if len(points) < 4:
        return points
    try:
        return points[scipy.spatial.ConvexHull(points).vertices]
    except scipy.spatial.QhullError:
        return points
