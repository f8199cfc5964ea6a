"""Paired significance tests between methods that were scored on the same scenes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.stats.intervals import UNLIMITED
from pipeline.stats.resampling import (
    BLOCK,
    DRAWS,
    SEED,
    Estimate,
    draws,
    group_totals,
    numbered,
    with_interval,
)

LEVEL = 0.05
# So that the smallest p-value survives Holm's correction, however many pairs there are.
SWAPS_PER_PAIR = 50
# Mean differences closer than this are ties, which rounding must not decide.
TIE = 1e-12


@dataclass(frozen=True)
class Difference:
    """The `first` method's score minus the `second`'s (`gap`). `holm` is `p` after correction."""

    first: int
    second: int
    gap: Estimate
    p: float
    holm: float

    @property
    def is_significant(self) -> bool:
        return self.holm < LEVEL

    def reversed(self) -> "Difference":
        value, low, high = (end and -end for end in (self.gap.value, self.gap.high, self.gap.low))
        return Difference(
            self.second, self.first, Estimate(value, low, high, self.gap.n), self.p, self.holm
        )


def holm(p_values: np.ndarray) -> np.ndarray:
    """Returns the p-values after Holm's correction for multiple comparisons."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def pairs_of(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the indices of the first and of the second in every pair of `count` methods."""
    first, second = np.triu_indices(count, 1)
    return first, second


def corrected(count: int, gaps: Sequence[Estimate], p_values: np.ndarray) -> list[Difference]:
    """Returns the Difference of every pair, with Holm's correction across all of them.

    `gaps` and `p_values` are in the order of `pairs_of(count)`.
    """
    columns = zip(*pairs_of(count), gaps, p_values, holm(p_values), strict=True)
    return [Difference(int(a), int(b), gap, float(p), float(h)) for a, b, gap, p, h in columns]


def paired_differences(
    tables: Iterable[np.ndarray],
    groups: Sequence[str],
    score: Callable[[np.ndarray], np.ndarray] = lambda means: means.max(axis=-1),
) -> list[Difference]:
    """Tests every pair of methods. With fewer than two groups it returns nothing.

    A method's table has a row for each scene, and `score` turns the means of its columns into one
    number. A plain mean has one column. A metric such as max F passes its `Peak.best`.

    The two-sided p-value is from a permutation test that swaps the two methods within groups.
    """
    group_of = numbered(groups)
    sizes = np.bincount(group_of)
    if len(sizes) < 2:
        return []
    totals = [group_totals(table, group_of) for table in tables]
    if len(totals) < 2:
        return []
    first, second = pairs_of(len(totals))
    means = np.array([each.sum(axis=0) for each in totals]) / len(groups)
    observed = score(means)[first] - score(means)[second]
    resampled = np.hstack(
        [
            np.array([score(taken @ each / (taken @ sizes)[:, None]) for each in totals])
            for taken in draws(len(sizes))
        ]
    )
    gaps = [
        with_interval(float(gap), resampled[a] - resampled[b], len(sizes), len(groups), UNLIMITED)
        for a, b, gap in zip(first, second, observed, strict=True)
    ]
    wanted = max(DRAWS, SWAPS_PER_PAIR * len(gaps))
    is_exact = 2 ** len(sizes) <= wanted
    # Random swaps count the observed arrangement once more, which keeps the test valid.
    as_extreme, tried = np.full(len(gaps), int(not is_exact)), int(not is_exact)
    for swaps in _every_swap(len(sizes)) if is_exact else _random_swaps(len(sizes), wanted):
        moved = [swaps @ each / len(groups) for each in totals]
        for place, (a, b) in enumerate(zip(first, second, strict=True)):
            change = moved[b] - moved[a]
            gap = score(means[a] + change) - score(means[b] - change)
            as_extreme[place] += np.count_nonzero(np.abs(gap) >= abs(observed[place]) - TIE)
        tried += len(swaps)
    return corrected(len(totals), gaps, as_extreme / tried)


def can_be_significant(group_count: int, pair_count: int) -> bool:
    """Whether there are enough groups for any difference to be significant after correction."""
    return pair_count * 2.0 ** (1 - group_count) < LEVEL


def _every_swap(groups: int) -> Iterator[np.ndarray]:
    for start in range(0, 2**groups, BLOCK):
        patterns = np.arange(start, min(start + BLOCK, 2**groups))
        yield (patterns[:, None] >> np.arange(groups) & 1).astype(np.float64)


def _random_swaps(groups: int, count: int) -> Iterator[np.ndarray]:
    random = np.random.default_rng([SEED, 2])
    for _ in range(0, count, BLOCK):
        yield random.integers(2, size=(BLOCK, groups), dtype=np.uint8).astype(np.float64)
