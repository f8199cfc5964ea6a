import json

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from pipeline.outlines import MAX_POINTS, check_regions, outline_of, rasterise


def round_trip(mask):
    """The region, which must be valid and clean as it stands, and its pixels."""
    region, size = outline_of(mask), mask.shape[::-1]
    assert check_regions(json.loads(json.dumps([region])), *size, 1) == [region]
    assert region["tool"] == "select"
    return region, rasterise([region], *size)


def largest_part(mask):
    labels, _ = ndimage.label(mask, np.ones((3, 3)))
    return labels == 1 + np.bincount(labels.ravel())[1:].argmax()


def test_an_empty_mask_has_no_outline():
    assert outline_of(np.zeros((4, 5), bool)) is None


@pytest.mark.parametrize(("left", "top", "right", "bottom"), [(0, 0, 40, 30), (3, 4, 20, 11)])
def test_a_rectangle_gives_its_four_corners(left, top, right, bottom):
    mask = np.zeros((30, 40), bool)
    mask[top:bottom, left:right] = True
    region, pixels = round_trip(mask)
    assert sorted(region["points"]) == [[left, top], [left, bottom], [right, top], [right, bottom]]
    assert "edits" not in region
    assert np.array_equal(pixels, mask)


def test_a_ring_keeps_its_hole_and_loses_specks_and_islands():
    radius = np.hypot(*(np.indices((480, 640)) - 200.3))
    ring = (radius > 60) & (radius < 150)
    mask = ring | (radius < 20)
    mask[400:, 500:] = True
    mask[100:103, 200:203] = False
    region, pixels = round_trip(mask)
    assert [(edit["tool"], edit["erase"]) for edit in region["edits"]] == [("polygon", True)]
    assert len(region["points"]) < 60
    wrong = radius[pixels != ring]
    assert np.minimum(abs(wrong - 60), abs(wrong - 150)).max() < 1.5
    assert len(wrong) < 0.01 * ring.sum()


@pytest.mark.parametrize("mask", [np.ones((1, 1)), np.ones((1, 50)), np.eye(50), np.tri(4)])
def test_tiny_and_thin_parts_come_back_whole(mask):
    assert np.array_equal(round_trip(mask > 0)[1], mask > 0)


def test_ragged_parts_come_back_but_for_their_small_holes():
    random = np.random.default_rng(0)
    for _ in range(200):
        mask = random.random((9, 12)) < random.uniform(0.2, 0.8)
        expected = largest_part(mask)
        holes, _ = ndimage.label(ndimage.binary_fill_holes(expected) & ~expected)
        expected |= (holes > 0) & (np.bincount(holes.ravel())[holes] < 16)
        assert (round_trip(mask)[1] != expected).sum() <= 0.02 * expected.sum()


def test_a_sieve_keeps_its_largest_holes_and_leaves_room_for_edits():
    rows, columns = np.indices((300, 300))
    mask = (rows % 10 < 3) | (columns % 10 < 3)
    mask[203:250, 203:250] = False
    region, pixels = round_trip(mask)
    assert len(region["edits"]) == 100
    assert not pixels[204:249, 204:249].any()


@pytest.mark.slow
def test_noise_stays_within_the_limits():
    region, _ = round_trip(np.random.default_rng(1).random((480, 640)) < 0.42)
    assert sum(len(shape["points"]) for shape in [region, *region["edits"]]) <= MAX_POINTS


def test_published_masks_come_back_nearly_exactly(real_data):
    paths = sorted((real_data / "nyu-masks/gt").iterdir())
    assert len(paths) == 18
    for path in paths:
        part = largest_part(np.array(Image.open(path).convert("L")) > 127)
        pixels = round_trip(part)[1]
        assert (pixels & part).sum() / (pixels | part).sum() > 0.98
