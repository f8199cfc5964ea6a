import numpy as np
import pytest
from PIL import Image

from pipeline.formats.pictures import encode_png, read_grey, read_mask
from pipeline.metrics.dataset import METRICS
from pipeline.metrics.folders import pair_folders, score_pairs
from pipeline.metrics.profiles import DEFAULT, JI, PROFILES
from pipeline.metrics.scoring import Truth, fit_map
from tests.pipeline.metrics import plain_ji
from tests.pipeline.metrics.made_pairs import made_pairs

PAIRS = made_pairs()


def offered(mask, grey, profile=JI):
    scores = Truth(mask, profile).score(grey)
    return {key: scores.value(key) for key in JI.metrics}


def rectangle(rows, columns):
    mask = np.zeros((48, 64), bool)
    mask[slice(*rows), slice(*columns)] = True
    return mask


def noisy(mask):
    return (mask * 120 + np.random.default_rng(0).integers(0, 120, mask.shape)).astype(np.uint8)


def test_profiles_have_protocols_of_their_own_and_known_metrics():
    assert [p.protocol for p in PROFILES.values()] == ["pysodmetrics-1.6/v1", "ji-toolbox/v1"]
    assert set(JI.metrics) < set(DEFAULT.metrics) == set(METRICS)


@pytest.mark.parametrize("name", PAIRS)
def test_made_pairs_score_as_pixel_by_pixel(name):
    assert offered(*PAIRS[name]) == pytest.approx(plain_ji.figures(*PAIRS[name]), abs=1e-6)


def test_e_leaves_out_the_pixels_at_the_threshold_and_f_keeps_them():
    mask = np.array([[1, 1, 0, 0]], bool).repeat(2, axis=0)
    grey = np.array([[255, 85, 0, 0], [0, 0, 0, 0]], np.uint8)  # twice the mean is 85
    ji, default = offered(mask, grey), offered(mask, grey, DEFAULT)
    assert ji == pytest.approx(plain_ji.figures(mask, grey), abs=1e-6)
    assert ji["e_adaptive"] < default["e_adaptive"]
    assert ji["f_adaptive"] == default["f_adaptive"]


@pytest.mark.parametrize(
    ("rows", "in_ji", "by_default"),
    [((0, 30), 0.25, 1), ((0, 0), 1, 0)],
    ids=["a perfect map of over half the picture", "a black map of an empty mask"],
)
def test_e_where_the_toolboxes_part_most(rows, in_ji, by_default):
    mask = rectangle(rows, (0, 64))
    found = [offered(mask, mask * np.uint8(255), p)["e_adaptive"] for p in (JI, DEFAULT)]
    assert found == pytest.approx([in_ji, by_default], abs=1e-3)


@pytest.mark.parametrize(("top", "differs"), [(10, True), (11, False)])
def test_a_centroid_that_ends_in_a_half_is_rounded_up(top, differs):
    mask = rectangle((top, top + 10), (20, 31))  # at row 14.5 or 15.5
    s = offered(mask, noisy(mask))["s"]
    assert s == pytest.approx(plain_ji.figures(mask, noisy(mask))["s"], abs=1e-9)
    assert (abs(s - offered(mask, noisy(mask), DEFAULT)["s"]) > 1e-4) == differs


def test_an_empty_quadrant_adds_nothing_and_is_flagged():
    mask = rectangle((46, 48), (20, 31))  # row 46.5 is rounded into the last
    assert Truth(mask, JI).score(noisy(mask)).s_departs
    assert not Truth(mask).score(noisy(mask)).s_departs
    assert offered(mask, noisy(mask)) == pytest.approx(plain_ji.figures(mask, noisy(mask)))


@pytest.mark.parametrize("shape", [(23, 29), (29, 61), (101, 37), (71, 131)])
def test_maps_of_another_size_are_resized_bicubically(shape):
    mask = rectangle((10, 30), (20, 45))
    grey = np.random.default_rng(1).integers(0, 256, shape, np.uint8)
    fitted = fit_map(grey, mask.shape, JI)
    assert np.array_equal(fitted, plain_ji.imresize(grey, mask.shape))
    assert offered(mask, grey) == pytest.approx(plain_ji.figures(mask, grey), abs=1e-6)
    mild = grey // 2 + 64  # so that neither direction overshoots and is clipped
    pillows = np.asarray(Image.fromarray(mild).resize((64, 48), Image.Resampling.BICUBIC), int)
    assert np.abs(fit_map(mild, mask.shape, JI) - pillows)[5:-5, 5:-5].max() <= 1


def test_real_maps_score_alike_under_both_profiles(real_data):
    """As the toolboxes themselves do, where none of the special cases arises."""
    folder = real_data / "reference" / "metrics"
    for mask, [grey] in pair_folders(folder / "gt", [folder / "pred" / "DSS"]).scenes[:3]:
        pair = read_mask(mask), read_grey(grey)
        assert offered(*pair) == pytest.approx(offered(*pair, DEFAULT), abs=1e-11)


def test_folders_are_scored_by_the_profile(tmp_path):
    (tmp_path / "a.png").write_bytes(encode_png(rectangle((0, 30), (0, 64))))
    [[scores]] = score_pairs(pair_folders(tmp_path, [tmp_path]), JI)
    assert scores.e_adaptive == pytest.approx(0.25, abs=1e-3)
