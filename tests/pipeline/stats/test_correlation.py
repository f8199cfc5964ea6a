import numpy as np
import pytest
from scipy import stats

from pipeline.stats.correlation import _weighted, kendall, spearman, spearman_estimate


def tied(seed, count=30):
    first, noise = np.random.default_rng(seed).integers(6, size=(2, count)).astype(float)
    return first, first + noise


@pytest.mark.parametrize("seed", range(3))
def test_rank_correlations_with_ties_are_scipys(seed):
    first, second = tied(seed)
    assert spearman(first, second) == pytest.approx(stats.spearmanr(first, second).statistic)
    assert kendall(first, second) == pytest.approx(stats.kendalltau(first, second).statistic)


def test_kendalls_tau_is_tau_b_and_needs_two_known_values():
    """Of six pairs, four agree, one disagrees and one is tied in the first ranking."""
    tau = kendall(np.array([1.0, 2, 2, 3]), np.array([1.0, 2, 4, 3]))
    assert tau == pytest.approx((4 - 1) / np.sqrt(5 * 6))
    assert kendall(np.arange(2.0), -np.arange(2.0)) == pytest.approx(-1)
    assert kendall(np.ones(1), np.ones(1)) is None
    assert kendall(np.array([1, np.nan, 2]), np.arange(3.0)) is None


def test_a_draw_is_the_correlation_of_the_repeated_pairs():
    first, second = tied(4)
    weights = np.random.default_rng(0).integers(3, size=(5, 30))
    repeated = [stats.spearmanr(first.repeat(w), second.repeat(w)).statistic for w in weights]
    assert _weighted(first, second, weights * 1.0) == pytest.approx(repeated)


def test_missing_and_constant_values():
    rising = np.arange(4.0)
    assert spearman(np.array([1, np.nan, 2, 3]), rising) == pytest.approx(1)
    assert spearman(np.ones(4), rising) is kendall(np.ones(4), rising) is None
    assert spearman_estimate(np.full(4, np.nan), rising, list("abcd")).value is None
    assert spearman_estimate(rising, rising, list("aaaa")).low is None
    assert spearman_estimate(rising, -rising, list("aabb")).high == pytest.approx(-1)


@pytest.mark.slow
def test_intervals_cover_the_true_correlation_of_clustered_summaries():
    """Normal values with a correlation of r have a rank correlation of 6 / pi x asin(r / 2)."""
    random, room_of = np.random.default_rng(1), np.repeat(np.arange(15), 3)
    true, spread = 6 / np.pi * np.arcsin(0.3), [[1, 0.6], [0.6, 1]]
    covered = 0
    for _ in range(200):
        rooms, own = (random.multivariate_normal([0, 0], spread, count) for count in (15, 45))
        found = spearman_estimate(*(rooms[room_of] + own).T, room_of.astype(str).tolist())
        covered += found.low <= true <= found.high
    assert 0.92 <= covered / 200 <= 0.99
