"""Expected values are worked out by hand from the scenes' geometry."""

import numpy as np
import pytest

from pipeline.frame import Frame, Intrinsics
from pipeline.methods.desingh import FEATURE_STEPS, NO_DEPTH, features
from pipeline.methods.desingh.inputs import Description, input_weights
from pipeline.methods.desingh.surfaces import Surfaces
from pipeline.segmentation.regions import Regions
from tests.pipeline.box_rooms import box_room, frame_of, noise, plane_depth

CAMERA = Intrinsics(fx=100, fy=100, cx=49.5, cy=29.5)
# Rows 10 to 29 and columns 50 to 89 of a 100x60 picture.
CARD = np.pad(np.ones((20, 40), bool), ((10, 30), (50, 10)))
CARD_REGIONS = Regions(CARD.astype(int))


@pytest.fixture(scope="module")
def card():
    """A card at 1 m before a wall at 3 m: the surfaces, and which of them is the card.

    Its points span x from 0.005 to 0.395 m and y from -0.195 to -0.005 m.
    """
    depth = np.where(CARD, 1, 3).astype(np.float32)
    surfaces = Surfaces.of(Frame(noise(CARD.shape), depth, CAMERA), 0.03, 30)
    assert surfaces.regions.count == 2
    return surfaces, surfaces.regions.labels[20, 70]


def test_colour_has_five_bins_for_each_of_six_channels():
    rgb = np.zeros((*CARD.shape, 3), np.uint8)
    rgb[CARD] = (0, 128, 255)  # Hue 210 degrees, fully saturated and bright.
    rgb[10:15][CARD[10:15]] = (255, 255, 255)
    expected = 0.75 * np.eye(5)[[0, 2, 4, 2, 4, 4]] + 0.25 * np.eye(5)[[4, 4, 4, 0, 0, 4]]
    assert features.colour_histogram(CARD_REGIONS, rgb)[1] == pytest.approx(expected.ravel())


def test_compactness_is_perimeter_over_area():
    expected = np.array([[(320 + 120) / 5200], [120 / 800]]) * 6000**0.5
    assert features.compactness(CARD_REGIONS) == pytest.approx(expected)


def test_dimensionality_counts_a_flat_surface_as_a_centimetre_thick(card):
    surfaces, index = card
    assert features.dimensionality(surfaces)[index] == pytest.approx([1 / 39, 19 / 39], rel=1e-4)


def test_perspective_compares_extent_in_the_picture_with_extent_in_space(card):
    surfaces, index = card
    sides = np.array([0.39, 0.19, 0.01])
    diagonals = np.hypot(0.2, 0.4) / np.linalg.norm(sides)
    expected = [*(0.2 / sides), *(0.4 / sides), diagonals, 0.2 * 0.4 / (0.39 * 0.19)]
    assert features.perspective(surfaces, CAMERA)[index] == pytest.approx(expected, rel=1e-4)


def test_discontinuities_rise_and_repeat_the_farthest_when_there_are_too_few():
    depth = np.tile(np.repeat([1, 2, 4], [20, 60, 20]), (60, 1)).astype(np.float32)
    surfaces = Surfaces.of(Frame(noise((60, 100)), depth, CAMERA), 0.03, 30)
    # The centroids' x and z are (-0.4, 1), (0, 2) and (1.6, 4).
    expected = [np.hypot(0.4, 1), *[np.hypot(2, 3)] * 9]
    found = features.discontinuities(surfaces)[surfaces.regions.labels[0, 0]]
    assert found == pytest.approx(expected, rel=1e-4)


def test_size_and_location_are_shares_of_the_scenes_box(card):
    surfaces, index = card
    # The wall spans 2.97 by 1.77 m, of which the scene's box leaves out a few centimetres.
    low = (np.array([0.005, -0.195, 1]) - (-1.485, -0.885, 1)) / (2.97, 1.77, 2)
    sides = np.array([0.39 / 2.97, 0.19 / 1.77, 0])
    expected = [*sides, *low, *(low + sides)]
    assert features.size_and_location(surfaces)[index] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("degrees", "expected_bin"), [(2, 0), (22, 4), (42, 8)])
def test_verticality_bins_the_angle_to_the_optical_axis(degrees, expected_bin):
    normal = (0, np.sin(np.radians(degrees)), np.cos(np.radians(degrees)))
    frame = frame_of(noise((30, 80)), plane_depth((30, 80), normal, 2))
    assert features.verticality(Surfaces.of(frame, 0.03, 30))[0] == pytest.approx(
        np.eye(20)[expected_bin]
    )


def test_position_in_the_picture():
    by_row, by_column = np.array([20, 10, 30, 20]) / 60, np.array([40, 50, 90, 70]) / 100
    expected = [*np.column_stack([by_row, by_column]).ravel(), (800 / 6000) ** 0.5]
    assert features.picture_position(CARD_REGIONS)[1] == pytest.approx(expected)


def test_each_step_appends_the_papers_next_group_up_to_82_inputs():
    frame, _ = box_room(0)
    everything = Description(frame, "all").values
    lengths = [len(input_weights(inputs)) for inputs, _ in FEATURE_STEPS]
    assert lengths == np.cumsum([2, 30, 1, 2, 8, 10, 9, 20]).tolist()
    for (inputs, _), length in zip(FEATURE_STEPS, lengths, strict=True):
        assert np.array_equal(Description(frame, inputs).values, everything[:, : length - 1])


def test_the_control_is_described_without_any_depth():
    values = Description(frame_of(noise((30, 40))), NO_DEPTH).values
    assert values.shape[1] + 1 == len(input_weights(NO_DEPTH)) == 41


def test_features_hardly_change_with_resolution():
    def of_the_card(scale):
        enlarged = CARD.repeat(scale, axis=0).repeat(scale, axis=1)
        rgb = np.dstack([enlarged * 200] * 3).astype(np.uint8)
        scene = Description(frame_of(rgb, np.where(enlarged, 1, 3)), "all")
        return scene.values[scene.regions.labels[20 * scale, 70 * scale]]

    assert of_the_card(6) == pytest.approx(of_the_card(2), abs=0.05)
