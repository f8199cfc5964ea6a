"""The oriented bounding box of a set of points."""

from dataclasses import dataclass

import numpy as np

from pipeline.geometry.hull import hull_corners


@dataclass(frozen=True, eq=False)
class Box:
    """The rows of `axes` (3x3) are unit directions; `sides` holds the length along each."""

    axes: np.ndarray
    sides: np.ndarray

    @property
    def volume(self) -> float:
        return float(self.sides.prod())


def oriented_box(points: np.ndarray) -> Box:
    """The box around Nx3 `points` whose axes are the singular vectors of their hull's corners.

    It holds every point but need not be the smallest such box. No points give a box of no size.
    """
    if not len(points):
        return Box(np.eye(3), np.zeros(3))
    corners = hull_corners(points.astype(np.float64))
    centred = corners - corners.mean(axis=0)
    axes = np.linalg.svd(centred.T @ centred)[2]
    return Box(axes, np.ptp(centred @ axes.T, axis=0))
