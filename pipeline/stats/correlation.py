"""Rank correlations: whether two measures put the same things in the same order."""

from collections.abc import Sequence

import numpy as np

from pipeline.stats.intervals import NOTHING
from pipeline.stats.resampling import Estimate, draws, numbered, with_interval

LIMITS = (-1.0, 1.0)
# Fisher's z is infinite at 1.
ALMOST_ONE = 1 - 1e-9


def spearman(first: np.ndarray, second: np.ndarray) -> float | None:
    """Spearman's rho, without the pairs that have a NaN. None if either side is constant."""
    known = ~np.isnan(first + second)
    (found,) = _weighted(first[known], second[known], np.ones((1, known.sum())))
    return None if np.isnan(found) else float(found)


def spearman_estimate(first: np.ndarray, second: np.ndarray, groups: Sequence[str]) -> Estimate:
    """Spearman's rho with a 95% interval, which resamples groups and is widened on Fisher's
    scale.
    """
    if (value := spearman(first, second)) is None:
        return NOTHING
    known = np.flatnonzero(~np.isnan(first + second))
    group_of = numbered([groups[place] for place in known.tolist()])
    units = int(group_of.max()) + 1
    if units < 2:
        return Estimate(value, None, None, len(known))
    resampled = np.concatenate(
        [_weighted(first[known], second[known], taken[:, group_of]) for taken in draws(units)]
    )
    centre, *others = np.arctanh(np.append(value, resampled).clip(-ALMOST_ONE, ALMOST_ONE))
    wide = with_interval(centre, np.array(others)[~np.isnan(others)], units, 0, (-np.inf, np.inf))
    low, high = np.tanh(np.array([wide.low, wide.high])).tolist()
    return Estimate(value, min(low, value), max(high, value), len(known))


def kendall(first: np.ndarray, second: np.ndarray) -> float | None:
    """Kendall's tau-b of two rankings. None if either is all ties or has a NaN."""
    from scipy.stats import kendalltau  # slow to import, and few pages need it

    tau = kendalltau(first, second).statistic if len(first) > 1 else np.nan
    return None if np.isnan(tau) else float(tau)


def _weighted(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row of `weights`: Spearman's rho when each pair is repeated that many times."""
    if not len(first):
        return np.full(len(weights), np.nan)
    a, b = _centred_ranks(first, weights), _centred_ranks(second, weights)
    spread = np.sqrt((weights * a * a).sum(axis=1) * (weights * b * b).sum(axis=1))
    return (weights * a * b).sum(axis=1) / np.where(spread > 0, spread, np.nan)


def _centred_ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Returns weighted ranks minus their mean. Ties share their middle rank."""
    _, level_of, counts = np.unique(values, return_inverse=True, return_counts=True)
    at_level = np.add.reduceat(weights[:, np.argsort(level_of)], counts.cumsum() - counts, axis=1)
    up_to = at_level.cumsum(axis=1)
    return (up_to - at_level / 2 - up_to[:, -1:] / 2)[:, level_of]
