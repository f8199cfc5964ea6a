"""What holds for every drawing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import points_in_poly

from pipeline.errors import InputError
from pipeline.outlines import check_regions, mask_shape, rasterise
from pipeline.outlines.borders import polygons_of
from pipeline.outlines.raster import winds_twice
from tests.support.answer_files import HEIGHT, WIDTH, answers, masks, pixels, seeded, shapes


def by_even_odd(points, height, width):
    """scikit-image's answer, for the pixels' centres."""
    centres = np.argwhere(np.ones((height, width)))[:, ::-1] + 0.5
    return points_in_poly(centres, points).reshape(height, width)


@seeded(60)
@given(answers)
def test_an_answer_is_the_union_of_its_regions_in_any_order(regions):
    union = np.any([pixels(), *map(pixels, regions)], axis=0)
    assert np.array_equal(pixels(*reversed(check_regions(regions, WIDTH, HEIGHT, 3))), union)


@seeded(60)
@given(shapes(), shapes())
def test_an_edit_adds_or_takes_just_its_own_pixels(shape, edit):
    erased, added = (shape | {"edits": [edit | {"erase": erase}]} for erase in (True, False))
    assert np.array_equal(pixels(erased), pixels(shape) & ~pixels(edit))
    assert np.array_equal(pixels(added), pixels(shape) | pixels(edit))


@seeded(100)
@given(shapes(margin=20))
def test_a_shape_past_the_edge_is_cut_there(shape):
    points = np.round(np.array(shape["points"]) * 8) / 8  # so that moving them rounds nothing
    whole = rasterise([shape | {"points": points + 30}], WIDTH + 60, HEIGHT + 60)
    assert np.array_equal(pixels(shape | {"points": points}), whole[30:-30, 30:-30])


@seeded(100)
@given(st.integers(0, 10**6), st.integers(3, 9))
def test_an_outline_is_what_scikit_image_fills_unless_it_winds_twice(seed, corners):
    points = np.random.default_rng(seed).uniform(0, (WIDTH, HEIGHT), (corners, 2))
    ours = pixels({"tool": "polygon", "points": points})
    assert (ours != by_even_odd(points, HEIGHT, WIDTH)).any() == winds_twice(points, HEIGHT)


@seeded(100)
@given(masks, st.integers(-10, WIDTH + 1), st.integers(-10, HEIGHT + 1))
def test_a_mask_keeps_its_pixels_wherever_it_lies(mask, left, top):
    canvas = np.zeros((HEIGHT + 20, WIDTH + 20), bool)
    canvas[top + 10 :, left + 10 :][: len(mask), : mask.shape[1]] = mask
    assert np.array_equal(pixels(mask_shape(mask, left, top)), canvas[10:-10, 10:-10])


@seeded(150)
@given(masks)
def test_the_borders_of_a_mask_mean_that_mask_by_either_rule(mask):
    rings = polygons_of(mask)
    assert len(rings) == ndimage.label(mask, np.ones((3, 3)))[1]
    regions = [{"tool": "polygon", "points": ring} for ring in rings]
    assert np.array_equal(rasterise(regions, *mask.shape[::-1]), mask)
    filled = [by_even_odd(ring, *mask.shape) for ring in rings]
    assert np.array_equal(sum(filled, np.zeros(mask.shape)), mask)


def test_an_island_in_a_hole_is_a_polygon_of_its_own():
    mask = np.pad(np.pad(np.ones((2, 2), bool), 2), 2, constant_values=True)
    ring, island = polygons_of(mask)
    assert sorted(island) == [[4, 4], [4, 6], [6, 4], [6, 6]]
    assert by_even_odd(ring, 10, 10).sum() == 100 - 36


def test_a_participant_cannot_send_a_mask():
    mask = mask_shape(np.ones((2, 2), bool)) | {"points": [[0, 0], [1, 0], [1, 1]]}
    box = {"tool": "box", "points": [[0, 0], [1, 1]]}
    for region in (mask, box | {"edits": [mask | {"erase": True}]}):
        with pytest.raises(InputError, match="the tool must be one of"):
            check_regions([region], WIDTH, HEIGHT, 4)
