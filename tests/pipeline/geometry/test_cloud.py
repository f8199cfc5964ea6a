import numpy as np
import pytest

from pipeline.frame import Intrinsics
from pipeline.geometry.cloud import back_project, depth_step


def test_x_comes_from_the_column_and_y_from_the_row():
    depth = np.full((3, 5), 2, np.float32)
    depth[0, 0] = np.nan
    points = back_project(depth, Intrinsics(fx=100, fy=50, cx=1, cy=0.5))
    assert points[2, 4] == pytest.approx([(4 - 1) * 2 / 100, (2 - 0.5) * 2 / 50, 2])
    assert np.isnan(points[0, 0]).all()


def test_the_step_is_found_despite_gaps_and_holes():
    depth = np.concatenate([1 + 0.02 * np.arange(30), 4 + 0.02 * np.arange(30), [np.nan]])
    assert depth_step(depth) == pytest.approx(0.02)


def test_a_few_flat_surfaces_are_not_steps():
    assert depth_step(np.array([[1.0, 2.0, 3.0]])) == 0
