import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from pipeline.frame import Intrinsics
from pipeline.geometry.cloud import back_project
from pipeline.geometry.normals import estimate_normals
from pipeline.segmentation.growing import NO_REGION, grow_regions
from tests.pipeline import pcl_outputs
from tests.pipeline.box_rooms import plane_depth

SHAPE = (90, 120)
CAMERA = Intrinsics.assumed(120, 90)


def regions_of(depth, angle=30):
    points = back_project(depth, CAMERA)
    return grow_regions(points, *estimate_normals(points, CAMERA), CAMERA, angle)


def test_a_crease_splits_two_planes_only_if_it_exceeds_the_angle():
    left, right = plane_depth(SHAPE, (0, 0, 1), 2), plane_depth(SHAPE, (1, 0, 1), 2)
    depth = np.minimum(left, right)  # They meet at 45 degrees.
    assert adjusted_rand_score((left < right).ravel(), regions_of(depth).ravel()) > 0.9
    assert (regions_of(depth, angle=50) == 0).all()


def test_parallel_planes_across_a_gap_are_two_regions_and_a_hole_is_none():
    depth = np.full(SHAPE, 2.0)
    depth[:, 60:] = 3
    depth[10:20, 10:20] = np.nan
    labels = regions_of(depth)
    assert adjusted_rand_score(np.nan_to_num(depth).astype(int).ravel(), labels.ravel()) == 1
    assert (labels[10:20, 10:20] == NO_REGION).all()


def test_a_smooth_bend_is_cut_because_normals_are_compared_with_the_first():
    across = np.linspace(-0.9, 0.9, SHAPE[1])
    labels = regions_of(np.tile(2 - np.sqrt(1 - across**2), (SHAPE[0], 1)), angle=15)
    assert len({labels[45, 25], labels[45, 60], labels[45, 95]}) == 3


@pytest.mark.parametrize("name", pcl_outputs.NAMES)
def test_regions_agree_with_the_point_cloud_library(real_data, name):
    points, step = pcl_outputs.points_and_step(real_data, name)
    normals, curvature = estimate_normals(points, pcl_outputs.CAMERA, 0.03, step)
    labels = grow_regions(points, normals, curvature, pcl_outputs.CAMERA, 30, step)
    expected = pcl_outputs.stored(real_data, name, "labels.png")
    assert adjusted_rand_score(expected[expected > 0], labels[expected > 0]) >= 0.7
