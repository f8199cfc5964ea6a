"""95% intervals by resampling groups, since the scenes of one room are not independent."""

import math
from collections.abc import Sequence

import numpy as np

from pipeline.metrics.dataset import CURVE_MAXIMA, METRICS, Scores
from pipeline.metrics.resampling import Estimate, Limits, draws, numbered, with_interval

__all__ = ["Estimate", "estimate", "mean_estimate", "share_estimate"]

METRIC_LIMITS = (0.0, 1.0)


def estimate(scores: Sequence[Scores], groups: Sequence[str]) -> dict[str, Estimate]:
    """Every key of METRICS, with the values of `summarise`. `groups` has each scene's group.

    Methods scored on the same groups get the same draws. Under two groups there is no interval.
    """
    estimates = {}
    for key in METRICS:
        if key in CURVE_MAXIMA:
            curves = np.array([scene.curve(CURVE_MAXIMA[key]) for scene in scores])
            estimates[key] = _highest_mean(curves, groups, METRIC_LIMITS)
        else:
            values = [scene.value(key) for scene in scores]
            estimates[key] = mean_estimate(values, groups, METRIC_LIMITS)
    return estimates


def mean_estimate(
    values: Sequence[float | None], groups: Sequence[str], limits: Limits = (-math.inf, math.inf)
) -> Estimate:
    """The mean over the scenes whose value is not None. The interval stays within `limits`."""
    known = [pair for pair in zip(values, groups, strict=True) if pair[0] is not None]
    column = np.array([[value] for value, _ in known], dtype=np.float64)
    return _highest_mean(column, [group for _, group in known], limits)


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


def _highest_mean(table: np.ndarray, groups: Sequence[str], limits: Limits) -> Estimate:
    """The highest column mean of a table with one row a scene, chosen anew in every draw."""
    if not len(table):
        return Estimate(None, None, None, 0)
    value = float(table.mean(axis=0).max())
    group_of = numbered(groups)
    sizes = np.bincount(group_of)
    if len(sizes) < 2:
        return Estimate(value, None, None, len(table))
    totals = np.add.reduceat(table[np.argsort(group_of)], sizes.cumsum() - sizes)
    resampled = [(taken @ totals).max(axis=1) / (taken @ sizes) for taken in draws(len(sizes))]
    return with_interval(value, np.concatenate(resampled), len(sizes), len(table), limits)
