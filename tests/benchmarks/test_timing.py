"""The clock is made up: each piece of work moves it on by a known amount."""

import sys

import numpy as np
import pytest

from benchmarks import timing
from benchmarks.frames import enlarged
from pipeline.geometry.cloud import back_project
from tests.pipeline.box_rooms import box_room


@pytest.fixture
def work(monkeypatch):
    spent = []
    monkeypatch.setattr(timing, "_now", lambda: timing.Seconds(sum(spent), 2 * sum(spent)))

    def taking(*seconds):
        remaining = iter(seconds)
        return lambda: spent.append(next(remaining))

    return taking


def test_times_are_medians_without_the_warm_up(work):
    case = timing.Case("ours", work(90, 1, 50, 2), "peer", work(90, 8, 9, 7), 1, repeats=3)
    assert timing.measure(case) == ((2, 4), (8, 16))


def test_a_missed_target_is_named_in_the_last_line_and_fails(work, capsys):
    def case(name, at_most):
        return timing.Case(name, work(1, 1), "peer", work(4, 4), at_most, repeats=1)

    assert timing.report([case("easy", 1 / 4)]) == 0
    assert timing.report([case("easy", 1 / 4), case("hard", 1 / 10)]) == 1
    *_, row, summary = capsys.readouterr().out.splitlines()
    assert row.split()[-5:] == ["4.0x", "faster", "10.0x", "faster", "MISSED"]
    assert summary == "1 of 2 targets met; missed: hard"


def test_a_command_that_fails_is_not_timed():
    assert timing.command(sys.executable, "-Sc", "print(7)")() == "7\n"
    with pytest.raises(SystemExit, match="no such file"):
        timing.command(sys.executable, "-Sc", "raise SystemExit('no such ' + 'file')")()


def test_an_enlarged_frame_shows_the_same_points():
    small, _ = box_room(0)
    large = enlarged(small)
    centres = back_project(large.depth, large.intrinsics)[1::3, 1::3]
    np.testing.assert_allclose(centres, back_project(small.depth, small.intrinsics), atol=1e-6)
