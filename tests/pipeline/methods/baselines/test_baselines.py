"""Expected values are worked out by hand."""

import math

import numpy as np
import pytest

from pipeline.errors import InputError
from pipeline.methods.registry import METHODS
from tests.pipeline.box_rooms import awkward_frames, frame_of, noise


def test_the_centre_priors_sigma_is_a_quarter_of_each_side():
    prior = METHODS["centre-prior"].predict(frame_of(noise((401, 801))))
    assert prior[200, 400] == 255
    assert prior[100, 400] == prior[200, 600] == round(255 * math.exp(-0.5))
    assert (prior == prior[::-1, ::-1]).all()


def test_nearness_is_inverse_depth_with_holes_at_zero():
    frame = frame_of(noise((1, 4)), [[1, 2, 4, np.nan]])
    assert METHODS["nearness"].predict(frame).tolist() == [[255, 85, 0, 0]]


def test_nothing_is_near_at_one_depth():
    assert not METHODS["nearness"].predict(frame_of(noise((2, 2)), np.ones((2, 2)))).any()


@pytest.mark.parametrize("depth", [None, np.full((2, 2), np.nan)])
def test_nearness_needs_depth(depth):
    with pytest.raises(InputError, match="needs depth"):
        METHODS["nearness"].predict(frame_of(noise((2, 2)), depth))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["centre-prior", "nearness"])
def test_awkward_scenes_get_a_map(method):
    for name, frame in awkward_frames().items():
        assert METHODS[method].predict(frame).shape == frame.shape, name
