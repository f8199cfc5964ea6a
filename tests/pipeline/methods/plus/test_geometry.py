"""Expected values follow from how the scenes are built."""

import numpy as np
import pytest
import torch

from pipeline.methods.plus import METHODS
from pipeline.methods.plus.cues import object_sizes
from pipeline.methods.plus.evidence import blank_margin
from pipeline.methods.plus.head import to_cells
from pipeline.methods.plus.layers import Layers
from pipeline.methods.plus.room import Room, up_direction
from pipeline.methods.plus.snapping import neighbour_differences
from pipeline.methods.plus.view import View
from tests.pipeline.box_rooms import frame_of, noise, plane_depth, rays, with_holes

SHAPE = (147, 196)


def room_with_a_chest(pitch_degrees):
    """The camera is 1.5 m up and looks down. The chest is 0.7 m high, and 1.5 m before the wall."""
    pitch = np.radians(pitch_degrees)
    down = np.array([0, np.cos(pitch), np.sin(pitch)])
    ahead = np.array([0, -np.sin(pitch), np.cos(pitch)])
    level_rays = rays(SHAPE) @ np.array([(1, 0, 0), down, ahead]).T
    with np.errstate(divide="ignore"):
        crossings = np.sort([(-0.6, 0.8, 2) / level_rays, (0.6, 1.5, 2.8) / level_rays], axis=0)
    enters = crossings[0].max(axis=2)
    chest = enters < crossings[1].min(axis=2)
    floor, wall = plane_depth(SHAPE, down, 1.5), plane_depth(SHAPE, ahead, 3.5)
    top = chest & (enters == crossings[0][..., 1])
    parts = {"top": top, "front": chest & ~top, "floor": ~chest & (floor < wall)}
    parts["wall"] = ~chest & ~parts["floor"]
    return frame_of(noise(SHAPE), np.where(chest, enters, np.minimum(floor, wall))), parts, -down


@pytest.mark.parametrize("pitch", [15, 30])
@pytest.mark.parametrize("holes", [0, 0.2])
def test_height_and_support_of_a_chest_under_a_tilted_camera(pitch, holes):
    frame, parts, up = room_with_a_chest(pitch)
    view = View.of(with_holes(frame, holes))
    room = Room.of(view)
    assert up_direction(view.normals[view.measured]) == pytest.approx(up, abs=0.03)
    assert np.median(room.height[parts["top"]]) == pytest.approx(0.7, abs=0.05)
    assert np.median(room.support_height[parts["front"]]) == pytest.approx(0.7, abs=0.07)
    assert room.is_support[parts["top"]].mean() > 0.7
    assert room.is_support[parts["floor"] | parts["wall"]].mean() < 0.02
    assert np.median(room.standoff[parts["front"]]) == pytest.approx(1.5, abs=0.15)


def test_a_lone_wall_leaves_up_at_the_top_of_the_picture():
    assert up_direction(np.tile([0.6, 0, -0.8], (100, 1))) == pytest.approx([0, -1, 0], abs=1e-6)


def test_the_view_is_the_same_at_any_resolution():
    normal = np.array([0.3, 0.2, 1])
    for shape in [(480, 640), (1440, 1920)]:
        view = View.of(frame_of(noise(shape), plane_depth(shape, normal, 2)))
        assert view.shape == SHAPE
        np.testing.assert_allclose(view.points @ normal, 2, atol=0.003)


def test_an_object_is_measured_by_the_patches_that_look_like_it():
    view = View.of(frame_of(noise(SHAPE), np.full(SHAPE, 1)))
    features = np.zeros((21, 28, 768))
    features[..., 0] = 1
    features[8:14, 10:22] = np.eye(768)[1]
    sides, share = object_sizes(view, features)
    patch_m = 7 / (525 / 640 * 196)
    assert sides[10, 15] == pytest.approx([0.03, 6 * patch_m, 12 * patch_m], rel=0.03)
    assert share[10, 15] == pytest.approx(72 / 588, rel=0.03)


@pytest.mark.parametrize("edge", ["colour", "depth"])
@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_an_outline_moves_to_an_edge_inside_a_patch(edge, method):
    inside = np.broadcast_to(np.arange(196) < 100, SHAPE)
    rgb = np.full((*SHAPE, 3), 120, np.uint8)
    if edge == "colour":
        rgb[inside] = (200, 40, 40)
    view = View.of(frame_of(rgb, np.where(inside & (edge == "depth"), 2, 3)))
    snapper = Layers.of(method.shipped_model).snapper
    device = snapper.own.device
    (cells,) = to_cells(torch.where(torch.arange(28) < 14, 1.0, -1.0).expand(1, 21, 28).to(device))
    snapped = snapper(cells, neighbour_differences(view, device))
    assert (cells[60] > 0).sum() == 98
    assert (snapped[60] > 0).sum() == 100


def test_only_a_white_frame_all_round_is_a_margin():
    picture = np.full((480, 640, 3), 255, np.uint8)
    picture[6:-6, 8:-8] = 100
    frame = picture[..., 0] == 255
    picture[200:300, 200:300] = 255
    np.testing.assert_array_equal(blank_margin(picture), frame)
    assert not blank_margin(picture[20:]).any()
