import numpy as np
import pytest
from scipy import ndimage

from pipeline.attention.blurring import blur_all, blur_outside, position_in, sharp_part
from pipeline.errors import InputError

NOISE = np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8)


def test_what_lies_beyond_the_depth_gets_the_papers_gaussian_and_the_rest_stays():
    depth = np.full((60, 80), 3, np.float32)
    depth[:, :30] = 1.2
    depth[10:14, 5:9] = depth[10:14, 60:64] = np.nan
    blurred = blur_outside(NOISE, sharp_part(depth, 1.2))
    # OpenCV's documented sigma for a kernel of 27: 0.3 * (13 - 1) + 0.8.
    expected = ndimage.gaussian_filter(NOISE * 1.0, 4.4, mode="mirror", radius=13, axes=(0, 1))
    assert (blurred[:, :30] == NOISE[:, :30]).all()
    assert np.abs(blurred[:, 30:] - expected[:, 30:]).max() < 2


def test_an_even_kernel_or_no_depth_is_refused():
    with pytest.raises(InputError, match="odd"):
        blur_outside(NOISE, np.ones((60, 80), bool), 26)
    with pytest.raises(InputError, match="no depth"):
        sharp_part(np.full((2, 2), np.nan, np.float32), 1)


def test_the_pointer_studys_blur_has_the_sigma_that_was_asked_for():
    edge = np.zeros((600, 1200, 3), np.uint8)
    edge[:, 600:] = 255
    row = blur_all(edge, 2)[0, :, 0].astype(float)
    slope, at = np.diff(row) / 255, (np.arange(1, len(row)) / len(row) - 0.5) * 1200
    assert np.sqrt(slope @ at**2) == pytest.approx(24, rel=0.03)


def test_a_position_is_one_tag_in_either_spelling():
    tags = (["Center", "mug"], ["left", "right"], ["leftover"], ["right"])
    assert [position_in(each) for each in tags] == ["centre", "", "", "right"]
