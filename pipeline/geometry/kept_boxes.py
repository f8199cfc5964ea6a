"""Boxes around what a map keeps, for methods that have none of their own."""

import cv2
import numpy as np

from pipeline.frame import Frame
from pipeline.geometry.box import NamedBox, box_without_outliers
from pipeline.geometry.cloud import back_project

# Neighbouring pixels whose depths differ by more than this share belong to different objects.
_STEP = 0.05
_SMALLEST_SHARE = 0.002
_POINTS = 5_000


def kept_boxes(frame: Frame, kept: np.ndarray) -> list[NamedBox]:
    """Returns a box for each spatially connected piece of HxW bool `kept`, the largest first."""
    depth = frame.require_depth()
    joined = kept & np.isfinite(depth)
    joined[1:] &= ~(np.abs(np.diff(depth, axis=0)) > _STEP * depth[1:])
    joined[:, 1:] &= ~(np.abs(np.diff(depth, axis=1)) > _STEP * depth[:, 1:])
    _, labels = cv2.connectedComponents(joined.astype(np.uint8), connectivity=4)
    areas = np.bincount(labels.ravel())
    areas[0] = 0
    large = np.flatnonzero(areas >= _SMALLEST_SHARE * kept.size)
    points = back_project(depth, frame.intrinsics)
    boxes = []
    for label in sorted(large, key=lambda label: -areas[label]):
        own = np.random.default_rng(0).permutation(points[labels == label])[:_POINTS]
        boxes.append(NamedBox("region", box_without_outliers(own.astype(np.float64))))
    return boxes
