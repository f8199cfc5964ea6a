import numpy as np
import open3d
import pytest
from scipy.spatial import ConvexHull, Delaunay
from scipy.spatial.transform import Rotation

from pipeline.geometry.box import hull_corners, oriented_box


def cloud(seed):
    points = np.random.default_rng(seed).normal(size=(500, 3)) * (2, 0.7, 0.2)
    return Rotation.random(random_state=seed).apply(points) + np.array([1, -2, 4])


@pytest.mark.parametrize("seed", range(5))
def test_box_equals_open3d_box_of_the_hull(seed):
    points = cloud(seed)
    expected = open3d.geometry.OrientedBoundingBox.create_from_points(
        open3d.utility.Vector3dVector(points)
    )
    box = oriented_box(points)
    assert box.sides == pytest.approx(expected.extent, rel=1e-6)
    assert box.volume == pytest.approx(expected.volume(), rel=1e-6)
    assert np.abs(box.axes @ expected.R) == pytest.approx(np.eye(3), abs=1e-6)


def test_a_turned_cuboid_is_its_own_box_whatever_lies_inside():
    corners = np.indices((2, 2, 2)).reshape(3, -1).T
    inside = np.random.default_rng(0).uniform(0.1, 0.4, (300, 3))
    points = Rotation.random(random_state=1).apply(np.vstack([corners, inside]) * (3, 2, 0.5))
    assert oriented_box(points).sides == pytest.approx([3, 2, 0.5])


def test_corners_enclose_every_point_by_scipy_triangulation():
    points = cloud(0)
    corners = hull_corners(points)
    assert len(corners) < len(points) / 5
    assert (Delaunay(corners).find_simplex(points, tol=1e-9) >= 0).all()
    assert ConvexHull(corners).volume <= oriented_box(points).volume


@pytest.mark.parametrize(
    ("points", "sides"),
    [
        ([], [0, 0, 0]),
        ([[1, 2, 3]] * 9, [0, 0, 0]),
        ([[0, 0, 0], [3, 4, 0]], [5, 0, 0]),
        ([[x, y, 2] for x in range(5) for y in range(3)], [4, 2, 0]),
    ],
)
def test_points_that_enclose_nothing_have_no_volume(points, sides):
    assert oriented_box(np.reshape(points, (-1, 3))).sides == pytest.approx(sides, abs=1e-9)


def test_the_centre_is_the_middle_of_the_box_however_the_points_crowd():
    corners = np.array(np.meshgrid([1, 4], [0, 2], [5, 5.5])).reshape(3, -1).T
    crowd = np.random.default_rng(0).uniform(0, 0.1, (500, 3)) + corners[0]
    assert oriented_box(np.vstack([corners, crowd])).centre == pytest.approx([2.5, 1, 5.25])


def test_the_box_touches_its_points_on_all_six_sides():
    points = np.random.default_rng(0).exponential(size=(200, 3))
    box = oriented_box(points)
    along = (points - box.centre) @ box.axes.T
    assert along.max(axis=0) == pytest.approx(box.sides / 2)
    assert along.min(axis=0) == pytest.approx(-box.sides / 2)
