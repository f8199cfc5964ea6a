"""The paper's first stage: colour, 3D position and direction for every pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.errors import InputError
from pipeline.frame import Frame, Intrinsics
from pipeline.geometry.cloud import back_project, depth_step
from pipeline.geometry.normals import estimate_normals

# Texture and the classifier depend on scale, so larger scenes are reduced to a Kinect's size.
LONGEST_SIDE = 640
NORMAL_RADIUS_M = 0.08
# Normals are smooth over several centimetres, so a coarser grid loses little.
_NORMAL_GRID_SIDE = 320
_NOISE_PER_METRE = 0.005


@dataclass(frozen=True, eq=False)
class Features:
    """Each pixel's features, at the working size.

    Where depth is not `measured`, the nearest measured pixel's depth stands in.
    """

    rgb: np.ndarray  # HxWx3 uint8
    lab: np.ndarray  # HxWx3 float32, L from 0 to 100
    points: np.ndarray  # HxWx3 float32 metres
    normals: np.ndarray  # HxWx3 float32, unit
    measured: np.ndarray  # HxW bool
    focal: float  # pixels
    depth_step: float  # metres

    def noise(self, depth: np.ndarray) -> np.ndarray:
        """The standard deviation, in metres, to expect of points at each `depth`."""
        return np.hypot(_NOISE_PER_METRE * depth, self.depth_step / 2)


def extract_features(frame: Frame) -> Features:
    shape = _within(frame.shape, LONGEST_SIDE)
    depth, camera = _resampled(frame.require_depth(), frame.intrinsics, shape)
    measured = np.isfinite(depth) & (depth > 0)
    if not measured.any():
        raise InputError("this method needs depth, and the scene has next to none")
    rgb = cv2.resize(frame.rgb, shape[::-1], interpolation=cv2.INTER_AREA)

    coarse, coarse_camera = _resampled(depth, camera, _within(shape, _NORMAL_GRID_SIDE))
    step = depth_step(coarse)
    normals, _ = estimate_normals(
        back_project(coarse, coarse_camera), coarse_camera, NORMAL_RADIUS_M, step
    )
    known = np.isfinite(normals[..., 0])
    normals = _filled(normals, known) if known.any() else np.full_like(normals, (0, 0, -1))
    return Features(
        rgb=rgb,
        lab=cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab),
        points=back_project(_filled(depth, measured), camera),
        normals=resize_nearest(normals, shape),
        measured=measured,
        focal=(camera.fx + camera.fy) / 2,
        depth_step=step,
    )


def resize_nearest(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Resizes labels, masks, depth or normals, which must not be blended."""
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for old, new in zip(picture.shape[:2], shape[:2], strict=True)
    )
    return picture.take(rows, axis=0).take(columns, axis=1)


def _within(shape: tuple[int, int], longest: int) -> tuple[int, int]:
    scale = min(longest / max(shape), 1)
    return max(round(shape[0] * scale), 1), max(round(shape[1] * scale), 1)


def _resampled(
    depth: np.ndarray, camera: Intrinsics, shape: tuple[int, int]
) -> tuple[np.ndarray, Intrinsics]:
    return resize_nearest(depth, shape), camera.resized(depth.shape, shape)


def _filled(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    if known.all():
        return values
    _, nearest = cv2.distanceTransformWithLabels(
        (~known).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return values[known][nearest - 1]
