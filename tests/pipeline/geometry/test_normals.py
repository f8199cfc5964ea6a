import numpy as np
import pytest

from pipeline.frame import Intrinsics
from pipeline.geometry.cloud import back_project, depth_step
from pipeline.geometry.normals import estimate_normals
from tests.pipeline import pcl_outputs
from tests.pipeline.box_rooms import plane_depth

SHAPE = (120, 160)
CAMERA = Intrinsics.assumed(160, 120)
SLOPE = np.array([0.36, -0.48, -0.8])


def degrees_between(a, b):
    cosines = (a * b).sum(axis=-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)
    return np.degrees(np.arccos(cosines.clip(-1, 1)))


def test_a_plane_has_its_own_normal_facing_the_camera_and_no_curvature():
    points = back_project(plane_depth(SHAPE, SLOPE, -1.5), CAMERA)
    normals, curvature = estimate_normals(points, CAMERA, 0.1)
    assert degrees_between(normals, SLOPE).max() < 0.1
    assert np.linalg.norm(normals, axis=2) == pytest.approx(1, abs=1e-5)
    assert curvature.max() < 1e-5


def test_a_rough_patch_agrees_with_numpys_eigenvectors():
    # The radius covers 4 pixels, so every point within it is used.
    depth = np.random.default_rng(0).normal(2, 0.01, SHAPE)
    points, radius = back_project(depth, CAMERA), 4.05 * 2 / CAMERA.fx
    normals, curvature = estimate_normals(points, CAMERA, radius)
    near = points[np.linalg.norm(points - points[60, 80], axis=2) <= radius]
    values, vectors = np.linalg.eigh(np.cov(near.T))
    assert abs(normals[60, 80] @ vectors[:, 0]) == pytest.approx(1, abs=1e-5)
    assert curvature[60, 80] == pytest.approx(values[0] / values.sum(), abs=1e-5)


def test_a_gap_in_depth_does_not_bend_the_normals_beside_it():
    depth = np.full(SHAPE, 2.0)
    depth[:, 80:] = 3
    normals, _ = estimate_normals(back_project(depth, CAMERA), CAMERA)
    assert degrees_between(normals, np.array([0, 0, -1])).max() < 0.1


def test_rounded_depth_gives_the_slope_and_not_its_stairs():
    depth = np.round(plane_depth(SHAPE, SLOPE, -1.0) / 0.03) * 0.03
    points = back_project(depth, CAMERA)
    stairs, _ = estimate_normals(points, CAMERA)
    slope, _ = estimate_normals(points, CAMERA, step=depth_step(depth))
    assert np.nanmedian(degrees_between(stairs, SLOPE)) > 20
    assert np.median(degrees_between(slope, SLOPE)) < 5


def test_holes_lone_points_and_lines_have_no_normal():
    depth = np.full(SHAPE, np.nan)
    depth[10, 10] = depth[50] = 2
    normals, curvature = estimate_normals(back_project(depth, CAMERA), CAMERA)
    assert np.isnan(normals).all()
    assert np.isnan(curvature).all()


@pytest.mark.parametrize("name", pcl_outputs.NAMES)
def test_normals_agree_with_the_point_cloud_library(real_data, name):
    points, step = pcl_outputs.points_and_step(real_data, name)
    normals, _ = estimate_normals(points, pcl_outputs.CAMERA, 0.03, step)
    expected = pcl_outputs.stored(real_data, name, "normals.npy")
    errors = degrees_between(normals[::4, ::4], expected)[np.isfinite(expected[..., 0])]
    assert np.isnan(errors).mean() < 0.01
    assert np.median(np.nan_to_num(errors, nan=180)) <= 5
