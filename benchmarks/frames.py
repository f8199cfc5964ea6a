"""The real frames that methods are timed on, and cases that several families share."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage.segmentation import slic

from benchmarks.timing import Case
from pipeline.frame import Frame, Intrinsics
from pipeline.methods.registry import method_named
from tools.nyu import nyu_scenes

UW_FRAMES = ("desk_1_1", "meeting_small_1_1")
_ENLARGEMENT = 3
# Nine times the pixels no longer fit the processor's cache, which costs a little on top.
_CACHE_ALLOWANCE = 1.5


def uw_frame(data: Path, name: str) -> Frame:
    """A raw Kinect frame, with holes, from the University of Washington's RGB-D Scenes."""
    folder = data / "sensors" / "uw-scenes"
    rgb = np.array(Image.open(folder / "rgb" / f"{name}.png").convert("RGB"))
    millimetres = np.array(Image.open(folder / "depth" / f"{name}.png"), np.float32)
    depth = np.where(millimetres > 0, millimetres / 1000, np.nan)
    return Frame(rgb, depth, Intrinsics(570.3, 570.3, 320, 240))


def nyu_frame(data: Path) -> Frame:
    """A 640x480 office with filled, stepped depth."""
    return nyu_scenes(data / "nyu-masks", "depth")[0].frame()


def enlarged(frame: Frame) -> Frame:
    """The same view at three times the width and height."""
    resize = partial(cv2.resize, dsize=None, fx=_ENLARGEMENT, fy=_ENLARGEMENT)
    camera, shift = frame.intrinsics, (_ENLARGEMENT - 1) / 2
    return Frame(
        resize(frame.rgb, interpolation=cv2.INTER_CUBIC),
        resize(frame.require_depth(), interpolation=cv2.INTER_NEAREST),
        Intrinsics(
            camera.fx * _ENLARGEMENT,
            camera.fy * _ENLARGEMENT,
            camera.cx * _ENLARGEMENT + shift,
            camera.cy * _ENLARGEMENT + shift,
        ),
    )


def against_slic(method: str, frame: Frame, at_most: float) -> Case:
    ours, peer = partial(method_named(method).predict, frame), partial(slic, frame.rgb, 400)
    return Case(method, ours, "scikit-image slic, 400", peer, at_most)


def growth(method: str, frame: Frame, at_most: float = _ENLARGEMENT**2 * _CACHE_ALLOWANCE) -> Case:
    """Whether a method's time grows in step with pixels."""
    predict = method_named(method).predict
    return Case(
        f"{method} at 1920x1440",
        partial(predict, enlarged(frame)),
        "itself at 640x480",
        partial(predict, frame),
        at_most,
        repeats=3,
    )
