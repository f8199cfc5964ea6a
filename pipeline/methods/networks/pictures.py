"""From a frame to what the networks are fed, and from their output to the scene's size."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from pipeline.errors import InputError
from pipeline.frame import Frame
from pipeline.geometry.holes import filled_from_nearest
from pipeline.methods.classic.images import stretch

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
_IMAGENET_SD = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]


class Sample(NamedTuple):
    """A training scene as 8-bit squares. `truth` is grey where its mask was resampled."""

    rgb: np.ndarray
    depth: np.ndarray
    truth: np.ndarray


def sample_of(frame: Frame, truth: np.ndarray, rgb: np.ndarray, depth: np.ndarray) -> Sample:
    """Adds the scene's HxW bool mask to its two squares."""
    if truth.shape != frame.shape:
        raise InputError("the ground truth must be the size of its scene")
    return Sample(rgb, depth, _square(np.where(truth, 255, 0).astype(np.uint8), len(rgb)))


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


def pillow_squares(frame: Frame, near_shown_as: str, side: int) -> tuple[np.ndarray, np.ndarray]:
    """The picture and the depth picture, squeezed. Pillow antialiases, as OpenCV does not."""
    return _square(frame.rgb, side), _square(depth_picture(frame, near_shown_as), side)


def _square(picture: np.ndarray, side: int) -> np.ndarray:
    return np.asarray(Image.fromarray(picture).resize((side, side), Image.Resampling.BILINEAR))


def standardised(unit_planes: np.ndarray) -> np.ndarray:
    return (unit_planes - _IMAGENET_MEAN) / _IMAGENET_SD


def at_scene_size(saliency: np.ndarray, frame: Frame) -> np.ndarray:
    """Resizes a network's output to the scene's size, bilinearly, with outer edges aligned."""
    return cv2.resize(saliency, frame.shape[::-1], interpolation=cv2.INTER_LINEAR)
