"""Mean opinion scores on the 1-5 scale, with 95% intervals."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # loads scipy.sparse at its first use, which the `mos` command never makes
from scipy.special import stdtr, stdtrit

from pipeline.errors import InputError
from pipeline.opinion import BEST, WORST
from pipeline.stats.differences import TIE, Difference, corrected, pairs_of
from pipeline.stats.resampling import Estimate, draws, numbered, with_interval


@dataclass(frozen=True)
class Opinion:
    """One stimulus's MOS. `ci95` is the half-width by Student's t, and None for a single vote."""

    n: int
    mos: float
    ci95: float | None


def mean_opinion(scores: Sequence[float]) -> Opinion:
    """Returns the MOS of one stimulus's votes, of which there must be at least one."""
    n = len(scores)
    if not n:
        raise InputError("there are no votes to average")
    ci95 = float(stdtrit(n - 1, 0.975) * np.std(scores, ddof=1) / math.sqrt(n)) if n > 1 else None
    return Opinion(n, float(np.mean(scores)), ci95)


def pooled_opinions(
    scores: np.ndarray,
    viewers: Sequence[Hashable],
    groups: Sequence[Hashable],
    scenes: Sequence[Hashable],
) -> tuple[list[Estimate], list[Difference]]:
    """For each row of methods x votes, the mean of its scenes' MOS; and their paired differences.

    A column is one viewer's scores of one scene; n is votes. Intervals resample viewers and groups
    at once, so they speak of other people seeing other rooms, and need two of each.

    A p-value is Student's, from the spread of the resampled differences: swapping within viewers
    or within groups would ignore the other.
    """
    count = scores.shape[1]
    if not count == len(viewers) == len(groups) == len(scenes):
        raise ValueError("every vote needs a score, a viewer, a group and a stimulus")
    if not count:
        return [Estimate(None, None, None, 0)] * len(scores), []
    viewer_of, scene_of = numbered(viewers), numbered(scenes)
    group_of = numbered([groups[vote] for vote in np.unique(scene_of, return_index=True)[1]])
    votes, *totals = (
        scipy.sparse.csr_array((row, (viewer_of, scene_of))) for row in (np.ones(count), *scores)
    )
    values = np.array([np.mean(each.sum(axis=0) / votes.sum(axis=0)) for each in totals])
    fewest = min(votes.shape[0], int(group_of.max()) + 1)
    if fewest < 2:
        return [Estimate(float(value), None, None, count) for value in values], []
    resampled = _resample(votes, totals, group_of)
    estimates = [
        with_interval(float(value), row, fewest, count, (WORST, BEST))
        for value, row in zip(values, resampled, strict=True)
    ]
    first, second = pairs_of(len(scores))
    gaps, spread = values[first] - values[second], resampled[first] - resampled[second]
    errors = spread.std(axis=1) * math.sqrt(fewest / (fewest - 1))
    p_values = 2 * stdtr(fewest - 1, -np.abs(gaps) / np.maximum(errors, TIE))
    # Where all agree exactly there is no spread, but a few signs alone prove little.
    p_values = np.where(errors > TIE, p_values, np.where(gaps, 2.0 ** (1 - fewest), 1))
    intervals = [
        with_interval(float(gap), row, fewest, count, (WORST - BEST, BEST - WORST))
        for gap, row in zip(gaps, spread, strict=True)
    ]
    return estimates, corrected(len(scores), intervals, p_values)


def _resample(
    votes: "scipy.sparse.csr_array", totals: "list[scipy.sparse.csr_array]", group_of: np.ndarray
) -> np.ndarray:
    """Methods x draws, from viewers x scenes tables of votes cast and of each method's scores."""
    blocks = []
    panels, rooms = draws(votes.shape[0], stream=1), draws(int(group_of.max()) + 1)
    for panel, taken in zip(panels, rooms, strict=True):
        cast = panel @ votes
        # A scene that none of the drawn viewers rated drops out of that draw.
        weights = taken[:, group_of] * (cast > 0)
        shown, shares = weights.sum(axis=1), weights / np.maximum(cast, 1)
        pooled = np.array([(shares * (panel @ each)).sum(axis=1) for each in totals])
        blocks.append(pooled[:, shown > 0] / shown[shown > 0])
    return np.hstack(blocks)
