import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pipeline.opinion.models import MODELS, agreement_with_panel, screen_bt500
from tests.pipeline.opinion.made_votes import simulated

pytestmark = pytest.mark.filterwarnings("error")
# The last vote is exactly 2 sample standard deviations out, and the kurtosis is 3.5.
ONE_HIGH, ONE_LOW = [2, 2, 3, 3, 3, 3, 5], [4, 4, 3, 3, 3, 3, 1]
EVEN = [1, 2, 3, 3, 3, 4, 5]


def rejected(rows):
    return np.flatnonzero(screen_bt500(np.array(rows, float))).tolist()


def test_a_viewer_must_stray_in_over_a_twentieth_of_votes_and_to_both_sides():
    assert rejected([ONE_HIGH, ONE_LOW] + [EVEN] * 37) == [6]
    assert rejected([ONE_HIGH, ONE_LOW] + [EVEN] * 38) == []
    assert rejected([ONE_HIGH] * 12 + [ONE_LOW] * 7) == [6]
    assert rejected([ONE_HIGH] * 13 + [ONE_LOW] * 7) == []


def test_the_share_is_of_the_stimuli_that_the_viewer_rated():
    assert rejected([ONE_HIGH, ONE_LOW] + [[1, 2, 3, 3, 4, 5, np.nan]] * 100) == [6]


def test_unanimous_stimuli_count_against_no_one():
    votes = simulated(0, stimuli=40, viewers=15)[1]
    assert rejected(votes) == []
    votes[:2] = 5
    assert rejected(votes) == []
    assert rejected([ONE_HIGH, ONE_LOW] + [[5] * 7] * 10) == [6]


def test_if_every_voter_fails_all_are_kept():
    rows = [[*np.roll(row, shift), np.nan] for row in (ONE_HIGH, ONE_LOW) for shift in range(7)]
    assert rejected(rows) == []
    assert "Every viewer failed" in MODELS["bt500"].fit(np.array(rows)).warning


def test_screening_warns_of_a_small_panel_and_of_pictures_left_without_votes():
    fit = MODELS["bt500"].fit(np.array([ONE_HIGH, ONE_LOW, [np.nan] * 6 + [5]]))
    np.testing.assert_array_equal(fit.scores, [16 / 6, 20 / 6, np.nan])
    assert "careful viewers by chance" in fit.warning
    assert "left out: 1." in fit.warning


def test_the_standard_deviation_divides_by_one_less_than_the_votes():
    """The last vote is 2 population standard deviations out, but only 1.79 of the standard's."""
    assert rejected([[3, 3, 3, 3, 4], [3, 3, 3, 3, 2]]) == []


@pytest.mark.parametrize("suffix", ["", "_last4outliers"])
def test_netflixs_viewers_are_screened_as_by_scipys_statistics(real_data, suffix):
    table = pd.read_csv(real_data / "ratings" / f"NFLX_dataset_public_raw{suffix}.csv")
    votes = table.pivot(index="stimulus", columns="subject", values="score").to_numpy()
    varied = votes[np.ptp(votes, axis=1) > 0]
    kurtosis = stats.kurtosis(varied, axis=1, fisher=False)[:, None]
    limit = np.where((kurtosis >= 2) & (kurtosis <= 4), 2, 20**0.5)
    scores = stats.zscore(varied, axis=1, ddof=1)
    strays = zip((scores >= limit).sum(axis=0), (scores <= -limit).sum(axis=0), strict=True)
    expected = [
        viewer
        for viewer, (high, low) in enumerate(strays)
        if high + low > 0.05 * len(votes) and abs(high - low) < 0.3 * (high + low)
    ]
    assert rejected(votes) == expected == ([26, 29] if suffix else [])


def test_the_four_added_outliers_agree_least_with_netflixs_panel(real_data):
    table = pd.read_csv(real_data / "ratings/NFLX_dataset_public_raw_last4outliers.csv")
    votes = table.pivot(index="stimulus", columns="subject", values="score").to_numpy()
    assert set(np.argsort(agreement_with_panel(votes))[:4]) == {26, 27, 28, 29}


def test_agreement_is_pandas_correlation_with_the_mean_of_the_others():
    table = pd.DataFrame(simulated(3, viewers=4, missing=0.5, careless=1)[1])
    expected = [table[own].corr(table.drop(columns=own).mean(axis=1)) for own in table]
    assert agreement_with_panel(table.to_numpy()) == pytest.approx(expected)


def test_agreement_needs_five_shared_stimuli_and_variation():
    scale = [1, 2, 3, 4, 5]
    votes = np.array([scale, scale[::-1]], float).T
    assert agreement_with_panel(votes) == pytest.approx([-1, -1])
    votes[0, 0] = np.nan
    assert agreement_with_panel(votes) == [None, None]
    assert agreement_with_panel(np.array([scale, [3.3] * 5]).T) == [None, None]
    assert agreement_with_panel(np.array([scale], float).T) == [None]
