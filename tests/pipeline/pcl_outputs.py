"""The Point Cloud Library's stored results for two Kinect frames, and ours for the same."""

import numpy as np
from PIL import Image

from pipeline.frame import Intrinsics
from pipeline.geometry.cloud import back_project, depth_step

NAMES = ("desk_1_1", "meeting_small_1_1")
CAMERA = Intrinsics(570.3, 570.3, 320, 240)


def stored(real_data, name, part):
    path = real_data / "reference" / "pcl" / f"{name}_{part}"
    return np.load(path).astype(float) if path.suffix == ".npy" else np.array(Image.open(path))


def stored_depth(real_data, name):
    millimetres = stored(real_data, name, "depth.png").astype(np.float32)
    return np.where(millimetres > 0, millimetres / 1000, np.nan)


def points_and_step(real_data, name):
    depth = stored_depth(real_data, name)
    return back_project(depth, CAMERA), depth_step(depth)
