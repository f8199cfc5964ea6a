"""Depth as points in the camera's space: x to the right, y down, z forward, in metres."""

import numpy as np

from pipeline.frame import Intrinsics

# Two values are two surfaces, and a few more may be; only many in a row are a quantiser's steps.
_FEWEST_STEPS = 16


def back_project(depth: np.ndarray, intrinsics: Intrinsics) -> np.ndarray:
    """HxW metres to HxWx3 float32 points, all three coordinates NaN where depth is missing."""
    height, width = depth.shape
    points = np.empty((height, width, 3), np.float32)
    points[..., 0] = depth * ((np.arange(width) - intrinsics.cx) / intrinsics.fx)
    points[..., 1] = depth * ((np.arange(height) - intrinsics.cy) / intrinsics.fy)[:, None]
    points[..., 2] = depth
    return points


def depth_step(depth: np.ndarray) -> float:
    """The step, in metres, to which depth was rounded; 0 if it has too few values to tell.

    About 0.02 for a room stored in 8 bits, and a few millimetres for a Kinect, whose steps grow
    with distance: this is the lower quartile of the gaps between its distinct values.
    """
    levels = np.unique(depth[np.isfinite(depth)])
    return float(np.quantile(np.diff(levels), 0.25)) if len(levels) > _FEWEST_STEPS else 0.0
