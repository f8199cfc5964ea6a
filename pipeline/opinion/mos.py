"""Mean opinion scores on the 1-5 scale, with 95% intervals."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from pipeline.errors import InputError
from pipeline.metrics.resampling import Estimate, draws, numbered, with_interval
from pipeline.opinion.scale import BEST, WORST


@dataclass(frozen=True)
class Opinion:
    """`ci95` is the half-width by Student's t, and None for a single vote."""

    n: int
    mos: float
    ci95: float | None


def mean_opinion(scores: Sequence[float]) -> Opinion:
    """Of one stimulus, which must have a vote."""
    n = len(scores)
    if not n:
        raise InputError("there are no votes to average")
    ci95 = float(stdtrit(n - 1, 0.975) * np.std(scores, ddof=1) / math.sqrt(n)) if n > 1 else None
    return Opinion(n, float(np.mean(scores)), ci95)


def pooled_opinion(
    scores: Sequence[float],
    viewers: Sequence[Hashable],
    groups: Sequence[Hashable],
    stimuli: Sequence[Hashable],
) -> Estimate:
    """The mean over stimuli of each one's MOS. Each argument has one entry a vote; n is votes.

    The interval resamples viewers and groups at once, so it speaks of other people seeing other
    rooms. It needs two of each.
    """
    if not len(scores) == len(viewers) == len(groups) == len(stimuli):
        raise ValueError("every vote needs a score, a viewer, a group and a stimulus")
    if not len(scores):
        return Estimate(None, None, None, 0)
    viewer_of, stimulus_of = numbered(viewers), numbered(stimuli)
    first_votes = np.unique(stimulus_of, return_index=True)[1]
    group_of = numbered([groups[vote] for vote in first_votes])
    totals, votes = np.zeros((2, viewer_of.max() + 1, len(first_votes)))
    np.add.at(totals, (viewer_of, stimulus_of), np.asarray(scores, dtype=np.float64))
    np.add.at(votes, (viewer_of, stimulus_of), 1)
    value = float(np.mean(totals.sum(axis=0) / votes.sum(axis=0)))

    viewer_count, group_count = len(votes), int(group_of.max()) + 1
    fewest = min(viewer_count, group_count)
    if fewest < 2:
        return Estimate(value, None, None, len(scores))
    resampled = []
    for panel, rooms in zip(draws(viewer_count, stream=1), draws(group_count), strict=True):
        cast = panel @ votes
        # A stimulus that none of the drawn viewers rated drops out of that draw.
        weights = rooms[:, group_of] * (cast > 0)
        pooled = (weights * (panel @ totals) / np.maximum(cast, 1)).sum(axis=1)
        shown = weights.sum(axis=1)
        resampled.append(pooled[shown > 0] / shown[shown > 0])
    return with_interval(value, np.concatenate(resampled), fewest, len(scores), (WORST, BEST))
