"""A scene on a working grid of fixed area, so that nothing later depends on the picture's size."""

from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.backbones.dinov2 import patch_grid, resized
from pipeline.frame import Frame
from pipeline.geometry.cloud import back_project, depth_step
from pipeline.geometry.holes import filled_from_nearest
from pipeline.geometry.normals import estimate_normals

# 392x294 pixels for a 4:3 picture.
PATCHES = 588
# Along each side of a patch.
CELLS = 7
_NORMAL_RADIUS_M = 0.06


@dataclass(frozen=True, eq=False)
class View:
    """Three float32 pictures of 7x7 cells a patch, without holes.

    `lab` is CIELAB colour, `points` are metres in the camera's space, and `normals` are unit
    vectors, or zero where no plane fits. `measured` is False where depth had to be filled in.
    """

    lab: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    measured: np.ndarray

    @classmethod
    def of(cls, frame: Frame) -> "View":
        shape = _working_shape(frame)
        depth = _depth_at(frame.require_depth(), shape)
        measured = np.isfinite(depth)
        camera = frame.intrinsics.resized(frame.shape, shape)
        points = back_project(filled_from_nearest(depth, measured), camera)
        normals, _ = estimate_normals(points, camera, _NORMAL_RADIUS_M, depth_step(depth))
        return cls(lab_at(frame.rgb, shape), points, np.nan_to_num(normals), measured)

    @classmethod
    def without_depth(cls, frame: Frame) -> "View":
        """The picture as a flat surface, of which nothing was measured."""
        shape = _working_shape(frame)
        camera = frame.intrinsics.resized(frame.shape, shape)
        points = back_project(np.ones(shape, np.float32), camera)
        return cls(lab_at(frame.rgb, shape), points, np.zeros_like(points), np.zeros(shape, bool))

    @property
    def shape(self) -> tuple[int, int]:
        return self.lab.shape[0], self.lab.shape[1]

    @property
    def grid(self) -> tuple[int, int]:
        """Rows and columns of patches."""
        return self.shape[0] // CELLS, self.shape[1] // CELLS


def _working_shape(frame: Frame) -> tuple[int, int]:
    rows, columns = patch_grid(frame.shape, PATCHES)
    return rows * CELLS, columns * CELLS


def lab_at(rgb: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The CIELAB colour of each cell, for that many rows and columns of cells."""
    return cv2.cvtColor(resized(rgb, shape).astype(np.float32) / 255, cv2.COLOR_RGB2Lab)


def _depth_at(depth: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Picks a pixel for each cell, since a mean across an edge would float in mid-air.

    The mean stands in only where that pixel is missing, so that sparse depth is not lost.
    """
    picked = cv2.resize(depth, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    valid = np.isfinite(depth)
    if valid.all():
        return picked
    total, share = (
        cv2.resize(part.astype(np.float32), shape[::-1], interpolation=cv2.INTER_AREA)
        for part in (np.where(valid, depth, 0), valid)
    )
    means = np.divide(total, share, out=np.full_like(total, np.nan), where=share > 0)
    return np.where(np.isfinite(picked), picked, means)
