"""The units of depth are decided for a set, and a direction goes to the files it is meant for."""

import numpy as np
import pytest

from pipeline.formats.depth import DepthOptions
from tests.pipeline.formats.loading import load, sound, the_problem
from tests.pipeline.scene_files import photo, write

RAMP = np.tile(np.linspace(0.5, 1.5, 64), (48, 1))


def metres(median):
    return (median * RAMP).astype(np.float32)


def millimetres(median_m):
    return np.rint(1000 * median_m * RAMP).astype(np.uint16)


def folder(path, **depths):
    files = {f"rgb/{name}.png": photo() for name in depths}
    write(path, files | {f"depth/{n}.png": d for n, d in depths.items() if d.dtype.kind == "u"})
    for name, depth in depths.items():
        if depth.dtype.kind == "f":
            (path / "depth").mkdir(exist_ok=True)
            np.save(path / "depth" / f"{name}.npy", depth)
    return path


def medians(scenes):
    return {each.name: each.median_depth_m for each in scenes.values()}


@pytest.mark.parametrize("stored", [millimetres, metres])
def test_far_and_close_views_take_the_unit_of_the_rooms_beside_them(tmp_path, stored):
    expected = {f"room_{n}": 2.1 + n for n in range(4)} | {"street_1": 21.3, "cup_1": 0.31}
    scenes = sound(folder(tmp_path, **{name: stored(m) for name, m in expected.items()}))
    assert medians(scenes) == pytest.approx(expected, abs=1e-3)
    assert all(each.unit_assumed for each in scenes.values())
    stated = sound(tmp_path, scale=1000 if stored is millimetres else 1)
    assert not any(each.unit_assumed for each in stated.values())


def test_a_scene_that_passes_for_a_room_is_asked_about_with_the_rest_of_its_set(tmp_path):
    scenes, problems = load(
        folder(tmp_path, a=millimetres(7.1), b=millimetres(12.1), c=millimetres(14.1))
    )
    assert (scenes, len(problems)) == ({}, 3)
    assert "only 1 of 3 depth files" in problems[0]


@pytest.mark.parametrize(
    ("stored", "odd", "cause", "scale"),
    [
        (metres, metres(2100), "its set is in metres", 1000),
        (metres, metres(1) / metres(1).max(), "within 0 to 1", 1),
        (millimetres, 5 * millimetres(0.9), "multiple of 5", 5000),
    ],
)
def test_a_file_in_evidently_other_units_than_its_set_is_asked_about(
    tmp_path, stored, odd, cause, scale
):
    folder(tmp_path, a=stored(2.1), b=stored(3.1), c=odd)
    assert cause in the_problem(tmp_path)
    assert len(sound(write(tmp_path, {"scenes.csv": f"name,depth_scale\nc,{scale}"}))) == 3


def test_sets_in_their_own_folders_are_decided_apart(tmp_path):
    folder(tmp_path / "kinect", **{name: millimetres(2.1) for name in "abc"})
    folder(tmp_path / "other", d=millimetres(21.1))
    assert the_problem(tmp_path).startswith("other/depth/d.png: ")


def test_a_damaged_file_does_not_stop_its_set_from_being_decided(tmp_path):
    write(folder(tmp_path, a=millimetres(2.1), b=millimetres(2.1)), {"depth/b.png": b""})
    assert the_problem(tmp_path) == "depth/b.png: the file is empty"


@pytest.mark.parametrize("disparity", [metres(38), metres(3), millimetres(7.1), millimetres(30.1)])
def test_disparity_is_relative_depth_even_where_it_would_pass_for_a_room(tmp_path, disparity):
    [found] = sound(folder(tmp_path, a=disparity), near="bright").values()
    assert found.frame.depth[0, [0, -1]].tolist() == [5, 1]
    [found] = sound(write(tmp_path, {"scenes.csv": "name,near\na,dark"})).values()
    assert found.frame.depth[0, [0, -1]].tolist() == [1, 5]


def test_a_direction_for_one_8_bit_file_leaves_the_metric_ones_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.formats.depth_sets.MOST_SAMPLED", 2)
    folder(tmp_path / "one", a=millimetres(2.1), b=np.uint8(100 * RAMP), c=millimetres(2.1))
    expected = {"a": 2.1, "b": None, "c": 2.1}
    assert medians(sound(tmp_path, near="bright")) == expected
    folder(tmp_path / "two", d=metres(38))
    assert the_problem(tmp_path, near="bright").startswith("two/depth/d.npy: ")
    sets = {name: DepthOptions(near="bright") for name in ("one", "two")}
    assert medians(sound(tmp_path, sets=sets)) == expected | {"d": None}


def test_near_is_dark_leaves_a_metric_set_metric(tmp_path):
    assert medians(sound(folder(tmp_path, a=millimetres(2.1)), near="dark")) == {"a": 2.1}


@pytest.mark.parametrize(
    ("rgb", "depth"), [("rgb/a.png", "disparity/a.png"), ("im0.png", "disp0.png")]
)
def test_a_file_called_disparity_is_never_assumed_to_be_metric(tmp_path, rgb, depth):
    write(tmp_path, {rgb: photo(), depth: millimetres(7.1)})
    assert "its name says that it is disparity" in the_problem(tmp_path)
    [found] = sound(tmp_path, near="bright").values()
    assert found.frame.depth[0, [0, -1]].tolist() == [5, 1]
