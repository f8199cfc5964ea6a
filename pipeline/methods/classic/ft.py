"""Frequency-tuned saliency (Achanta et al., 2009)."""

import cv2
import numpy as np

from pipeline.frame import Frame
from pipeline.methods.classic.images import blur3, stretch, to_lab, unit_rgb


def compute(frame: Frame) -> np.ndarray:
    """Each blurred pixel's squared Lab distance from the mean colour; 0 for one flat colour."""
    lab = to_lab(blur3(unit_rgb(frame.rgb)))
    lab -= np.array(cv2.mean(lab)[:3], np.float32)
    return stretch(np.einsum("ijk,ijk->ij", lab, lab))
