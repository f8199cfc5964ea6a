"""Statistics of a stimuli x viewers table in which NaN is a missing vote. None of them warns."""

import numpy as np
from scipy.special import stdtrit


def count(table: np.ndarray, axis: int) -> np.ndarray:
    return np.count_nonzero(~np.isnan(table), axis=axis)


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Divides, giving NaN where `below` is not positive."""
    return above / np.where(below > 0, below, np.nan)


def mean(table: np.ndarray, axis: int) -> np.ndarray:
    return ratio(np.nansum(table, axis=axis), count(table, axis))


def deviations(table: np.ndarray) -> np.ndarray:
    """Each vote less its stimulus's mean."""
    return table - mean(table, 1)[:, None]


def shared(table: np.ndarray) -> np.ndarray:
    """Drops each vote that is alone on its stimulus, since it says nothing about its viewer."""
    return np.where(count(table, 1)[:, None] > 1, table, np.nan)


def half_widths(spread: np.ndarray) -> np.ndarray:
    """By stimulus, from its votes' deviations: Student's 95% half-width. NaN under two votes."""
    n = count(spread, 1)
    return stdtrit(np.maximum(n - 1, 1), 0.975) * np.sqrt(ratio(mean(spread**2, 1), n - 1))
