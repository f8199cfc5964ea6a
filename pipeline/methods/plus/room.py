"""Which way is up, where the floor is, and what stands on what."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter

from pipeline.methods.plus.view import View
from pipeline.parallel import cached_property

_PLAN_CELL_M = 0.08
_MOST_PLAN_CELLS = 256
_LEVEL_COSINE = np.cos(np.radians(20))
# Lower level surfaces are the floor, or a rug.
_LOWEST_SUPPORT_M = 0.2
_BEARINGS = 64


@dataclass(frozen=True, eq=False)
class Room:
    """Where each point of a view lies in its room, in metres, as arrays of the view's size.

    `ground` holds each point's two horizontal coordinates, `rise` its height above the camera, and
    `upness` the upward part of its normal, from -1 to 1.
    """

    ground: np.ndarray
    rise: np.ndarray
    upness: np.ndarray

    @classmethod
    def of(cls, view: View) -> "Room":
        up = up_direction(view.normals[view.measured])
        right = np.cross((0, 0, 1), up)
        right /= np.linalg.norm(right)
        level_axes = np.array([right, np.cross(up, right)], np.float32)
        return cls(view.points @ level_axes.T, view.points @ up, view.normals @ up)

    @cached_property
    def height(self) -> np.ndarray:
        """Each point's height above the lowest things in view: the floor, if any of it shows."""
        return self.rise - np.quantile(self.rise, 0.01).astype(np.float32)

    @cached_property
    def is_support(self) -> np.ndarray:
        """Level surfaces above the floor: table tops, seats, beds, shelves."""
        return (self.upness > _LEVEL_COSINE) & (self.height > _LOWEST_SUPPORT_M)

    @cached_property
    def support_height(self) -> np.ndarray:
        """The height of the highest support straight above or below each point, or 0 if none."""
        return self._highest_in_column(np.where(self.is_support, self.height, 0))

    @cached_property
    def top_height(self) -> np.ndarray:
        """The height of the highest point above each point: low for furniture, high for a wall."""
        return self._highest_in_column(np.where(self.upness > -_LEVEL_COSINE, self.height, 0))

    @cached_property
    def standoff(self) -> np.ndarray:
        """How far a point stands in front of the farthest thing in its direction, often a wall."""
        reach = np.hypot(self.ground[..., 0], self.ground[..., 1])
        bearing = np.arctan2(self.ground[..., 0], self.ground[..., 1])
        sector = ((bearing - bearing.min()) / (np.ptp(bearing) + 1e-3) * _BEARINGS).astype(int)
        farthest = np.zeros(_BEARINGS + 1, reach.dtype)
        np.maximum.at(farthest, sector.ravel(), reach.ravel())
        return farthest[sector] - reach

    def _highest_in_column(self, heights: np.ndarray) -> np.ndarray:
        cells = self._plan_cells
        plan = np.zeros((_MOST_PLAN_CELLS, _MOST_PLAN_CELLS), heights.dtype)
        np.maximum.at(plan.reshape(-1), cells.ravel(), heights.ravel())
        return maximum_filter(plan, 3).ravel()[cells]

    @cached_property
    def _plan_cells(self) -> np.ndarray:
        """Each point's cell in a floor plan of 20x20 m; anything beyond falls on its rim."""
        middle = np.median(self.ground[::4, ::4], axis=(0, 1))
        steps = (self.ground - middle) / _PLAN_CELL_M + _MOST_PLAN_CELLS / 2
        cells = steps.clip(0, _MOST_PLAN_CELLS - 1).astype(int)
        return cells[..., 0] * _MOST_PLAN_CELLS + cells[..., 1]


def up_direction(normals: np.ndarray) -> np.ndarray:
    """The unit vector that the most of Nx3 `normals` lie along or across (Gupta et al., 2013).

    The search starts from the top of the picture, and stays there if the normals say nothing.
    """
    normals = normals[:: max(len(normals) // 4000, 1)]
    up = np.array([0, -1, 0], np.float32)
    for tolerance in np.radians([40, 40, 30, 20, 15, 15]):
        cosines = np.abs(normals @ up)
        level, upright = normals[cosines > np.cos(tolerance)], normals[cosines < np.sin(tolerance)]
        # One wall alone leaves the roll open: a weak pull to the last answer settles it.
        pull = (1 + len(normals) / 100) * np.outer(up, up)
        axis = np.linalg.eigh(upright.T @ upright - level.T @ level - pull)[1][:, 0]
        up = (axis if axis @ up > 0 else -axis).astype(np.float32)
    return up
