import csv
import json

import numpy as np
import pytest
from scipy.ndimage import zoom
from sklearn.metrics import confusion_matrix, roc_auc_score

from pipeline.formats.pictures import read_grey, read_mask
from pipeline.metrics.dataset import METRICS, summarise
from pipeline.metrics.folders import pair_folders, score_pairs
from pipeline.metrics.levels import count_values
from pipeline.metrics.scoring import Truth
from tests.pipeline.metrics.made_pairs import STORED, made_pairs

PAIRS = made_pairs()
PYSODMETRICS = json.loads(STORED.read_text())


def score(name):
    mask, grey = PAIRS[name]
    return Truth(mask).score(grey)


@pytest.mark.parametrize("name", PAIRS)
def test_made_pairs_score_as_in_pysodmetrics(name):
    scores = score(name)
    ours = {key: scores.value(key) for key in METRICS if key != "auc"}
    assert ours == pytest.approx(PYSODMETRICS[name], abs=1e-6)
    assert np.isfinite(scores.curves).all()


@pytest.mark.parametrize("method", ["DSS", "PiCANet"])
def test_real_maps_score_as_in_pysodmetrics(real_data, method):
    folder = real_data / "reference" / "metrics"
    with (folder / "per_image.csv").open() as table:
        stored = {row["image"]: row for row in csv.DictReader(table) if row["method"] == method}
    pairing = pair_folders(folder / "gt", [folder / "pred" / method])
    scenes = [scores for [scores] in score_pairs(pairing)]
    for (mask, _), scores in zip(pairing.scenes, scenes, strict=True):
        expected = {key: float(value) for key, value in stored[mask.stem].items() if key in METRICS}
        assert len(expected) == 10
        assert {key: scores.value(key) for key in expected} == pytest.approx(expected, abs=1e-6)
    whole = json.loads((folder / "dataset.json").read_text())[method]
    found = {"images": len(scenes), **summarise(scenes)}
    assert {key: found[key] for key in whole} == pytest.approx(whole, abs=1e-6)


def test_iou_dice_ber_and_max_f_pr_of_a_set_are_pysodmetrics():
    found = summarise([score(name) for name, (m, grey) in PAIRS.items() if m.shape == grey.shape])
    expected = PYSODMETRICS["all of one size"]
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.slow
def test_both_kinds_of_max_f_on_the_sod_benchmark(real_data):
    """The expected values are PySODMetrics 1.6.2's, to four places."""
    expected = {"AFNet": (0.9171, 0.9058), "PiCANet": (0.9127, 0.8998)}
    expected |= {"DSS": (0.8997, 0.8779), "Amulet": (0.8818, 0.8621)}
    folder = real_data / "sod-40"
    scenes = score_pairs(pair_folders(folder / "gt", [folder / "pred" / name for name in expected]))
    for values, scores in zip(expected.values(), zip(*scenes, strict=True), strict=True):
        found = summarise(scores)
        assert (found["f_max_pr"], found["f_max"]) == pytest.approx(values, abs=5e-5)


@pytest.mark.parametrize("name", ["ordinary", "inverted", "map of 0 and 1", "flat 77"])
def test_auc_is_scikit_learns(name):
    mask, grey = PAIRS[name]
    assert score(name).auc == pytest.approx(roc_auc_score(mask.ravel(), grey.ravel()), abs=1e-12)


def test_a_real_map_of_another_size_is_resized_to_its_mask(real_data):
    """Against SciPy's bilinear zoom, which rounds a little differently from OpenCV's."""
    mask = read_mask(real_data / "sod-mini/gt/DUT_0086.png")
    grey = read_grey(real_data / "sod-mini/pred/PD-Net/DUT_0086.png")
    factors = np.divide(mask.shape, grey.shape)
    resized = zoom(grey / 255, factors, order=1, grid_mode=True, mode="nearest")
    assert Truth(mask).score(grey).mae == pytest.approx(np.abs(resized - mask).mean(), abs=2e-4)


@pytest.mark.parametrize("threshold", [0, 1, 128, 254, 255])
def test_curves_count_the_pixels_at_or_above_each_threshold(threshold):
    mask, grey = PAIRS["speckled mask"]  # its map runs from 0 to 255, so nothing is stretched
    quiet, false, missed, hit = confusion_matrix(mask.ravel(), grey.ravel() >= threshold).ravel()
    expected = [hit / (hit + false), hit / (hit + missed), false / (false + quiet)]
    assert score("speckled mask").curves[:3, threshold] == pytest.approx(expected)


def test_empty_and_full_masks_leave_auc_only():
    ordinary, empty, full = scenes = [score(n) for n in ("ordinary", "empty mask", "full mask")]
    assert empty.auc is full.auc is None
    figures = summarise(scenes)
    assert figures["auc"] == ordinary.auc
    assert figures["f_adaptive"] == pytest.approx((ordinary.f_adaptive + 0 + full.f_adaptive) / 3)
    assert summarise([empty])["auc"] is None


def test_the_area_under_the_roc_curve_is_auc():
    scores = score("speckled mask")
    area = -np.trapezoid([*scores.curve("recall"), 0], [*scores.curve("fpr"), 0])
    assert area == pytest.approx(scores.auc)


def test_max_f_takes_one_threshold_for_all_scenes():
    """Each map is perfect at thresholds where the other is not, so the mean of maxima is 1."""
    mask = np.array([[1, 1, 0, 0]], bool).repeat(2, axis=0)
    maps = [255, 50, 0, 0], [255, 255, 200, 0]
    scenes = [Truth(mask).score(np.array([row] * 2, np.uint8)) for row in maps]
    assert [scores.value("f_max") for scores in scenes] == [1, 1]
    half_recalled = 1.3 * 0.5 / (0.3 + 0.5)
    assert summarise(scenes)["f_max"] == pytest.approx((1 + half_recalled) / 2)


def test_no_scenes_give_no_figures():
    assert summarise([]) == dict.fromkeys(METRICS)


def test_an_object_in_the_last_row_has_an_s_and_is_flagged():
    mask = np.zeros((8, 8), bool)
    mask[-1, 1:6] = True
    scores = Truth(mask).score(mask * np.uint8(255))
    assert scores.s == pytest.approx(1)
    assert scores.s_departs


def test_a_flat_grey_quadrant_has_no_variance_and_is_flagged():
    mask = np.zeros((10, 10), bool)
    mask[4, 4] = True
    scores = Truth(mask).score(np.full((10, 10), 51, np.uint8))
    # Three of four equal quadrants hold no object and score 1; the fourth scores 0.
    objects = 0.01 * 2 * 0.2 / (0.2**2 + 1) + 0.99 * 2 * 0.8 / (0.8**2 + 1)
    assert scores.s == pytest.approx((objects + 0.75) / 2)
    assert scores.s_departs
    assert not any(score(name).s_departs for name in ("ordinary", "perfect", "empty mask"))


def test_binary_maps_are_flagged_even_when_resized():
    mask, grey = PAIRS["perfect"]
    assert Truth(mask).score(grey[::2, ::2]).is_binary
    assert score("map of 0 and 1").is_binary
    assert not score("ordinary").is_binary
    assert not score("flat 77").is_binary


def test_a_truth_serves_many_maps_and_changes_none():
    mask, grey = PAIRS["ordinary"]
    truth, kept = Truth(np.asfortranarray(mask)), grey.copy()
    truth.score(PAIRS["inverted"][1])
    for layout in (grey, np.asfortranarray(grey), np.dstack([grey, grey])[..., 0]):
        assert summarise([truth.score(layout)]) == summarise([score("ordinary")])
    assert np.array_equal(grey, kept)
    assert truth.score(grey, weighted=False).f_weighted is None


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1)])
def test_thin_pictures_have_finite_figures(shape):
    ramp = np.arange(np.prod(shape), dtype=np.uint8).reshape(shape)
    figures = summarise([Truth(ramp % 3 == 0).score(ramp)])
    assert all(value is None or np.isfinite(value) for value in figures.values())


def test_arrays_of_the_wrong_type_are_refused():
    mask, grey = PAIRS["ordinary"]
    with pytest.raises(ValueError, match="bool"):
        Truth(mask * np.uint8(255))
    with pytest.raises(ValueError, match="uint8"):
        Truth(mask).score(grey / 255)


def test_counts_stay_exact_beyond_float32():
    assert count_values(np.zeros((4099, 4099), np.uint8))[0] == 4099**2
