"""Histogram-based contrast (Cheng et al., 2011)."""

import numpy as np

from pipeline.frame import Frame
from pipeline.methods.classic.images import blur3, stretch
from pipeline.methods.classic.palette import Palette


def compute(frame: Frame) -> np.ndarray:
    """Each colour's mean Lab distance from all pixels; 0 for one flat colour."""
    palette = Palette.of(frame.rgb, "2011")
    contrast = palette.distances @ palette.counts / palette.counts.sum()
    saliency = palette.smooth(contrast, 0.25, np.ones(len(contrast)))
    return stretch(blur3(saliency.astype(np.float32)[palette.entries]))
