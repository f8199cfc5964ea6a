import math

import numpy as np
import pytest

from pipeline.errors import InputError
from pipeline.outlines import MAX_POINTS, check_regions, rasterise

WIDTH, HEIGHT = 40, 30
TRIANGLE = [[1, 1], [9, 1], [1, 9]]


def region(points, tool="polygon"):
    return {"tool": tool, "points": points}


def pixels(*regions):
    return rasterise(check_regions(list(regions), WIDTH, HEIGHT, 4), WIDTH, HEIGHT)


def wound_around(points):
    """Independent of scan lines: the angles that the edges span, seen from each centre."""
    rows, columns = np.indices((HEIGHT, WIDTH)) + 0.5
    rays = (points @ [1, 1j])[:, None, None] - (columns + 1j * rows)
    return np.abs(np.angle(np.roll(rays, -1, axis=0) / rays).sum(axis=0)) > math.pi


@pytest.mark.parametrize("corners", [3, 4, 5, 9, 40, 1201])
def test_a_pixel_is_inside_when_the_outline_winds_around_its_centre(corners):
    random = np.random.default_rng(corners)
    for _ in range(2 if corners > 100 else 30):
        points = random.uniform(0, (WIDTH, HEIGHT), (corners, 2))
        assert np.array_equal(pixels(region(points.tolist())), wound_around(points))


def test_the_whole_frame_fills_every_pixel():
    assert pixels(region([[0, 0], [WIDTH, 0], [WIDTH, HEIGHT], [0, HEIGHT]])).all()
    assert pixels(region([[WIDTH, HEIGHT], [0, 0]], "box")).all()


@pytest.mark.parametrize(
    ("left", "top", "right", "bottom"), [(2, 3, 7, 5), (2.5, 3.5, 7.5, 5.5), (1.6, 2.6, 6.6, 4.6)]
)
def test_a_box_and_its_polygon_cover_the_same_pixels(left, top, right, bottom):
    expected = np.zeros((HEIGHT, WIDTH), bool)
    expected[3:5, 2:7] = True
    corners = [[left, top], [right, top], [right, bottom], [left, bottom]]
    for drawn in (region(corners), region(corners[::2], "box"), region(corners[1::2], "box")):
        assert np.array_equal(pixels(drawn), expected)


def test_neighbours_share_no_pixel_and_leave_no_gap():
    upper, lower = region([[0, 0], [9, 0], [9, 9]]), region([[0, 0], [0, 9], [9, 9]])
    assert pixels(upper).sum() + pixels(lower).sum() == pixels(upper, lower).sum() == 81


def test_direction_overlap_and_going_round_twice_change_nothing():
    once = pixels(region(TRIANGLE))
    assert once.sum() == 28
    assert np.array_equal(pixels(region(TRIANGLE[::-1])), once)
    assert np.array_equal(pixels(region(TRIANGLE), region(TRIANGLE[::-1])), once)
    assert np.array_equal(pixels(region(TRIANGLE * 2, "freehand")), once)


@pytest.mark.parametrize(
    "points", [[[3, 3]] * 3, [[0, 0], [5, 5], [9, 9]], [[0, HEIGHT], [9, HEIGHT], [WIDTH, HEIGHT]]]
)
def test_an_outline_without_area_marks_nothing(points):
    assert not pixels(region(points)).any()


def test_no_region_is_an_answer():
    assert np.array_equal(pixels(), np.zeros((HEIGHT, WIDTH), bool))


def test_only_the_tool_and_points_are_kept():
    assert check_regions([region(TRIANGLE) | {"note": "x"}], 9, 9, 1) == [region(TRIANGLE)]


@pytest.mark.parametrize(
    ("regions", "cause"),
    [
        (None, "must be a list"),
        ([region(TRIANGLE)] * 5, "5 regions, and the limit is 4"),
        ([region(TRIANGLE), "box"], "region 2: the tool"),
        ([region(TRIANGLE, "brush")], "the tool"),
        ([region(TRIANGLE, ["box"])], "the tool"),
        ([{"tool": "box"}], "points must be a list"),
        ([region(TRIANGLE, "box")], "exactly 2"),
        ([region(TRIANGLE[:2])], "3 to 5,000 points, not 2"),
        ([region([[1, 1]] * (MAX_POINTS + 1), "freehand")], "not 5,001"),
        *[
            ([region([*TRIANGLE, point])], "point 4 must be two numbers")
            for point in ([1], [1, 2, 3], ["1", 2], [True, 2], [None, 2], "12")
        ],
        *[
            ([region([*TRIANGLE, [1, y]])], "point 4 is not within the 40x30 picture")
            for y in (-0.01, HEIGHT + 0.01, math.nan, math.inf, 10**400)
        ],
    ],
)
def test_bad_regions_are_refused_with_the_cause(regions, cause):
    with pytest.raises(InputError, match=cause):
        check_regions(regions, WIDTH, HEIGHT, 4)
