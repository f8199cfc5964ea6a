"""Which viewers stray from their panel. `votes` is stimuli x viewers, with NaN for missing."""

import math

import numpy as np

from pipeline.opinion.tables import count, deviations, mean, ratio

MAX_STRAY_SHARE = 0.05
MIN_IMBALANCE = 0.3
MIN_SHARED_STIMULI = 5
# Whole-number votes often fall exactly on a limit, where rounding must not decide.
SLACK = 1e-9


def screen_bt500(votes: np.ndarray) -> np.ndarray:
    """Bool by viewer: who is rejected by ITU-R BT.500. If every voter would be, no one is."""
    fails = fails_bt500(votes)
    return np.zeros_like(fails) if fails[count(votes, 0) > 0].all() else fails


def fails_bt500(votes: np.ndarray) -> np.ndarray:
    """Bool by viewer: whose votes are often far from the mean, and on both sides of it."""
    spread = deviations(votes)
    variance = mean(spread**2, 1)
    # With no spread, every vote would be both too high and too low.
    variance[variance < SLACK] = np.nan
    is_normal = np.abs(mean(spread**4, 1) / variance**2 - 3) <= 1 + SLACK
    # The standard divides by N for the kurtosis, but by N - 1 for the standard deviation.
    voters = count(votes, 1)
    deviation = np.sqrt(variance * ratio(voters, voters - 1))
    limit = np.where(is_normal, 2, math.sqrt(20)) * deviation - SLACK
    high, low = (spread >= limit[:, None]).sum(axis=0), (spread <= -limit[:, None]).sum(axis=0)
    strays_often = ratio(high + low, count(votes, 0)) > MAX_STRAY_SHARE
    return strays_often & (ratio(np.abs(high - low), high + low) < MIN_IMBALANCE)


def agreement_with_panel(votes: np.ndarray) -> list[float | None]:
    """Each viewer's Pearson correlation with the mean of the others, on the stimuli they share.

    None for fewer than 5 of those, or if either side does not vary.
    """
    others = ratio(np.nansum(votes, axis=1)[:, None] - votes, count(votes, 1)[:, None] - 1)
    correlations: list[float | None] = []
    for own, panel in zip(votes.T, others.T, strict=True):
        pairs = np.array([own, panel])[:, ~np.isnan(panel)]
        is_defined = pairs.shape[1] >= MIN_SHARED_STIMULI and np.ptp(pairs, axis=1).min() > SLACK
        correlations.append(float(np.corrcoef(pairs)[0, 1]) if is_defined else None)
    return correlations
