"""The loops that scoring needs, compiled by numba. Masks are HxW uint8, of 0 and 1.

Import this only where it is called, since the web process must not load numba. Indices in the
inner loops are unsigned, which spares numba a test for negative ones.
"""

import numpy as np
from numpy import uint64

from pipeline.compiled import compiled
from pipeline.metrics.levels import EPSILON

# Distances stop here, where weighted F has long ceased to change.
FARTHEST = 127
_EIGHT_ONES = uint64(0x0101010101010101)


@compiled()
def count_by_quadrant(grey: np.ndarray, mask: np.ndarray, row: int, column: int) -> np.ndarray:
    """Counts a map's values: 4x2x256, by quadrant, background or foreground, and value.

    The last quadrant starts at `row` and `column`.
    """
    counts = np.zeros((4, 2, 256), np.int64)
    height, width = grey.shape
    values, classes = grey.ravel(), mask.ravel()
    # Much of a map is flat, and there eight pixels are counted at once.
    whole = len(values) // 8 * 8
    value_words, class_words = values[:whole].view(uint64), classes[:whole].view(uint64)
    for y in range(height):
        at = y * width
        for side in range(2):
            quadrant, end = uint64(2 * (y >= row) + side), y * width + (width if side else column)
            while at < end:
                value, own, word = values[uint64(at)], classes[uint64(at)], uint64(at >> 3)
                if at % 8 or at + 8 > end:
                    counts[quadrant, own, value] += 1
                    at += 1
                    continue
                if (
                    value_words[word] == _EIGHT_ONES * value
                    and class_words[word] == _EIGHT_ONES * own
                ):
                    counts[quadrant, own, value] += 8
                else:
                    for step in range(8):
                        counts[quadrant, classes[uint64(at + step)], values[uint64(at + step)]] += 1
                at += 8
    return counts


@compiled()
def tally(counts: np.ndarray, saliency: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Adds up the counts of `count_by_quadrant`, given each value's `saliency`.

    Returns the pixels that have at least each value (2x257, background then foreground), the sum of
    the absolute errors, and the pairs in which a salient pixel outranks a background one, ties
    counting half.
    """
    at_least, errors, pairs = np.zeros((2, 257)), 0.0, 0.0
    for value in range(255, -1, -1):
        back = fore = 0
        for quadrant in range(4):
            back += counts[quadrant, 0, value]
            fore += counts[quadrant, 1, value]
        at_least[0, value] = at_least[0, value + 1] + back
        at_least[1, value] = at_least[1, value + 1] + fore
        errors += back * saliency[value] + fore * (1 - saliency[value])
        pairs += back * (at_least[1, value] - fore / 2)
    return at_least, errors, pairs


@compiled()
def e_measures(hits: np.ndarray, false_alarms: np.ndarray, fore: int, back: int) -> np.ndarray:
    """Fan et al. 2018, from the true and false positives at each threshold.

    It divides by one less than the pixels, so a perfect map is just over 1.
    """
    pixels, totals = fore + back, np.zeros(len(hits))
    for cut in range(len(hits)):
        kept = hits[cut] + false_alarms[cut]
        for is_kept in range(2):
            for is_true in range(2):
                count = hits[cut] if is_true else false_alarms[cut]
                if not is_kept:
                    count = (fore if is_true else back) - count
                if fore and back:
                    marked, true = is_kept - kept / pixels, is_true - fore / pixels
                    alignment = 2 * marked * true / (marked * marked + true * true + EPSILON)
                    totals[cut] += count * (1 + alignment) * (1 + alignment) / 4
                elif is_kept == is_true:
                    totals[cut] += count
        totals[cut] /= max(pixels - 1, 1)
    return totals


@compiled()
def squared_distances(mask: np.ndarray) -> np.ndarray:
    """HxW uint16: each pixel's exact squared distance from the object, up to FARTHEST.

    It finds the distances within columns, and then in each row the lower envelope of their
    parabolas, as in Felzenszwalb and Huttenlocher 2012.
    """
    height, width = mask.shape
    squares, gaps = np.empty(mask.shape, np.uint16), np.empty(width, np.uint16)
    for y in range(height):
        for x in range(width):
            squares[y, x] = gaps[x] = (
                0 if mask[y, x] else min(gaps[x] + 1 if y else FARTHEST, FARTHEST)
            )
    # The envelope is a stack of parabolas: their columns, their values at 0, and where each starts.
    columns, offsets, starts = np.empty(width, np.int64), np.empty(width, np.int64), np.empty(width)
    for y in range(height - 1, -1, -1):
        count, row = 0, squares[y]
        for x in range(width):
            gaps[x] = min(gaps[x] + 1, row[x])
        for x in range(width):
            gap = np.int64(gaps[x])
            # A pixel between two others of the object is nearest to none but itself.
            is_inner = not (gap or x in (0, width - 1) or gaps[x - 1] or gaps[x + 1])
            if gap == FARTHEST or is_inner:
                continue
            offset, start = gap * gap + x * x, -1.0
            while count:
                top = uint64(count - 1)
                rise, run = offset - offsets[top], 2 * (x - columns[top])
                if rise > starts[top] * run:
                    start = rise / run
                    break
                count -= 1
            top = uint64(count)
            columns[top], offsets[top], starts[top] = x, offset, start
            count += 1
        for x in range(width - 1, -1, -1):
            if not row[uint64(x)]:
                continue
            while count > 1 and starts[uint64(count - 1)] > x:
                count -= 1
            top = uint64(count - 1)
            square = offsets[top] + x * (x - 2 * columns[top]) if count else FARTHEST**2
            row[uint64(x)] = min(square, FARTHEST**2)
    return squares


@compiled(fastmath=True)
def weighted_sum(grey: np.ndarray, low: int, squares: np.ndarray, weights: np.ndarray) -> float:
    """Sums each pixel's value above `low`, times the weight of its squared distance."""
    total = 0.0
    for y in range(grey.shape[0]):
        for x in range(grey.shape[1]):
            total += (grey[y, x] - low) * weights[squares[y, x]]
    return total


@compiled()
def nearest_pixels(mask: np.ndarray, pixels: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """For each flat index in `pixels`, that of the first object pixel which a step leads to.

    Each row of `steps` is across, then down.
    """
    height, width = mask.shape
    nearest = np.zeros(len(pixels), np.int64)
    for place in range(len(pixels)):
        row, column = divmod(pixels[place], width)
        for step in range(len(steps)):
            x, y = column + steps[step, 0], row + steps[step, 1]
            if 0 <= x < width and 0 <= y < height and mask[y, x]:
                nearest[place] = y * width + x
                break
    return nearest
