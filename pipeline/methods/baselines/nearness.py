"""Nearness: a baseline that marks whatever is closest to the camera."""

import numpy as np

from pipeline.frame import Frame


def compute(frame: Frame) -> np.ndarray:
    """Inverse depth, stretched from the farthest point (0) to the nearest (1).

    Missing pixels are 0, and so is a scene of one depth.
    """
    inverse = 1 / frame.require_depth().astype(np.float64)
    low, high = np.nanmin(inverse), np.nanmax(inverse)
    return np.nan_to_num((inverse - low) / ((high - low) or 1))
