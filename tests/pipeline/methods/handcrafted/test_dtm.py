import math

import numpy as np
import pytest
from PIL import Image
from skimage.measure import label

from pipeline.errors import InputError
from pipeline.frame import Frame, Intrinsics
from pipeline.methods.handcrafted import dtm
from pipeline.methods.handcrafted.rbd import rbd
from pipeline.methods.handcrafted.superpixels import superpixels
from pipeline.methods.registry import METHODS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ROWS, COLUMNS = np.mgrid[:180, :240]
BALL = np.hypot(ROWS - 100, COLUMNS - 140) < 35


def predict(rgb, depth):
    camera = Intrinsics.assumed(*rgb.shape[1::-1])
    return METHODS["dtm"].predict(Frame(rgb, np.float32(depth), camera))


def red_ball(noise=3):
    grain = np.random.default_rng(0).normal(0, noise, (*BALL.shape, 3))
    return np.uint8(np.where(BALL[..., None], (200, 40, 40), (90, 120, 140)) + grain)


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


@pytest.fixture(scope="module")
def sample(real_data):
    """The authors' published sample: its inputs, intermediate results and map."""
    parts = {}
    for part in ("rgb", "depth", "rbd", "superpixels", "expected"):
        with Image.open(real_data / f"reference/dtm/38_{part}.png") as picture:
            is_grey = part in ("depth", "rbd", "expected")
            parts[part] = np.array(picture.convert("L") if is_grey else picture)
    return parts | {"metres": np.float32(5 - 4 * (parts["depth"] / 255))}


def test_with_the_authors_superpixels_and_input_the_map_equals_theirs(sample):
    ours = dtm.transform(sample["rgb"], sample["metres"], sample["rbd"], sample["superpixels"])
    np.testing.assert_array_equal(np.rint(255 * ours), sample["expected"])


def test_with_our_own_superpixels_both_maps_are_close_to_the_authors(sample):
    assert correlation(rbd(sample["rgb"]), sample["rbd"]) > 0.98
    assert correlation(predict(sample["rgb"], sample["metres"]), sample["expected"]) > 0.98


def test_depth_confidence_follows_its_formula():
    # By hand: mean 1/4, deviation sqrt(3)/4, and shares of 3/4, 0 and 1/4.
    variety = -(0.75 * math.log(0.75, 3) + 0.25 * math.log(0.25, 3))
    expected = math.exp(0.75 * math.sqrt(3) * variety) - 1
    assert dtm.depth_confidence(np.array([0, 0, 0, 1.0])) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("trust", "expected"), [(0.29, [0, 0.5, 1]), (0.3, [0, 1, 0]), (0.8, [4 / 7, 1, 0])]
)
def test_depth_counts_for_more_the_more_it_is_trusted(trust, expected):
    # By hand. The first two centres are the closest pair, so depth contrast is (1, 1, 0).
    centres = np.array([[0.0, 0], [100, 0], [300, 0]])
    weighed = dtm._weigh_by_depth(np.array([0.1, 0.4, 0.7]), np.array([0, 1.0, 0]), trust, centres)
    assert weighed == pytest.approx(expected)


@pytest.mark.parametrize("noise", [0, 3])
def test_rbd_finds_what_differs_from_the_border(noise):
    saliency = rbd(red_ball(noise))
    assert saliency[BALL].mean() > 0.9
    assert saliency[~BALL].mean() < 0.05


@pytest.mark.slow
@pytest.mark.parametrize(
    "depth",
    [np.where(BALL, 1, 4), np.where(BALL, 1, 4 - ROWS / 90), np.full(BALL.shape, 2)],
    ids=["wall", "floor", "flat"],
)
def test_a_ball_stands_out(depth):
    saliency = predict(red_ball(), depth)
    assert saliency[BALL].mean() > 200
    assert saliency[~BALL].mean() < 40


def test_of_two_like_things_the_nearer_is_more_salient():
    left, right = (np.hypot(ROWS - 90, COLUMNS - x) < 28 for x in (70, 170))
    rgb = np.uint8(np.where((left | right)[..., None], (200, 40, 40), (90, 120, 140)))
    for near, far in ((left, right), (right, left)):
        saliency = predict(rgb, np.select([near, far], [1, 3], 4 - ROWS / 180))
        assert saliency[near].mean() > saliency[far].mean() + 30


def test_holes_in_the_depth_are_neither_near_nor_far():
    depth = np.where(BALL, 1.0, 4)
    holes = (ROWS < 45) | (np.hypot(ROWS - 100, COLUMNS - 140) < 20)
    with_holes = predict(red_ball(), np.where(holes, np.nan, depth))
    assert correlation(with_holes, predict(red_ball(), depth)) > 0.99


def test_a_scene_without_any_depth_is_refused():
    with pytest.raises(InputError, match="needs depth"):
        predict(red_ball(), np.full(BALL.shape, np.nan))


def test_a_flat_scene_has_no_saliency_until_its_depth_varies():
    flat = np.full((*BALL.shape, 3), 77, np.uint8)
    assert not rbd(flat).any()
    assert not predict(flat, np.full(BALL.shape, 2)).any()
    saliency = predict(flat, np.where(BALL, 1, 4))
    assert saliency[BALL].mean() > 2 * saliency[~BALL].mean()


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (3, 2), (1, 900), (700, 3), (17, 19), (101, 67)])
def test_any_size_gives_a_map_of_that_size(shape):
    rng = np.random.default_rng(0)
    rgb, depth = rng.integers(0, 256, (*shape, 3), np.uint8), rng.uniform(1, 4, shape)
    assert predict(rgb, depth).shape == shape


def test_superpixels_are_connected_and_follow_colour_edges():
    labels = superpixels(red_ball(), 200)
    count = labels.max() + 1
    assert 170 < count < 230
    assert label(labels, background=-1, connectivity=1).max() == count
    inside = np.bincount(labels.ravel(), BALL.ravel()) / np.bincount(labels.ravel())
    assert np.mean((inside > 0.5)[labels] == BALL) > 0.995
