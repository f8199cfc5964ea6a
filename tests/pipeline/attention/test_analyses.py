"""Scripted viewers whose bias is known, in rooms where a near object covers a known share."""

import numpy as np
import pytest

from pipeline.attention import analyses, as_points
from pipeline.attention.analyses import Look
from pipeline.attention.blurring import POSITIONS
from pipeline.attention.depth_levels import depths_under, level_edges

EDGES = level_edges(0.5, 5.5, 5)
ONSETS = np.arange(0, 6000, 250)


def room(position, side=30):
    """A wall that runs through levels 2 to 5, and a square of level 1 before it."""
    depth = np.repeat(np.linspace(1.6, 5.5, 90, dtype=np.float32)[:, None], 100, axis=1)
    left = {"left": 2, "centre": 50 - side // 2, "right": 98 - side}[position]
    depth[30 : 30 + side, left : left + side] = 0.5
    return depth


def experiment(weight, seed=0, viewers=8, side=lambda _: 30, count=lambda _: 24):
    """A near pixel is `weight(viewer, position, onset)` times as likely as a far one."""
    random, looks = np.random.default_rng(seed), []
    for number in range(15):
        position = POSITIONS[number % 3]
        depth = room(position, side(number))
        near, far = np.argwhere(depth == 0.5), np.argwhere(depth != 0.5)
        for viewer in range(viewers):
            rows = []
            for onset in ONSETS[: count(number)]:
                pull = weight(viewer, position, onset) * len(near)
                pool = near if random.random() < pull / (pull + len(far)) else far
                rows.append([*pool[random.integers(len(pool))][::-1], onset, 200])
            (depths,) = depths_under(depth, [as_points(rows)], EDGES, 1.5, 3)
            looks.append(Look(f"v{viewer}", f"s{number}", f"g{number}", depths, position=position))
    return looks


def covers(estimate, value):
    return estimate.low <= value <= estimate.high


def test_a_viewing_counted_by_hand():
    depth = room("left")
    depth[0, 0] = np.nan
    points = [
        [10, 40, 0, 1],
        [12, 40, 500, 1],
        [0, 0, 900, 1],
        [90, 89, 1000, 1],
        [20, 40, 1500, 1],
    ]
    (depths,) = depths_under(depth, [as_points(points)], EDGES, 1.5, 3)
    looks = [Look("v", "s", "g", depths, position="left")]
    levels = analyses.by_level(looks)
    assert [level.unique.value for level in levels] == [2, 0, 0, 0, 1]
    assert [level.repeated.value for level in levels] == [1, 0, 0, 0, 0]
    assert levels[0].unique_by_chance == pytest.approx(3 * 900 / 8999)
    assert (depths.without_depth, levels[0].unique.low) == (1, None)
    assert [period.shares[0].value for period in analyses.over_time(looks)] == [100, 50]
    found = analyses.effective(looks)
    assert found.foreground.value == pytest.approx(3e6 / 900)
    assert found.background.value == pytest.approx(1e6 / 8099)
    positions, lead = analyses.by_position(looks)
    assert (list(positions), positions["left"].share.value, lead.value) == (["left"], 75, None)


def test_a_pull_of_the_near_object_is_recovered():
    looks = experiment(lambda *_: 4)
    near, *far = analyses.by_level(looks)
    # The object covers a tenth, and so takes 4 / (4 + 9) of the points.
    assert covers(near.pull, 40 / 13)
    assert near.pull.low > 2
    assert all(covers(level.pull, 10 / 13) for level in far)
    share = analyses.effective(looks).share
    assert covers(share, 80)
    assert share.low > 70


def test_an_early_pull_shows_in_the_first_seconds_alone():
    periods = analyses.over_time(experiment(lambda _, __, onset: 9 if onset < 2000 else 1))
    assert [(period.start_s, period.end_s) for period in periods] == [(n, n + 1) for n in range(6)]
    near = [period.shares[0] for period in periods]
    assert all(covers(share, 50) and share.low > 30 for share in near[:2])
    assert all(covers(share, 10) and share.high < 30 for share in near[2:])


def test_a_pull_of_the_centre_is_recovered():
    looks = experiment(lambda _, position, __: 9 if position == "centre" else 1)
    positions, lead = analyses.by_position(looks)
    assert all(map(covers, (found.share for found in positions.values()), (10, 50, 10)))
    assert covers(lead, 40)
    assert lead.low > 20


def test_none_is_found_where_there_is_none():
    for seed in range(4):
        looks = experiment(lambda *_: 1, seed)
        assert all(covers(level.pull, 1) for level in analyses.by_level(looks))
        assert covers(analyses.effective(looks).share, 50)
        assert covers(analyses.by_position(looks)[1], 0)


def test_large_objects_in_busy_scenes_are_not_taken_for_a_pull():
    is_centre = [False, True, False] * 5
    sizes = {"side": lambda n: (20, 56)[is_centre[n]], "count": lambda n: (6, 24)[is_centre[n]]}
    looks = experiment(lambda *_: 1, viewers=40, **sizes)
    assert analyses.effective(looks).share.value == pytest.approx(50, abs=3)
    assert covers(analyses.by_position(looks)[1], 0)
    assert covers(analyses.by_level(looks)[0].pull, 1)


def test_many_rooms_at_the_sides_do_not_make_two_in_the_centre_surer():
    """Every room at a side is just at chance, so the centre's lead is its excess."""
    looks = []
    for number, hits in enumerate([3, 4, *[1] * 10]):
        position = "centre" if number < 2 else "left"
        near = [{"centre": 50, "left": 10}[position], 40, 0, 1]
        points = as_points([near] * hits + [[90, 89, 0, 1]] * (10 - hits))
        (depths,) = depths_under(room(position), [points], EDGES, 1.5, 3)
        looks += [
            Look(f"v{n}", f"s{number}", f"g{number}", depths, False, position) for n in range(8)
        ]
    _, lead = analyses.by_position(looks)
    # Student's interval for 20 and 30 is 25 ± 63.5.
    assert lead.value == pytest.approx(25)
    assert covers(lead, 0)


def test_one_odd_viewer_makes_no_finding():
    looks = experiment(lambda viewer, *_: 200 if viewer == 0 else 1)
    pull = analyses.by_level(looks)[0].pull
    assert pull.value > 1.8
    assert covers(pull, 1)


def test_a_stray_onset_joins_the_last_period_and_stretches_nothing():
    onsets = [*range(0, 2000, 10), 90_000]
    points = as_points([[90, 89, onset, 5] for onset in onsets[:-1]] + [[10, 40, onsets[-1], 5]])
    (depths,) = depths_under(room("left"), [points], EDGES, 1.5, 3)
    first, last = analyses.over_time([Look("v", "s", "g", depths)])
    assert (first.has_later, last.end_s, last.has_later) == (False, 2, True)
    assert last.shares[0].value == pytest.approx(100 / 101)
