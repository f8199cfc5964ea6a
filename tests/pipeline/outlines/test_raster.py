import math
import tracemalloc

import numpy as np
import pytest

from pipeline.outlines import MAX_POINTS, check_regions, rasterise

WIDTH, HEIGHT = 40, 30
TRIANGLE = [[1, 1], [9, 1], [1, 9]]
FRAME = [[0, 0], [WIDTH, 0], [WIDTH, HEIGHT], [0, HEIGHT]]


def region(points, tool="polygon", **more):
    return {"tool": tool, "points": points, **more}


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
    for tool in ("polygon", "freehand", "select"):
        assert pixels(region(FRAME, tool)).all()
    assert pixels(region([[20, 15]], "brush", radius=WIDTH)).all()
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


def within_reach(points, radius):
    """Each centre's distance to each edge, in whole quarter pixels, so that ties are exact."""
    points, radius = np.rint(np.multiply(points, 4)).astype(int), round(radius * 4)
    centres = np.dstack(np.indices((HEIGHT, WIDTH))[::-1]) * 4 + 2
    reached = np.zeros((HEIGHT, WIDTH), bool)
    for start, end in zip(points, [*points[1:], points[-1]], strict=True):
        ray, edge = centres - start, end - start
        across = ray[..., 0] * edge[1] - ray[..., 1] * edge[0]
        is_beside = (ray @ edge > 0) & (ray @ edge < edge @ edge)
        reached |= is_beside & (across**2 <= radius**2 * (edge @ edge))
        reached |= (ray**2).sum(axis=2) <= radius**2
    return reached


def in_ellipse(corners):
    """By the sum of the distances to the foci."""
    centre, (a, b) = corners.mean(axis=0) @ [1, 1j], np.abs(corners[1] - corners[0]) / 2
    focus = np.sqrt(complex(a**2 - b**2))
    rows, columns = np.indices((HEIGHT, WIDTH)) + 0.5
    rays = columns + 1j * rows - centre
    return np.abs(rays - focus) + np.abs(rays + focus) < 2 * max(a, b)


@pytest.mark.parametrize("count", [1, 2, 3, 12])
@pytest.mark.parametrize("grid", [0.25, 0.5, 10])
def test_a_brush_covers_the_centres_within_its_radius(count, grid):
    """The coarse grids give level, upright and empty edges, and many centres on the rim."""
    random = np.random.default_rng(count)
    for radius in [0.5, 0.75, 1, 1.5, 2.5, 5, 6.5, 25] * 10:
        points = np.rint(random.uniform(0, (WIDTH, HEIGHT), (count, 2)) / grid) * grid
        found = pixels(region(points.tolist(), "brush", radius=radius))
        assert np.array_equal(found, within_reach(points, radius))


def test_a_long_stroke_is_scanned_in_batches_without_a_gap():
    walk = np.random.default_rng(0).integers(-1, 2, (MAX_POINTS, 2)).cumsum(axis=0) / 4 + 15
    points = walk.clip(0, HEIGHT)
    expected = within_reach(points, 1.25)
    assert 0.05 < expected.mean() < 0.9
    assert np.array_equal(pixels(region(points.tolist(), "brush", radius=1.25)), expected)


@pytest.mark.parametrize("rise", [0, 1e-300, 1e-15, 1e-12])
def test_a_stroke_that_is_all_but_level_covers_what_a_level_one_does(rise):
    found = pixels(region([[30, 0], [5, rise]], "brush", radius=2.5))
    assert np.array_equal(found, within_reach([[30, 0], [5, 0]], 2.5))


def test_an_ellipse_is_inscribed_in_its_corners():
    for corners in np.random.default_rng(0).uniform(0, (WIDTH, HEIGHT), (200, 2, 2)):
        assert np.array_equal(pixels(region(corners.tolist(), "ellipse")), in_ellipse(corners))


@pytest.mark.parametrize("tool", ["box", "ellipse"])
@pytest.mark.parametrize("corner", [[2.5, 2.5], [9, 2.5], [2.5, 9]])
def test_corners_in_line_mark_nothing(tool, corner):
    assert not pixels(region([[2.5, 2.5], corner], tool)).any()


def test_a_hole_survives_until_another_region_covers_it():
    ring = region(FRAME, edits=[region([[10, 10], [20, 20]], "box", erase=True)])
    expected = np.ones((HEIGHT, WIDTH), bool)
    expected[10:20, 10:20] = False
    assert np.array_equal(pixels(ring), expected)
    patch = region([[5, 5], [15, 25]], "box")
    expected[:, :15] = True
    assert np.array_equal(pixels(ring, patch), expected)
    assert np.array_equal(pixels(patch, ring), expected)


def test_edits_of_every_tool_apply_in_order():
    random = np.random.default_rng(3)
    for _ in range(20):
        expected, edits = np.ones((HEIGHT, WIDTH), bool), []
        for tool in random.permutation(["polygon", "ellipse", "brush"] * 3).tolist():
            points = random.uniform(0, (WIDTH, HEIGHT), (2 if tool == "ellipse" else 4, 2))
            if tool == "brush":
                points = points.round()
                covered = within_reach(points, 2)
            else:
                covered = in_ellipse(points) if tool == "ellipse" else wound_around(points)
            edits.append(region(points.tolist(), tool, radius=2, erase=random.random() < 0.6))
            expected[covered] = not edits[-1]["erase"]
        assert np.array_equal(pixels(region(FRAME, edits=edits)), expected)


@pytest.mark.parametrize("tool", ["freehand", "brush"])
def test_a_scribble_over_a_large_picture_takes_little_memory(tool):
    """All its crossings at once would take 57 MB for each array of them."""
    points = [[1920 * number / MAX_POINTS, 1440 * (number % 2)] for number in range(MAX_POINTS)]
    tracemalloc.start()
    mask = rasterise([region(points, tool, radius=1)], 1920, 1440)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # At height y, teeth and gaps swap at the closing diagonal: 2 y (1 - y) is a third on average.
    assert mask.mean() == pytest.approx(1 if tool == "brush" else 1 / 3, abs=0.01)
    assert peak < 100e6
