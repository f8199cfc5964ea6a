"""Thresholds a map pixel by pixel, for the pictures that show its errors."""

from dataclasses import dataclass

import numpy as np

from pipeline.metrics.levels import Stretch, count_values


@dataclass(frozen=True, eq=False)
class Cuts:
    """A map prepared for thresholding: threshold t keeps the pixels whose level is at least t.

    `levels` is HxW uint8, and `adaptive` is the threshold that adaptive F uses.
    """

    levels: np.ndarray
    adaptive: int

    @classmethod
    def of(cls, grey: np.ndarray) -> "Cuts":
        counts = count_values(grey)
        stretch = Stretch.of(counts)
        # A stretch only spreads values apart, so no two of a map's share a level.
        levels = stretch.levels
        return cls(levels[grey], int(levels[stretch.adaptive_value(grey, counts)]))

    def kept(self, within: np.ndarray) -> np.ndarray:
        """How many pixels of HxW bool `within` each of the 256 thresholds keeps."""
        return count_values(self.levels, within.astype(np.uint8))[::-1].cumsum()[::-1]
