"""The S-measure (Fan et al. 2017), from counts of values.

Sums stay whole numbers for as long as they can. The measure jumps where a variance is 0, and
rounding noise must not decide that.
"""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from pipeline.metrics.levels import VALUES, Stretch

EPSILON = 2.0**-52


def centre_of(mask: np.ndarray, halves_up: bool) -> tuple[int, int]:
    """The first row and column after the mask's centroid, whose halves otherwise round to even.

    The four quadrants meet there. Some may be empty.
    """
    profiles = [cv2.reduce(mask, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel() for axis in (1, 0)]
    area = int(profiles[0].sum()) or 1
    centroid = (int(profile @ np.arange(len(profile))) / area for profile in profiles)
    row, column = ((math.floor(at + 0.5) if halves_up else round(at)) + 1 for at in centroid)
    return row, column


@dataclass(slots=True)
class _Sums:
    """Sums over some pixels of their value minus the stretch's low end."""

    n: int
    total: int
    squares: int

    def __add__(self, other: "_Sums") -> "_Sums":
        return _Sums(self.n + other.n, self.total + other.total, self.squares + other.squares)

    def mean(self, span: int) -> float:
        return self.total / (self.n * span)

    def variance(self, span: int) -> float:
        return (self.n * self.squares - self.total**2) / (self.n * max(self.n - 1, 1) * span**2)


def s_measure(counts: np.ndarray, stretch: Stretch) -> tuple[float, bool]:
    """S, and whether a quadrant is one that other toolboxes score as NaN or by chance.

    `counts` is 4x2x256: quadrant, then background and foreground, then value.
    """
    powers = _powers(stretch.low)
    parts = [(_Sums(*back), _Sums(*fore)) for back, fore in (counts @ powers).tolist()]
    back, fore = (sum(side, _Sums(0, 0, 0)) for side in zip(*parts, strict=True))
    span = stretch.span
    if not fore.n:
        return 1 - back.mean(span), False
    if not back.n:
        return fore.mean(span), False
    objects = fore.n * _object_similarity(fore.mean(span), fore.variance(span))
    objects += back.n * _object_similarity(1 - back.mean(span), back.variance(span))
    regions = sum((b.n + f.n) * _region_similarity(b + f, f, span) for b, f in parts if b.n + f.n)
    departs = any(_is_degenerate(b, f, span) for b, f in parts)
    return max(0.0, (objects + regions) / (2 * (fore.n + back.n))), departs


@cache
def _powers(low: int) -> np.ndarray:
    return (VALUES - low)[:, None] ** np.arange(3)


def _is_degenerate(back: _Sums, fore: _Sums, span: int) -> bool:
    """Empty, or of one class under a flat grey, whose mean floating point cannot hold."""
    if back.n and fore.n:
        return False
    whole = back + fore
    return not whole.n or (whole.n > 1 and not whole.variance(span) and 0 < whole.mean(span) < 1)


def _object_similarity(mean: float, variance: float) -> float:
    return 2 * mean / (mean**2 + 1 + math.sqrt(variance) + EPSILON)


def _region_similarity(whole: _Sums, fore: _Sums, span: int) -> float:
    n = whole.n
    mask = _Sums(n, fore.n, fore.n)
    x, y = whole.mean(span), mask.mean(1)
    covariance = (n * fore.total - whole.total * fore.n) / (n * max(n - 1, 1) * span)
    agreement = 4 * x * y * covariance
    spread = (x**2 + y**2) * (whole.variance(span) + mask.variance(1))
    return agreement / (spread + EPSILON) if agreement else float(spread == 0)
