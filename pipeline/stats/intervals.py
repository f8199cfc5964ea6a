"""95% intervals by resampling groups, since the scenes of one room are not independent."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from pipeline.metrics.dataset import CURVE_MAXIMA, METRICS, Peak, Scores
from pipeline.stats.resampling import Estimate, Limits, draws, group_totals, numbered, with_interval

__all__ = ["Estimate", "estimate", "mean_estimate", "share_estimate"]

METRIC_LIMITS = (0.0, 1.0)
UNLIMITED = (-math.inf, math.inf)
NOTHING = Estimate(None, None, None, 0)
# A threshold this many standard errors behind the best one wins in no draw.
HOPELESS = 8


def estimate(scores: Sequence[Scores], groups: Sequence[str]) -> dict[str, Estimate]:
    """Returns every metric's value, as in `summarise`, with its interval.

    `groups` has each scene's group. Methods scored on the same groups get the same resamples. With
    fewer than two groups there is no interval.
    """
    estimates = {}
    for key in METRICS:
        if peak := CURVE_MAXIMA.get(key):
            columns = np.array([peak.columns(scene.curves) for scene in scores])
            estimates[key] = peak_estimate(peak, columns, groups)
        else:
            values = [scene.value(key) for scene in scores]
            estimates[key] = mean_estimate(values, groups, METRIC_LIMITS)
    return estimates


def mean_estimate(
    values: Sequence[float | None], groups: Sequence[str], limits: Limits = UNLIMITED
) -> Estimate:
    """The mean over the scenes whose value is not None. The interval stays within `limits`."""
    return mean_estimates(np.array(values, np.float64).reshape(-1, 1), groups, limits)[0]


def mean_estimates(
    table: np.ndarray, groups: Sequence[str], limits: Limits = UNLIMITED
) -> list[Estimate]:
    """The mean of each column of a table with a row for each scene, leaving out NaN."""
    alike = defaultdict(list)
    for place, column in enumerate(table.T):
        alike[np.isnan(column).tobytes()].append(place)
    estimates = [NOTHING] * table.shape[1]
    for places in alike.values():
        known = np.flatnonzero(~np.isnan(table[:, places[0]])).tolist()
        found = _means(table[np.ix_(known, places)], [groups[row] for row in known], limits)
        for place, each in zip(places, found, strict=False):
            estimates[place] = each
    return estimates


def _means(table: np.ndarray, groups: Sequence[str], limits: Limits) -> list[Estimate]:
    if not len(table):
        return []
    values, group_of = [float(column.mean()) for column in table.T], numbered(groups)
    sizes = np.bincount(group_of)
    if len(sizes) < 2:
        return [Estimate(value, None, None, len(table)) for value in values]
    totals = group_totals(table, group_of)
    resampled = np.vstack(
        [taken @ totals / (taken @ sizes)[:, None] for taken in draws(len(sizes))]
    )
    return [
        with_interval(value, column, len(sizes), len(table), limits)
        for value, column in zip(values, resampled.T, strict=True)
    ]


def median_estimates(table: np.ndarray, groups: Sequence[str]) -> list[Estimate]:
    """Of each column, by Woodruff's interval: that of the share of the scenes below the median,
    read back as quantiles.
    """
    if not len(table):
        return [NOTHING] * table.shape[1]
    medians = np.median(table, axis=0)
    below = (np.sign(medians - table) + 1) / 2
    estimates = []
    for column, median, share in zip(
        table.T, medians, mean_estimates(below, groups, METRIC_LIMITS), strict=True
    ):
        low = high = None
        if share.low is not None and share.high is not None:
            low, high = np.quantile(column, [min(share.low, 0.5), max(share.high, 0.5)]).tolist()
        estimates.append(Estimate(float(median), low, high, share.n))
    return estimates


def share_estimate(hits: Sequence[bool], groups: Sequence[str]) -> Estimate:
    """The share of hits. All or none would resample to a certainty that a few groups cannot give,
    so those get the exact binomial interval, counting groups.
    """
    found = mean_estimate([float(hit) for hit in hits], groups, METRIC_LIMITS)
    if found.low is None or found.value not in (0, 1):
        return found
    bound = 0.025 ** (1 / (numbered(groups).max() + 1))
    low, high = (bound, 1.0) if found.value else (0.0, 1 - bound)
    return Estimate(found.value, float(low), float(high), found.n)


def peak_estimate(peak: Peak, columns: np.ndarray, groups: Sequence[str]) -> Estimate:
    """A score at the best threshold, which is found anew in every draw.

    `columns` has a row for each scene, from `peak.columns`.
    """
    if not (count := len(columns)):
        return NOTHING
    means, group_of = columns.mean(axis=0), numbered(groups)
    value, sizes = float(peak.best(means)), np.bincount(group_of)
    if len(sizes) < 2:
        return Estimate(value, None, None, count)
    totals, scores = group_totals(columns, group_of), peak.by_threshold(means)
    behind = np.abs(scores - value)
    # How far each group moves the score at each threshold.
    moves = peak.by_threshold(means + (totals - np.outer(sizes, means)) / count) - scores
    errors = np.linalg.norm(moves - moves[:, [behind.argmin()]], axis=0)
    totals = totals[:, np.tile(behind <= HOPELESS * errors, len(peak.curves))]
    resampled = [
        peak.best(taken @ totals / (taken @ sizes)[:, None]) for taken in draws(len(sizes))
    ]
    return with_interval(value, np.concatenate(resampled), len(sizes), count, METRIC_LIMITS)
