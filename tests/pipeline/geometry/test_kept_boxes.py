import numpy as np
import pytest

from pipeline.frame import Frame, Intrinsics
from pipeline.geometry.kept_boxes import kept_boxes

CAMERA = Intrinsics(100, 100, 0, 0)


def test_things_that_touch_in_the_picture_but_not_in_space_get_a_box_each():
    depth = np.full((100, 100), 2, np.float32)
    depth[:, 60:], depth[30, 30] = 4, np.nan
    kept = np.zeros(depth.shape, bool)
    kept[20:41, 10:71] = kept[90, 90] = True
    near, far = kept_boxes(Frame(np.zeros((100, 100, 3), np.uint8), depth, CAMERA), kept)
    # A pixel is 2 cm wide at 2 m. The far piece loses the column in which the step lies.
    assert near.box.centre == pytest.approx([34.5 * 0.02, 30 * 0.02, 2], abs=0.01)
    assert near.box.sides == pytest.approx([49 * 0.02, 20 * 0.02, 0], abs=0.02)
    assert far.box.centre == pytest.approx([65.5 * 0.04, 30 * 0.04, 4], abs=0.01)


def test_a_map_that_keeps_nothing_has_no_boxes():
    frame = Frame(np.zeros((9, 9, 3), np.uint8), np.ones((9, 9), np.float32), CAMERA)
    assert kept_boxes(frame, np.zeros((9, 9), bool)) == []
