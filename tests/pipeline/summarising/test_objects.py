"""Pieces and boxes in scenes whose geometry is known exactly, with classes given by hand."""

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pipeline.frame import Frame, Intrinsics
from pipeline.methods.plus.view import View
from pipeline.summarising.boxes import BoxFitter
from pipeline.summarising.classes import CARRIED, NAMES, STATIONARY, is_among
from pipeline.summarising.objects import find_objects
from tests.pipeline.box_rooms import frame_of, noise, rays
from tools.nyu import class_ids

SHAPE = (168, 224)
FLOOR = 1.4


@pytest.fixture(autouse=True)
def _one_cell_for_each_pixel(monkeypatch):
    monkeypatch.setattr("pipeline.methods.plus.view.PATCHES", 24 * 32)


def objects_in(*blocks, has_depth=True):
    """Each block is patch rows, patch columns, metres away, and its classes' probabilities."""
    classes, depth = np.zeros((24, 32, len(NAMES)), np.float32), np.full((24, 32), 4.0)
    classes[..., NAMES.index("wall")] = 1
    for rows, columns, metres, chances in blocks:
        at = np.s_[slice(*rows), slice(*columns)]
        classes[at], depth[at] = [chances.get(name, 0) for name in NAMES], metres
    cells = np.ones((7, 7))
    frame = frame_of(noise(SHAPE), np.kron(depth, cells))
    view = View.of(frame) if has_depth else View.without_depth(frame)
    furniture = np.kron(is_among(*STATIONARY, *CARRIED)[classes.argmax(axis=2)], cells) > 0
    found = sorted(find_objects(view, classes, furniture), key=lambda piece: -piece.cells.sum())
    return [(piece.name, round(piece.cells.sum() / 49)) for piece in found]


@pytest.mark.parametrize("has_depth", [True, False])
def test_a_bed_is_one_object_with_its_pillows_its_headboard_and_a_part_mistaken_for_a_sofa(
    has_depth,
):
    assert objects_in(
        ((12, 22), (4, 20), 2, {"bed": 0.9, "sofa": 0.1}),
        ((12, 22), (20, 26), 2, {"sofa": 0.55, "bed": 0.45}),
        ((10, 12), (4, 26), 2, {"pillow": 0.9, "bed": 0.1}),
        ((8, 10), (4, 26), 2, {"otherfurniture": 0.35, "door": 0.33, "picture": 0.32}),
        has_depth=has_depth,
    ) == [("bed", pytest.approx(14 * 22, abs=4))]


def test_a_part_that_is_surely_other_furniture_joins_its_bed_and_a_plant_is_no_sofa():
    assert objects_in(
        ((12, 22), (4, 20), 2, {"bed": 1}),
        ((10, 12), (4, 20), 2, {"otherfurniture": 1}),
        ((8, 20), (26, 30), 3, {"otherprop": 0.9, "sofa": 0.1}),
    ) == [("bed", pytest.approx(12 * 16, abs=4)), ("otherprop", pytest.approx(48, abs=4))]


def test_things_that_touch_stay_apart_if_their_classes_differ():
    found = objects_in(((12, 22), (4, 20), 2, {"bed": 1}), ((16, 22), (20, 25), 2, {"dresser": 1}))
    assert found == [("bed", 160), ("dresser", 30)]


def test_a_jump_in_depth_divides_two_of_a_class_and_a_thin_gap_does_not():
    left = (12, 22), (4, 14), 2, {"sofa": 1}
    assert objects_in(left, ((12, 22), (14, 22), 3, {"sofa": 1})) == [("sofa", 100), ("sofa", 80)]
    assert objects_in(left, ((12, 22), (15, 22), 2, {"sofa": 1})) == [("sofa", 170)]


def test_chairs_in_a_row_are_not_joined_across_their_gaps():
    """They are 57 cm wide and 10 cm apart, which would join two sofas."""
    row = [((14, 22), (left, left + 6), 2.5, {"chair": 1}) for left in (2, 9, 16)]
    assert objects_in(*row) == [("chair", 48)] * 3


def test_walls_are_no_objects_but_a_picture_on_one_is():
    assert objects_in() == []
    assert [name for name, _ in objects_in(((4, 10), (4, 12), 4, {"picture": 1}))] == ["picture"]


def box_of(name, sides, turn, pitch, lift=0.0, beside=0.3):
    """Fits a box to a solid that is turned on the floor, 3 m ahead of a camera that looks down.

    Also returns its true centre and the direction of its first side, in the camera's space.
    """
    to_room = Rotation.from_euler("x", -pitch, degrees=True).as_matrix()
    to_solid = Rotation.from_euler("y", turn, degrees=True).as_matrix()
    lines = rays(SHAPE) @ to_room.T
    half = np.array(sides)[[0, 2, 1]] / 2
    centre = np.array([beside, FLOOR - lift - half[1], 3])
    start, along = to_solid @ -centre, lines @ to_solid.T
    crossings = np.sort([(-half - start) / along, (half - start) / along], axis=0)
    enters, leaves = crossings[0].max(axis=2), crossings[1].min(axis=2)
    to_floor = np.where(lines[..., 1] > 0, FLOOR / lines[..., 1], np.inf)
    room = np.minimum(to_floor, 6 / lines[..., 2])
    solid = enters < leaves
    depth = np.where(solid, enters, room).astype(np.float32)
    view = View.of(Frame(noise(SHAPE), depth, Intrinsics.assumed(*SHAPE[::-1])))
    # As a real outline does, this one catches a rim of what lies behind.
    cells = cv2.dilate(solid.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    found = BoxFitter(view, ~solid & (room == to_floor)).box(cells, name)
    return found, centre @ to_room, to_solid[0] @ to_room


@pytest.mark.parametrize(("turn", "pitch"), [(0, 10), (30, 20), (45, 10), (110, 15)])
def test_a_box_has_the_sides_place_and_heading_of_its_object(turn, pitch):
    """At the far end of the bed's top, one row of cells covers about 13 cm."""
    box, centre, heading = box_of("bed", (2.0, 1.4, 0.6), turn, pitch)
    assert box.sides == pytest.approx((2.0, 1.4, 0.6), abs=0.13)
    assert box.centre == pytest.approx(centre, abs=0.13)
    assert abs(box.axes[0] @ heading) > np.cos(np.radians(3))
    np.testing.assert_allclose(box.axes @ box.axes.T, np.eye(3), atol=1e-5)
    assert np.linalg.det(box.axes) == pytest.approx(1)
    assert box.axes[2, 1] < -0.9


def test_a_cabinet_that_shows_only_its_front_gets_a_depth_behind_it():
    box, centre, _ = box_of("cabinet", (1.0, 0.3, 1.8), 0, 5, beside=0)
    assert box.sides == pytest.approx((1.0, 0.3, 1.8), abs=0.05)
    assert box.centre == pytest.approx(centre, abs=0.05)


def test_a_table_top_is_given_legs_and_a_wall_cabinet_is_not():
    table, _, _ = box_of("table", (1.2, 0.8, 0.05), 20, 15, lift=0.6)
    cabinet, _, _ = box_of("cabinet", (1.2, 0.4, 0.6), 20, 5, lift=1.0)
    assert (table.sides[2], cabinet.sides[2]) == pytest.approx((0.65, 0.6), abs=0.05)


def test_an_object_without_measured_depth_has_no_box():
    depth, hole = np.full(SHAPE, 3.0), np.zeros(SHAPE, bool)
    hole[40:90, 40:120] = True
    view = View.of(frame_of(noise(SHAPE), np.where(hole, np.nan, depth)))
    assert BoxFitter(view, np.zeros(SHAPE, bool)).box(hole, "television") is None


def test_the_classes_are_those_of_the_data_set(real_data):
    assert dict(zip(NAMES, range(1, 41), strict=True)) == class_ids(real_data / "nyu")
