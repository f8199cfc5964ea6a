"""A scene's depth divided into smooth surfaces."""

from dataclasses import dataclass

import numpy as np

from pipeline.frame import Frame
from pipeline.geometry.cloud import back_project, depth_step
from pipeline.geometry.holes import filled_from_nearest
from pipeline.geometry.normals import estimate_normals
from pipeline.parallel import cached_property
from pipeline.segmentation.growing import grow_regions
from pipeline.segmentation.regions import Regions

# The authors keep regions of over 100 points at 640x480.
_LEAST_SHARE = 100 / (640 * 480)
# Coarse depth turns a wall into stripes of normals, each of which would be a salient surface.
# So the radius widens to this many depth steps, though never to the size of furniture (metres).
_SMOOTHED_STEPS = 8
_WIDEST_RADIUS = 0.25


@dataclass(frozen=True, eq=False)
class Surfaces:
    """A scene's surfaces. `points` and `normals` are HxWx3, NaN where missing.

    `regions` covers every pixel: fragments and holes take the label of the nearest surface in the
    picture. `grown` (HxW bool) marks the pixels that region growing itself reached, and only those
    describe a surface's shape. Where no surface is found, the whole scene is one.
    """

    points: np.ndarray
    normals: np.ndarray
    regions: Regions
    grown: np.ndarray

    @classmethod
    def of(cls, frame: Frame, radius: float, angle: float) -> "Surfaces":
        depth = frame.require_depth()
        step = depth_step(depth)
        radius = max(radius, min(_SMOOTHED_STEPS * step, _WIDEST_RADIUS))
        points = back_project(depth, frame.intrinsics)
        normals, curvature = estimate_normals(points, frame.intrinsics, radius, step)
        labels = grow_regions(points, normals, curvature, frame.intrinsics, angle, step) + 1
        kept = np.bincount(labels.ravel()) > _LEAST_SHARE * labels.size
        kept[0] = False
        if not kept.any():
            return cls(points, normals, Regions(np.zeros_like(labels)), np.isfinite(depth))
        grown = kept[labels]
        labels = filled_from_nearest(labels, grown)
        return cls(points, normals, Regions((np.cumsum(kept) - 1)[labels]), grown)

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many points each surface has."""
        return np.bincount(self.regions.labels[self.grown])

    @property
    def starts(self) -> np.ndarray:
        """Where each surface begins among the rows of `gather`."""
        return np.cumsum(self.sizes) - self.sizes

    def gather(self, vectors: np.ndarray) -> np.ndarray:
        """HxWx3 to Nx3: the grown pixels' vectors, surface after surface."""
        return vectors.reshape(-1, 3).take(self._members, axis=0)

    @cached_property
    def grown_points(self) -> np.ndarray:
        return self.gather(self.points)

    @cached_property
    def centroids(self) -> np.ndarray:
        sums = np.add.reduceat(self.grown_points, self.starts, dtype=np.float64)
        return sums / self.sizes[:, None]

    @cached_property
    def boxes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each surface's least x, y and z, and its greatest."""
        points, starts = self.grown_points, self.starts
        return np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)

    @cached_property
    def _members(self) -> np.ndarray:
        pixels = np.flatnonzero(self.grown)
        # There are at most 1 / _LEAST_SHARE surfaces, and NumPy sorts 16 bits in linear time.
        labels = self.regions.labels.ravel()[pixels].astype(np.uint16)
        return pixels[np.argsort(labels, kind="stable")]
