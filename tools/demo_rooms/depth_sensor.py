"""Depth as a structured-light camera such as the first Kinect measures it."""

import numpy as np
from scipy.ndimage import gaussian_filter

from tools.demo_rooms.room import CAMERA, Room
from tools.demo_rooms.shapes import dot, unit_length
from tools.demo_rooms.tracer import Tracer

BASELINE_M = 0.075
DISPARITY_STEP_PX = 1 / 8
DISPARITY_NOISE_PX = 0.04
EDGE_JITTER_PX = 0.45
GRAZING_COSINE = 0.13


def measure_depth(room: Room, tracer: Tracer, rng: np.random.Generator) -> np.ndarray:
    """HxW uint16 millimetres, 0 where the projected pattern does not come back.

    Noise and steps are even in disparity, so in depth they grow with the square of the distance.
    """
    eye, right, lines = np.array(room.eye), room.axes()[0], room.sight_lines()

    def speckle() -> np.ndarray:
        field = gaussian_filter(rng.standard_normal(lines.shape[:2]), 1.6)
        return field / field.std()

    lines = lines + right * (speckle() * EDGE_JITTER_PX / CAMERA.fx)[..., None]
    seen = tracer.surface(eye, lines)
    disparity = CAMERA.fx * BASELINE_M / seen.distance + DISPARITY_NOISE_PX * speckle()
    disparity = np.rint(disparity / DISPARITY_STEP_PX) * DISPARITY_STEP_PX

    is_shadowed = tracer.probe(seen.points, eye + BASELINE_M * right - seen.points)[1] < 1
    facing = -dot(unit_length(lines), seen.normals)[..., 0]
    is_missing = is_shadowed | tracer.is_glass[seen.part]
    is_missing |= facing < GRAZING_COSINE * (1 + 0.25 * speckle())
    millimetres = np.rint(1000 * CAMERA.fx * BASELINE_M / disparity)
    return np.where(is_missing, 0, millimetres).astype(np.uint16)
