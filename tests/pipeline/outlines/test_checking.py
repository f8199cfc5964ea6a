import json
import math

import pytest

from pipeline.errors import InputError
from pipeline.outlines import MAX_POINTS, check_regions

WIDTH, HEIGHT = 40, 30
TRIANGLE = [[1, 1], [9, 1], [1, 9]]
HOLE = {"tool": "polygon", "points": TRIANGLE, "erase": True}


def region(points, tool="polygon", **more):
    return {"tool": tool, "points": points, **more}


def test_brushes_keep_their_radius_and_edits_whether_they_erase():
    dab = region([[1, 2]], "brush", radius=40, erase=False, note="x")
    cleaned = check_regions([dab | {"edits": [dab, HOLE | {"radius": 1}]}], WIDTH, HEIGHT, 1)
    dab = region([[1.0, 2.0]], "brush", radius=40.0)
    hole = region([[1.0, 1.0], [9.0, 1.0], [1.0, 9.0]], erase=True)
    assert json.dumps(cleaned) == json.dumps([dab | {"edits": [dab | {"erase": False}, hole]}])


def test_an_answer_may_reach_each_limit_but_not_pass_it():
    longest = region([[1, 1]] * MAX_POINTS, "brush", radius=0.5)
    edits = [region([[1, 1]] * 200, erase=True)] * 200
    full = [longest, longest | {"edits": edits}]
    assert check_regions(full, WIDTH, HEIGHT, 4) == full
    with pytest.raises(InputError, match="more than 50,000 points in all"):
        check_regions([*full, region([[1, 1]], "brush", radius=1)], WIDTH, HEIGHT, 4)


def test_many_regions_share_a_limit_on_edits():
    full = [region(TRIANGLE, edits=[HOLE] * 200)] * 10
    assert check_regions(full, WIDTH, HEIGHT, 100) == full
    with pytest.raises(InputError, match="more than 2,000 edits in all"):
        check_regions([*full, region(TRIANGLE, edits=[HOLE])], WIDTH, HEIGHT, 100)


def test_only_the_tool_and_points_are_kept():
    assert check_regions([region(TRIANGLE) | {"note": "x", "radius": 2, "edits": []}], 9, 9, 1) == [
        region(TRIANGLE)
    ]


@pytest.mark.parametrize(
    ("regions", "cause"),
    [
        (None, "must be a list"),
        ([region(TRIANGLE)] * 5, "5 regions, and the limit is 4"),
        ([region(TRIANGLE), "box"], "region 2: the tool"),
        ([region(TRIANGLE, "spray")], "the tool"),
        ([region(TRIANGLE, ["box"])], "the tool"),
        ([{"tool": "box"}], "points must be a list"),
        ([region(TRIANGLE, "box")], "exactly 2"),
        ([region(TRIANGLE[:2])], "3 to 5,000 points, not 2"),
        ([region([[1, 1]] * (MAX_POINTS + 1), "freehand")], "not 5,001"),
        ([region(TRIANGLE, "ellipse")], "ellipse needs exactly 2"),
        ([region(TRIANGLE[:2], "select")], "3 to 5,000 points, not 2"),
        ([region([], "brush", radius=2)], "1 to 5,000 points, not 0"),
        ([region([[1, 1]] * (MAX_POINTS + 1), "brush", radius=2)], "not 5,001"),
        ([region(TRIANGLE, "brush")], "a radius"),
        *[
            ([region(TRIANGLE, "brush", radius=radius)], "a radius of 0.5 to 40 pixels")
            for radius in (0.49, 40.01, "2", True, None, math.nan, 10**400)
        ],
        ([region(TRIANGLE, erase=True)], "only an edit can erase"),
        ([region(TRIANGLE, edits=HOLE)], "edits must be a list"),
        ([region(TRIANGLE, edits=[HOLE] * 201)], "201 edits, and the limit is 200"),
        ([region(TRIANGLE, edits=[HOLE, None])], "region 1: edit 2: the tool"),
        ([region(TRIANGLE, edits=[region(TRIANGLE)])], "true or false"),
        ([region(TRIANGLE, edits=[HOLE | {"erase": 1}])], "true or false"),
        ([region(TRIANGLE, edits=[HOLE | {"edits": [HOLE]}])], "edits of its own"),
        ([region(TRIANGLE, edits=[HOLE | {"points": [[41, 1]] * 3}])], "edit 1: point 1 is not"),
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
