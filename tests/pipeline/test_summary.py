import numpy as np
import pytest

from pipeline.errors import InputError
from pipeline.metrics.scoring import Truth
from pipeline.summary import kept_pixels, summarise_picture
from tests.pipeline.metrics.made_pairs import made_pairs
from tests.pipeline.scene_files import object_mask, photo

GRADED = (40 + 150 * np.random.default_rng(0).random((48, 64)) ** 3).astype(np.uint8)


def test_adaptive_keeps_what_reaches_twice_the_mean_of_the_stretched_map():
    saliency = (GRADED - GRADED.min()) / np.ptp(GRADED)
    assert np.array_equal(kept_pixels(GRADED, "adaptive"), saliency >= 2 * saliency.mean())


def test_a_bright_map_keeps_its_peak():
    assert np.array_equal(kept_pixels(255 - GRADED, "adaptive"), GRADED.min() == GRADED)


@pytest.mark.parametrize("name", ["ordinary", "threshold on 37", "threshold on 104"])
def test_viewers_see_the_pixels_that_adaptive_f_scores(name):
    _, grey = made_pairs()[name]
    assert Truth(kept_pixels(grey, "adaptive")).score(grey).f_adaptive == 1


@pytest.mark.parametrize("rule", ["adaptive", "equal-area"])
@pytest.mark.parametrize("white", [1, 255])
def test_a_binary_map_is_its_own_mask(rule, white):
    for mask in (object_mask(), ~object_mask(), np.zeros((4, 4), bool)):
        assert np.array_equal(kept_pixels(mask * np.uint8(white), rule), mask)
    assert kept_pixels(np.full((4, 4), 255, np.uint8), rule).all()


@pytest.mark.parametrize("share", [0.001, 0.3, 1])
def test_equal_area_keeps_exactly_the_brightest_share(share):
    kept = kept_pixels(GRADED, "equal-area", share)
    assert sorted(GRADED[kept]) == sorted(GRADED.ravel())[-round(share * GRADED.size) :]


def test_equal_area_breaks_ties_around_what_is_salient():
    grey = np.zeros((40, 40), np.uint8)
    grey[28:32, 28:32], grey[30, 30] = 200, 255
    rows, columns = np.nonzero(kept_pixels(grey, "equal-area", 0.04))
    assert len(rows) == 64
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (26, 33, 26, 33)


def test_a_summary_is_the_picture_and_black():
    mask = object_mask()
    summary = summarise_picture(photo(), mask * np.uint8(255), "adaptive")
    assert summary.dtype == np.uint8
    assert np.array_equal(summary[mask], photo()[mask])
    assert not summary[~mask].any()


@pytest.mark.parametrize(
    ("grey", "rule", "share", "cause"),
    [
        (GRADED.T, "adaptive", 0.3, "size"),
        (GRADED, "otsu", 0.3, "rule"),
        (GRADED, "equal-area", 0, "share"),
        (GRADED, "equal-area", 30, "share"),
    ],
)
def test_bad_requests_are_refused(grey, rule, share, cause):
    with pytest.raises(InputError, match=cause):
        summarise_picture(photo(), grey, rule, share)
