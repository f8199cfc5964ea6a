import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from skimage.metrics import variation_of_information as skimage_voi

from pipeline.errors import InputError
from pipeline.metrics.segmentation import boundary_displacement_error, variation_of_information


def patches(seed, side):
    return (
        np.random.default_rng(seed)
        .integers(0, 5, (24 // side,) * 2)
        .repeat(side, 0)
        .repeat(side, 1)
    )


def split_at(column):
    return np.tile(np.arange(20) >= column, (10, 1)).astype(int)


@pytest.mark.parametrize("seed", range(3))
def test_voi_equals_scikit_image(seed):
    segments, truth = patches(seed, 3), patches(seed + 9, 4)
    assert variation_of_information(segments, truth) == pytest.approx(
        skimage_voi(truth, segments).sum()
    )
    assert variation_of_information(segments, truth, unlabelled=0) == pytest.approx(
        skimage_voi(truth, segments, ignore_labels=[0]).sum()
    )


def test_voi_follows_its_definition_for_any_integer_labels():
    segments, truth = patches(0, 3) - 2, patches(1, 4) * 10**9
    pairs = np.stack([segments.ravel(), truth.ravel()], axis=1)
    joint, first, second = (
        entropy(np.unique(labels, axis=0, return_counts=True)[1], base=2)
        for labels in (pairs, pairs[:, 0], pairs[:, 1])
    )
    assert variation_of_information(segments, truth) == pytest.approx(2 * joint - first - second)


def test_halving_a_region_costs_one_bit():
    assert variation_of_information(split_at(10), split_at(0)) == pytest.approx(1)


@pytest.mark.parametrize("metric", [variation_of_information, boundary_displacement_error])
def test_renumbering_costs_nothing(metric):
    labels = patches(0, 4).astype(np.uint8)
    assert metric(255 - labels * 50, labels) == pytest.approx(0, abs=1e-12)


def test_splits_three_columns_apart_are_displaced_by_two_and_a_half():
    # Each boundary is two columns thick, and these lie 2 and 3 from the other's nearer one.
    assert boundary_displacement_error(split_at(8), split_at(11)) == 2.5


def test_bde_equals_a_search_over_all_pairs_of_numpy_gradient_pixels():
    segments, truth = patches(1, 6), patches(2, 8)
    distances = cdist(*(np.argwhere(np.hypot(*np.gradient(x))) for x in (segments, truth)))
    expected = (distances.min(axis=0).mean() + distances.min(axis=1).mean()) / 2
    assert boundary_displacement_error(segments, truth) == pytest.approx(expected)


def test_a_single_label_is_bounded_by_the_frame():
    # Of 3x4 pixels split in the middle, 2 of the split's 6 and 6 of the frame's 10 are 1 away.
    split = np.tile([0, 0, 1, 1], (3, 1))
    assert boundary_displacement_error(0 * split, split) == pytest.approx((2 / 6 + 6 / 10) / 2)


@pytest.mark.parametrize("metric", [variation_of_information, boundary_displacement_error])
def test_pictures_of_two_sizes_are_refused(metric):
    with pytest.raises(InputError, match="one size"):
        metric(split_at(3), split_at(3).T)


def test_voi_needs_a_labelled_pixel():
    with pytest.raises(InputError, match="no pixel has a label"):
        variation_of_information(split_at(3), split_at(20), unlabelled=0)
