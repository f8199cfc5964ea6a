"""Luminance contrast (Zhai and Shah, 2006)."""

import cv2
import numpy as np

from pipeline.frame import Frame
from pipeline.methods.classic.images import stretch, unit_rgb


def compute(frame: Frame) -> np.ndarray:
    """Each pixel's summed grey-level distance from all others; 0 for one flat grey."""
    grey = np.rint(255 * cv2.cvtColor(unit_rgb(frame.rgb), cv2.COLOR_RGB2GRAY)).astype(np.uint8)
    levels = np.arange(256)
    contrast = np.abs(levels[:, None] - levels) @ np.bincount(grey.ravel(), minlength=256)
    return stretch(contrast.astype(np.float64)[grey])
