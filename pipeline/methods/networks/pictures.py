"""From a frame to what the networks are fed, and from their output to the scene's size."""

import cv2
import numpy as np
from PIL import Image

from pipeline.frame import Frame
from pipeline.geometry.holes import filled_from_nearest
from pipeline.methods.classic.images import stretch

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
_IMAGENET_SD = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]


def depth_picture(frame: Frame, near_shown_as: str) -> np.ndarray:
    """HxW uint8, linear in depth from the scene's nearest point to its farthest.

    A hole takes the depth of the closest measured pixel. A scene of one depth is all far.
    """
    depth = frame.require_depth()
    depth = filled_from_nearest(depth, np.isfinite(depth))
    nearness = np.rint(255 * stretch(-depth.astype(np.float64))).astype(np.uint8)
    return nearness if near_shown_as == "bright" else 255 - nearness


def planes(picture: np.ndarray) -> np.ndarray:
    """An 8-bit picture, HxWx3 or grey, as 3xHxW float32 in [0, 1]."""
    channels = np.moveaxis(np.atleast_3d(picture), 2, 0)
    return np.broadcast_to(channels, (3, *picture.shape[:2])) / np.float32(255)


def pillow_planes(picture: np.ndarray, side: int) -> np.ndarray:
    """`planes` of the picture squeezed to a square. Pillow antialiases, as OpenCV does not."""
    square = Image.fromarray(picture).resize((side, side), Image.Resampling.BILINEAR)
    return planes(np.asarray(square))


def standardised(unit_planes: np.ndarray) -> np.ndarray:
    return (unit_planes - _IMAGENET_MEAN) / _IMAGENET_SD


def at_scene_size(saliency: np.ndarray, frame: Frame) -> np.ndarray:
    """Resizes a network's output to the scene's size, bilinearly, with outer edges aligned."""
    return cv2.resize(saliency, frame.shape[::-1], interpolation=cv2.INTER_LINEAR)
