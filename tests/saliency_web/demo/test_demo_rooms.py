import json
import subprocess
import sys
from collections import Counter

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.conftest import ROOT
from tools.demo_rooms.__main__ import ROOMS, SHIPPED, render
from tools.demo_rooms.depth_sensor import measure_depth
from tools.demo_rooms.materials import PANE, WHITE
from tools.demo_rooms.room import Palette, Room
from tools.demo_rooms.shapes import at, box
from tools.demo_rooms.tracer import Tracer


def read(folder, path):
    with Image.open(folder / path) as image:
        return np.asarray(image)


def objects_in(folder):
    return json.loads((folder / "objects.json").read_text())


def depth_facing_a_wall(metres, pieces=()):
    palette = Palette("ffffff", WHITE, WHITE, *["ffffff"] * 4)
    room = Room(palette, 6, (3, 1.3, metres), (3, 1.3, 0), (0, 1, 0), list(pieces))
    return measure_depth(room, Tracer(room), np.random.default_rng(0))


def test_three_rooms_of_four_types_ship_in_under_three_megabytes():
    scenes = pd.read_csv(SHIPPED / "scenes.csv")
    assert list(scenes.columns) == ["name", "group", "scene_type", "fx", "fy", "cx", "cy"]
    assert list(scenes.name) == list(scenes.group) == list(ROOMS)
    types = ["bedroom", "living_room", "office", "dining_room"]
    assert Counter(scenes.scene_type) == dict.fromkeys(types, 3)
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*.*")) < 3e6


@pytest.mark.parametrize("name", ROOMS)
def test_a_room_has_colour_and_indoor_depth_with_holes(name):
    depth = read(SHIPPED, f"depth/{name}.png")
    assert read(SHIPPED, f"rgb/{name}.jpg").shape == (480, 640, 3)
    assert (depth.shape, depth.dtype) == ((480, 640), np.uint16)
    assert 0.01 < np.mean(depth == 0) < 0.25
    assert 800 < depth[depth > 0].min() < depth.max() < 7000


@pytest.mark.parametrize("name", ROOMS)
def test_a_room_has_outlines_and_a_large_object_that_defines_it(name):
    objects = objects_in(SHIPPED)[name]
    assert len(objects) >= 6
    for each in objects:
        outline = np.array(each["outline"])
        assert 0 < each["appeal"] < 1
        assert 3 <= len(outline) <= 60
        assert ((outline >= 0) & (outline < (640, 480))).all()
    favourite = max(objects, key=lambda each: each["appeal"])
    assert favourite["label"] in ("bed", "sofa", "desk", "dining table")
    assert cv2.contourArea(np.int32(favourite["outline"])) > 3000


def test_depth_is_unbiased_and_its_noise_grows_with_the_square_of_distance():
    near, far = (depth_facing_a_wall(metres)[140:340, 220:420] for metres in (2, 4))
    assert [near.mean(), far.mean()] == pytest.approx([2000, 4000], rel=0.002)
    assert far.std() / near.std() == pytest.approx(4, rel=0.35)
    assert len(np.unique(far)) < 8


def test_an_object_casts_a_hole_as_wide_as_its_parallax_on_one_side():
    board = at(box(WHITE, 0.5, 2, 0.002), 3, 0, 2)
    holes = depth_facing_a_wall(4, [("board", board)])[140:340] == 0
    # focal length x baseline x (1 / near - 1 / far)
    assert holes[:, :320].sum(1).mean() == pytest.approx(525 * 0.075 * (1 / 2 - 1 / 4), abs=0.5)
    # The other rim, seen edge-on in one column, may drop out; the face and the wall may not.
    rim = round(319.5 + 525 * 0.25 / 2)
    assert not holes[:, 256:rim].any()
    assert not holes[:, rim + 1 :].any()


def test_glass_returns_no_depth():
    depth = depth_facing_a_wall(3, [("window", at(box(PANE, 1, 2, 0.02), 3))])
    assert not depth[140:340, 250:390].any()


def test_without_open3d_the_missing_packages_are_named():
    code = "import sys; sys.modules['open3d'] = None; import tools.demo_rooms.tracer"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("libusb-1.0-0, libegl1 and libgl1\n")


@pytest.mark.long
def test_rendering_again_gives_the_shipped_room(tmp_path):
    render(["office-2"], tmp_path)
    # Not exactly: ray casting rounds differently on other processors.
    for path, tolerance in (("rgb/office-2.jpg", 1), ("depth/office-2.png", 2)):
        assert np.abs(read(tmp_path, path).astype(int) - read(SHIPPED, path)).mean() < tolerance
    again, shipped = (
        [each["label"] for each in objects_in(folder)["office-2"]] for folder in (tmp_path, SHIPPED)
    )
    assert again == shipped
