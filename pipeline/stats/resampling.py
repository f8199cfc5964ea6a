"""The seeded bootstrap behind every confidence interval. A draw is one resample."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy  # loads scipy.special at its first use, which a table without intervals never makes

DRAWS = 10_000
# Draws are used this many at a time, so that memory does not grow with their number.
BLOCK = 250
SEED = 2013
# Draws take a byte for each unit, so only a couple of larger sets are kept.
FEW_UNITS = 300

Limits = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    """A value, its 95% interval, and the number of scenes or votes that it is based on."""

    value: float | None
    low: float | None
    high: float | None
    n: int


def numbered(labels: Sequence[Hashable]) -> np.ndarray:
    """Numbers the labels from 0 in sorted order, so that draws do not depend on the order given.

    An empty label is no group: each stands alone.
    """
    keys = [(str(label), place if label == "" else 0) for place, label in enumerate(labels)]
    numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
    return np.array([numbers[key] for key in keys], dtype=np.intp)


def draws(units: int, stream: int = 0) -> Iterator[np.ndarray]:
    """Blocks of BLOCK x units float64: how often each draw, with replacement, took each unit.

    They depend on nothing but the arguments. Different streams are independent.
    """
    for block in (_few_taken if units <= FEW_UNITS else _many_taken)(units, stream):
        yield block.astype(np.float64)


def _times_taken(units: int, stream: int) -> np.ndarray:
    random = np.random.default_rng([SEED, stream])
    taken = np.empty((DRAWS // BLOCK, BLOCK * units), np.uint8)
    rows = np.arange(BLOCK)[:, None] * units
    for block in taken:
        chosen = rows + random.integers(units, size=(BLOCK, units))
        block[:] = np.bincount(chosen.ravel(), minlength=len(block))
    return taken.reshape(-1, BLOCK, units)


_few_taken, _many_taken = lru_cache(32)(_times_taken), lru_cache(2)(_times_taken)


def group_totals(table: np.ndarray, group_of: np.ndarray) -> np.ndarray:
    """The sum of the rows of each group, given each row's number from `numbered`."""
    sizes, ordered = np.bincount(group_of), table[np.argsort(group_of, kind="stable")]
    if len(sizes) == len(table):  # each scene stands alone, as in most benchmarks
        return ordered
    return np.add.reduceat(ordered, sizes.cumsum() - sizes)


def with_interval(
    value: float, resampled: np.ndarray, units: int, n: int, limits: Limits
) -> Estimate:
    """The percentile interval, widened about `value` as Student's t widens a normal one.

    Plain percentiles are too narrow for the dozen rooms of a typical study. `units`, at least 2,
    is how many things were resampled.
    """
    student, normal = scipy.special.stdtrit(units - 1, 0.975), scipy.special.ndtri(0.975)
    widening = math.sqrt(units / (units - 1)) * student / normal
    below, above = np.quantile(resampled, [0.025, 0.975])
    low = max(value + widening * (below - value), limits[0])
    high = min(value + widening * (above - value), limits[1])
    return Estimate(value, float(min(low, value)), float(max(high, value)), n)
