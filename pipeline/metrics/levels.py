"""Stretches and thresholds an 8-bit map, working on the histogram of its 256 values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

VALUES = np.arange(256)
# MATLAB's eps, which the original programs add to their divisors.
EPSILON = 2.0**-52
# OpenCV returns counts as float32, which is exact up to here.
EXACT_COUNT = 2**24


def count_values(grey: np.ndarray, within: np.ndarray | None = None) -> np.ndarray:
    """256 int64 counts of an HxW uint8 array, or of its pixels where uint8 `within` is not 0."""
    counts = np.zeros(256, np.int64)
    if grey.size:
        step = max(1, EXACT_COUNT // grey.shape[1])
        for top in range(0, len(grey), step):
            rows = slice(top, top + step)
            chosen = None if within is None else within[rows]
            counts += cv2.calcHist([grey[rows]], [0], chosen, [256], [0, 256]).ravel().astype(int)
    return counts


def is_binary(counts: np.ndarray) -> bool:
    """Whether the map has two values, or is all black or all white."""
    used = np.count_nonzero(counts)
    return bool(used == 2 or (used < 2 and not counts[1:-1].any()))


def is_binary_run(binary_maps: Sequence[bool] | np.ndarray) -> bool:
    """Whether more than half of a method's maps are binary, given `is_binary` of each."""
    return bool(2 * np.count_nonzero(binary_maps) > len(binary_maps))


@dataclass(frozen=True)
class Stretch:
    """The scaling of a map to [0, 1]: (value - low) / (high - low). A flat map uses 0 and 255."""

    low: int
    high: int

    @classmethod
    def of(cls, counts: np.ndarray) -> "Stretch":
        (used,) = counts.nonzero()
        return _stretch(int(used[0]), int(used[-1])) if len(used) > 1 else _stretch(0, 255)

    @property
    def span(self) -> int:
        return self.high - self.low

    @cached_property
    def saliency(self) -> np.ndarray:
        """Each of the 256 values stretched to [0, 1].

        The order of the operations is PySODMetrics': another would round some values into the
        neighbouring threshold.
        """
        low, high = self.low / 255, self.high / 255
        return np.clip((VALUES / 255 - low) / (high - low), 0, 1)

    @cached_property
    def levels(self) -> np.ndarray:
        """For each of the 256 values, the highest threshold that keeps it."""
        return (self.saliency * 255).astype(np.uint8)

    @cached_property
    def lowest_kept(self) -> np.ndarray:
        """For each of the 256 thresholds, the lowest value that it keeps."""
        return np.searchsorted(self.levels, VALUES)

    def adaptive_value(self, grey: np.ndarray, counts: np.ndarray, strict: bool = False) -> int:
        """The lowest value of `grey` whose saliency is at least min(twice the mean, 1), or if
        `strict` is above it. That may be 256.
        """
        steps, remainder = divmod(2 * int(counts @ (VALUES - self.low)), grey.size)
        if steps >= self.span:
            return self.high + strict
        if remainder or not steps:
            return self.low + steps + bool(remainder or strict)
        # Twice the mean is one of the values. Rounding decides the tie, so round as others do.
        saliency = self.saliency
        return int(
            np.searchsorted(saliency, 2 * saliency[grey].mean(), "right" if strict else "left")
        )


# Most maps have the same few ranges, so their tables are made once.
_stretch = lru_cache(256)(Stretch)
