"""The S-measure (Fan et al. 2017), from counts of values. Importing this loads numba.

Sums stay whole numbers for as long as they can. The measure jumps where a variance is 0, and
rounding noise must not decide that.
"""

import math

import numpy as np

from pipeline.compiled import compiled
from pipeline.metrics.levels import EPSILON


def centre_of(mask: np.ndarray, halves_up: bool) -> tuple[int, int]:
    """The first row and column after the mask's centroid, whose halves otherwise round to even.

    The four quadrants meet there. Some may be empty.
    """
    row, column = ((math.floor(at + 0.5) if halves_up else round(at)) + 1 for at in _centroid(mask))
    return row, column


@compiled()
def _centroid(mask: np.ndarray) -> tuple[float, float]:
    by_column, down = np.zeros(mask.shape[1], np.int32), 0
    for y in range(mask.shape[0]):
        in_row = np.int32(0)
        for x in range(mask.shape[1]):
            by_column[x] += mask[y, x]
            in_row = np.int32(in_row + mask[y, x])
        down += y * int(in_row)
    area = across = 0
    for x in range(mask.shape[1]):
        area += by_column[x]
        across += x * by_column[x]
    return down / max(area, 1), across / max(area, 1)


@compiled()
def s_measure(counts: np.ndarray, low: int, span: int) -> tuple[float, bool]:
    """S, and whether a quadrant is one that other toolboxes score as NaN or by chance.

    `counts` is 4x2x256: quadrant, then background and foreground, then value. `low` and `span`
    are those of the map's Stretch.
    """
    back, _, back_mean, back_variance = _moments(counts[:, 0], low, span)
    fore, _, fore_mean, fore_variance = _moments(counts[:, 1], low, span)
    if not fore:
        return 1 - back_mean, False
    if not back:
        return fore_mean, False
    objects = fore * 2 * fore_mean / (fore_mean**2 + 1 + math.sqrt(fore_variance) + EPSILON)
    dark = 1 - back_mean
    objects += back * 2 * dark / (dark**2 + 1 + math.sqrt(back_variance) + EPSILON)
    regions, departs = 0.0, False
    for quadrant in range(4):
        n, total, x, variance = _moments(counts[quadrant], low, span)
        salient, salient_total, _, _ = _moments(counts[quadrant, 1:], low, span)
        if not n:
            departs = True
            continue
        # Of one class under a flat grey, whose mean floating point cannot hold.
        departs |= salient in (0, n) and n > 1 and not variance and 0 < x < 1
        y, pairs = salient / n, n * max(n - 1, 1)
        agreement = 4 * x * y * (n * salient_total - total * salient) / (pairs * span)
        spread = (x**2 + y**2) * (variance + salient * (n - salient) / pairs)
        regions += n * (agreement / (spread + EPSILON) if agreement else 1.0 * (spread == 0))
    return max(0.0, (objects + regions) / (2 * (fore + back))), departs


@compiled()
def _moments(counts: np.ndarray, low: int, span: int) -> tuple[int, int, float, float]:
    """The number of pixels in rows of 256 counts, the sum of their values above `low`, and their
    mean and variance once stretched.
    """
    n = total = 0
    for row in range(len(counts)):
        for value in range(256):
            n += counts[row, value]
            total += counts[row, value] * (value - low)
    mean, squares = total / max(n, 1), 0.0
    for row in range(len(counts)):
        for value in range(256):
            squares += counts[row, value] * (value - low - mean) ** 2
    return n, total, mean / span, squares / (max(n - 1, 1) * span**2)
