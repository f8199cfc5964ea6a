import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pipeline.errors import InputError
from pipeline.formats.votes import read_votes
from pipeline.opinion.mos import Opinion, mean_opinion, pooled_opinions
from pipeline.stats.intervals import Estimate


def half_width(scores):
    """SciPy's."""
    low, high = stats.ttest_1samp(scores, 0).confidence_interval()
    return (high - low) / 2


def pool(table, groups=None):
    """A row a viewer and a column a stimulus; NaN where there is no vote."""
    viewers, stimuli = np.nonzero(~np.isnan(table))
    groups = stimuli if groups is None else np.asarray(groups)[stimuli]
    labels = (column.tolist() for column in (viewers, groups, stimuli))
    return pooled_opinions(table[viewers, stimuli][None], *labels)[0][0]


@pytest.mark.parametrize("scores", [[1, 5], [3, 4, 4, 5, 2], [2, 3] * 19])
def test_the_half_width_is_students(scores):
    n = len(scores)
    assert mean_opinion(scores) == Opinion(n, sum(scores) / n, pytest.approx(half_width(scores)))


def test_few_or_equal_votes():
    assert mean_opinion([4]) == Opinion(1, 4, None)
    assert mean_opinion([4, 4, 4]) == Opinion(3, 4, 0)
    with pytest.raises(InputError, match="no votes"):
        mean_opinion([])


@pytest.mark.filterwarnings("ignore:Precision loss")  # SciPy, on a unanimous stimulus
@pytest.mark.parametrize(("suffix", "viewers"), [("", 26), ("_last4outliers", 30)])
def test_netflixs_votes_agree_with_pandas_and_scipy(real_data, suffix, viewers):
    path = real_data / "ratings" / f"NFLX_dataset_public_raw{suffix}.csv"
    votes = read_votes(path)
    by_stimulus = pd.read_csv(path).groupby("stimulus")["score"]
    assert len(by_stimulus) == 79
    for stimulus, scores in by_stimulus:
        found = mean_opinion([vote.score for vote in votes if vote.stimulus == stimulus])
        assert found.n == viewers
        assert (found.mos, found.ci95) == pytest.approx((scores.mean(), half_width(scores)))


def test_the_pooled_score_of_the_itu_sample_is_the_mean_of_its_published_ones(real_data):
    """Those are of the subject model, whose biases sum to 0. The few missing votes part them."""
    table = np.loadtxt(real_data / "ratings/itut_p910_sample_data.csv", delimiter=",").T
    published = json.loads((real_data / "ratings/itut_p910_sample_expected.json").read_text())
    found = pool(table)
    assert found.value == pytest.approx(np.nanmean(table, axis=0).mean(), abs=1e-12)
    assert found.value == pytest.approx(np.mean(published["mos_j"]), abs=2e-3)


def test_stimuli_weigh_equally_however_many_votes_they_have():
    found = pool(np.array([[5, 1], [5, np.nan], [5, np.nan]]))
    assert (found.value, found.n) == (3, 4)
    assert 1 <= found.low < 3 < found.high <= 5


def test_the_interval_is_students_over_whichever_of_viewers_and_rooms_differ():
    levels = np.random.default_rng(1).normal(3, 0.5, 15)
    table = np.tile(levels, (15, 1))
    for found in (pool(table), pool(table.T)):
        assert (found.high - found.low) / 2 == pytest.approx(half_width(levels), rel=0.1)


@pytest.mark.slow
def test_pooled_intervals_cover_the_true_score():
    random = np.random.default_rng(2)
    groups = np.arange(20) // 2
    covered = 0
    for _ in range(300):
        table = 3 + random.normal(0, 0.4, (8, 1)) + random.normal(0, 0.5, 10)[groups]
        table += random.normal(0, 0.6, table.shape)
        table[random.random(table.shape) < 0.2] = np.nan
        found = pool(table, groups)
        covered += found.low <= 3 <= found.high
    assert 0.93 <= covered / 300 < 1


def test_an_interval_needs_two_viewers_and_two_groups():
    assert pool(np.array([[2.0, 4]])) == Estimate(3, None, None, 2)
    assert pool(np.array([[2.0, 4], [3, 3]]), groups=[0, 0]) == Estimate(3, None, None, 4)
    assert pool(np.empty((0, 0))) == Estimate(None, None, None, 0)
