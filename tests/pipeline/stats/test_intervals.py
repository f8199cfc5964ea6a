from dataclasses import astuple, replace

import numpy as np
import pytest
from scipy import stats
from scipy.stats import binomtest

from pipeline.metrics.dataset import CURVE_MAXIMA, METRICS, summarise
from pipeline.metrics.scoring import Truth
from pipeline.stats.intervals import (
    Estimate,
    estimate,
    mean_estimate,
    mean_estimates,
    median_estimates,
    peak_estimate,
    share_estimate,
)
from tests.pipeline.metrics.made_pairs import made_pairs

SCENES = [Truth(mask).score(grey) for mask, grey in made_pairs().values()]


def alone(count):
    return [f"room {number}" for number in range(count)]


@pytest.mark.parametrize("count", [8, 18, 200])
def test_scenes_on_their_own_get_about_students_interval(count):
    values = np.random.default_rng(count).normal(0.5, 0.1, count)
    found = mean_estimate(values.tolist(), alone(count))
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.value, found.n) == (pytest.approx(values.mean()), count)
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.05 * (high - low))


@pytest.mark.slow
def test_intervals_cover_the_true_mean_of_twelve_rooms_95_times_in_100():
    random = np.random.default_rng(0)
    room_of = np.repeat(np.arange(12), [1, 2, 3, 4] * 3)
    covered = 0
    for _ in range(1000):
        values = random.normal(size=12)[room_of] + random.normal(0, 0.3, len(room_of))
        found = mean_estimate(values.tolist(), room_of.astype(str).tolist())
        covered += found.low <= 0 <= found.high
    assert 925 <= covered <= 975


def test_more_frames_of_the_same_rooms_do_not_narrow_the_interval():
    values = [0.2, 0.9, 0.4, 0.5, 0.7]
    once, often = mean_estimate(values, alone(5)), mean_estimate(values * 9, alone(5) * 9)
    assert astuple(often) == pytest.approx(astuple(replace(once, n=45)))


def test_the_order_of_the_scenes_does_not_matter():
    groups = [f"room {number % 7}" for number in range(len(SCENES))]
    forwards, backwards = estimate(SCENES, groups), estimate(SCENES[::-1], groups[::-1])
    for key in METRICS:
        assert astuple(forwards[key]) == pytest.approx(astuple(backwards[key]))


@pytest.mark.slow
def test_every_figure_is_the_tables_and_lies_in_its_interval():
    found = estimate(SCENES, alone(len(SCENES)))
    assert {key: found[key].value for key in found} == pytest.approx(summarise(SCENES))
    assert all(0 <= each.low < each.value < each.high <= 1 for each in found.values())
    assert found["auc"].n == found["s"].n - 5  # the empty and full masks


@pytest.mark.slow
def test_max_f_finds_its_threshold_anew_in_every_draw():
    """Half the scenes peak at one threshold and half at another, so no draw is under 0.5."""
    peaks = [np.broadcast_to(np.arange(256.0) == place, (5, 256)) * 1.0 for place in (9, 99)]
    found = estimate([replace(SCENES[0], curves=curves) for curves in peaks * 10], alone(20))
    assert found["f_max"].low == found["f_max"].value == 0.5 < found["f_max"].high


def test_one_group_has_no_interval_and_no_scene_has_no_value():
    assert mean_estimate([0.25, 0.75], ["a", "a"]) == Estimate(0.5, None, None, 2)
    assert mean_estimate([0.25, None], ["a", "b"]) == Estimate(0.25, None, None, 1)
    assert estimate([], []) == dict.fromkeys(METRICS, Estimate(None, None, None, 0))


def test_scenes_without_a_group_stand_alone():
    values = [0.2, 0.9, 0.4]
    assert mean_estimate(values, [""] * 3) == mean_estimate(values, alone(3))


def test_an_interval_stays_within_the_scale():
    found = mean_estimate([0.1, 0.9], alone(2), limits=(0, 1))
    assert (found.low, found.high) == (0, 1)


@pytest.mark.parametrize("hit", [True, False])
def test_all_or_none_right_gets_the_exact_binomial_interval_over_groups(hit):
    found = share_estimate([hit] * 12, list("aabbccddeeff"))
    assert (found.low, found.high) == pytest.approx(binomtest(6 * hit, 6).proportion_ci())


def test_a_large_sample_gets_scipys_percentile_interval():
    values = np.random.default_rng(3).beta(5, 1, 400)
    theirs = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    found = mean_estimate(values.tolist(), alone(400))
    assert (found.low, found.high) == pytest.approx(theirs, abs=0.04 * (theirs.high - theirs.low))


@pytest.mark.slow
@pytest.mark.parametrize(("count", "least"), [(10, 0.91), (30, 0.93)])
def test_intervals_of_skewed_scores_cover_about_as_often(count, least):
    """A good method's scores crowd against 1. Beta(5, 1) has the mean 5 / 6."""
    table = np.random.default_rng(count).beta(5, 1, (count, 1000))
    found = mean_estimates(table, alone(count), (0, 1))
    assert least <= np.mean([each.low <= 5 / 6 <= each.high for each in found]) <= 0.97


@pytest.mark.slow
def test_intervals_of_max_f_cover_the_true_peak():
    random, thresholds = np.random.default_rng(4), np.linspace(0, 1, 32)

    def curves(count):
        peaks, places = random.uniform(0.4, 1, (count, 1)), random.normal(0.5, 0.1, (count, 1))
        return peaks * np.exp(-8 * (thresholds - places) ** 2)

    true = curves(200_000).mean(axis=0).max()
    found = [peak_estimate(CURVE_MAXIMA["f_max"], curves(18), alone(18)) for _ in range(400)]
    assert 0.92 <= np.mean([each.low <= true <= each.high for each in found]) <= 0.98


@pytest.mark.parametrize("key", ["f_max_pr", "ber_min"])
def test_the_interval_of_a_best_threshold_is_scipys_bootstrap_of_it(key):
    random, rising = np.random.default_rng(6), np.linspace(0, 1, 16)
    first, second = (random.beta(5, 2, (400, 1)) * ramp**0.3 for ramp in (rising, rising[::-1]))

    def best(rows):
        a, b = first[rows].mean(axis=0), second[rows].mean(axis=0)
        return (1.3 * a * b / (0.3 * a + b)).max() if key == "f_max_pr" else (1 - a * b[0]).min()

    if key == "ber_min":
        second[:] = 1
    columns = np.hstack([first, second]) if key == "f_max_pr" else 1 - first
    found = peak_estimate(CURVE_MAXIMA[key], columns, alone(400))
    theirs = stats.bootstrap([np.arange(400)], best, method="percentile", n_resamples=3000, rng=0)
    low, high = theirs.confidence_interval
    assert found.value == pytest.approx(best(np.arange(400)))
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.05 * (high - low))


def test_the_median_ignores_a_slow_first_map_and_its_interval_covers():
    (found,) = median_estimates(np.array([[20.0], [0.1], [0.3], [0.2], [0.2]]), alone(5))
    assert found.value == 0.2
    found = median_estimates(np.random.default_rng(5).lognormal(size=(30, 1000)), alone(30))
    assert 0.93 <= np.mean([each.low <= 1 <= each.high for each in found]) <= 0.98
