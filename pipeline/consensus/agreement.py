"""Measures how far annotators agree. `masks` are one HxW bool array per annotator, of one scene."""

from collections.abc import Sequence
from statistics import median, median_high

import numpy as np
from scipy.special import expit, logit

from pipeline.consensus.vote import vote_counts

# Ground truth is keyed by this: raise it whenever a change moves a score or a posterior.
AGREEMENT_VERSION = 2
# Chosen on the first half of MSRA-B: see docs/metrics.md.
LOW_SHARE = 0.8
# Stands in for the others' agreement on a scene that has no third annotator to compare with.
PAIR_AGREEMENT = 0.4
STAPLE_ROUNDS = 10_000
# On the annotators' rates, as in ITK.
STAPLE_TOLERANCE = 1e-7
# Keeps the logarithms of a faultless annotator's rates finite.
LEAST_RATE = 1e-15


def fleiss_kappa(masks: Sequence[np.ndarray]) -> float | None:
    """Fleiss' kappa over pixels. None for under two masks, or if all are empty or all are full."""
    annotators = len(masks)
    if annotators < 2:
        return None
    pixels = np.bincount(vote_counts(masks).ravel())
    votes = np.arange(len(pixels))
    share = pixels @ votes / (pixels.sum() * annotators)
    if share in (0, 1):
        return None
    split_pairs = np.average(votes * (annotators - votes), weights=pixels)
    return float(1 - split_pairs / (annotators * (annotators - 1) * share * (1 - share)))


def agreement_with_others(masks: Sequence[np.ndarray]) -> list[float | None]:
    """For each mask, the Dice coefficient that it reaches with at least half of the others.

    This is the upper median of its Dice with each of them, so a careless minority cannot lower it.
    Two empty masks have a Dice of 1. A mask without others gets None.
    """
    if len(masks) < 2:
        return [None] * len(masks)
    vote_counts(masks)  # refuses masks of different sizes
    bits = np.array([np.packbits(mask.astype(bool, copy=False)) for mask in masks])
    shared = np.array([np.bitwise_count(bits & own).sum(axis=1) for own in bits])
    sizes = np.add.outer(shared.diagonal(), shared.diagonal())
    dice = np.divide(2 * shared, sizes, out=np.ones(sizes.shape), where=sizes > 0)
    return [float(median_high(np.delete(row, own))) for own, row in enumerate(dice)]


def usual_agreement(others: Sequence[float]) -> float:
    """What to expect of an annotator on a scene, given the other annotators' agreement there."""
    return median(others) if len(others) > 1 else PAIR_AGREEMENT


def is_low_agreement(own: Sequence[float], usual: Sequence[float]) -> bool:
    """Whether an annotator agrees clearly less than is usual. Both lists have a value per scene.

    The gap must also pass three standard errors, since people differ widely on ambiguous scenes.
    """
    gaps = np.subtract(usual, own)
    is_beyond_chance = gaps.mean() > 3 * gaps.std(ddof=1) / np.sqrt(len(gaps))
    return bool(is_beyond_chance and np.mean(own) < LOW_SHARE * np.mean(usual))


def staple(masks: Sequence[np.ndarray]) -> np.ndarray:
    """HxW float64: the chance that each pixel is salient, by Warfield, Zou and Wells 2004.

    The prior is the mean share of pixels marked. One mask, or identical ones, give that mask.
    """
    counts = vote_counts(masks)
    if ((counts == 0) | (counts == len(masks))).all():
        return counts / len(masks)
    patterns, pattern_of_run, run_lengths = _vote_patterns(masks)
    posterior = _posterior(patterns, np.bincount(pattern_of_run, run_lengths))
    # One mask against an empty one is a tie at 0.5, which rounding noise must not decide.
    return np.repeat(posterior.round(10)[pattern_of_run], run_lengths).reshape(counts.shape)


def _vote_patterns(masks: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct 0/1 rows of who marked a pixel; each run of like pixels' row, and its length."""
    flat = [np.asarray(mask, dtype=bool).ravel() for mask in masks]
    changes = np.zeros(len(flat[0]) - 1, bool)
    for mask in flat:
        changes |= mask[1:] != mask[:-1]
    starts = np.flatnonzero(np.append(True, changes))
    marks = np.column_stack([mask[starts] for mask in flat])
    packed = np.packbits(marks, axis=1)
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, pattern_of_run = np.unique(keys, return_index=True, return_inverse=True)
    return marks[first].astype(np.float64), pattern_of_run, np.diff(starts, append=len(flat[0]))


def _posterior(patterns: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Alternates between the annotators' rates and the posterior, in log odds against underflow."""
    posterior = patterns.mean(axis=1)
    prior = logit(np.average(posterior, weights=pixels))
    rates = np.full((2, patterns.shape[1]), np.inf)
    for _ in range(STAPLE_ROUNDS):
        classes = np.array([posterior, 1 - posterior]) * pixels
        previous, rates = rates, classes @ patterns / classes.sum(axis=1, keepdims=True)
        hits, false_alarms = rates.clip(LEAST_RATE, 1 - LEAST_RATE)
        unmarked = prior + (np.log1p(-hits) - np.log1p(-false_alarms)).sum()
        posterior = expit(unmarked + patterns @ (logit(hits) - logit(false_alarms)))
        if np.abs(rates - previous).max() < STAPLE_TOLERANCE:
            break
    return posterior
