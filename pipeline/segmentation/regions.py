"""Sums, means and histograms over the regions of a label picture."""

from dataclasses import dataclass

import numpy as np

from pipeline.parallel import cached_property


@dataclass(frozen=True, eq=False)
class Regions:
    """The regions of HxW `labels`, which uses every whole number from 0 to `count` - 1.

    Pixel values are anything that broadcasts to HxW; results have one row per region.
    """

    labels: np.ndarray

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self._flat)

    @property
    def count(self) -> int:
        return len(self.sizes)

    @property
    def coordinates(self) -> tuple[np.ndarray, np.ndarray]:
        """Pixel values: each pixel's row, and its column."""
        height, width = self.labels.shape
        return np.arange(height)[:, None], np.arange(width)

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._flat, np.broadcast_to(values, self.labels.shape).ravel())

    def means(self, values: np.ndarray) -> np.ndarray:
        return self.sums(values) / self.sizes

    def histograms(self, bins: np.ndarray, length: int) -> np.ndarray:
        """How many of each region's pixels fall in each bin; `bins` is HxW, 0 to `length` - 1."""
        cells = self._flat * length + bins.ravel()
        return np.bincount(cells, minlength=self.count * length).reshape(self.count, length)

    def paint(self, values: np.ndarray) -> np.ndarray:
        """One value per region to HxW float32."""
        return values.astype(np.float32)[self._flat].reshape(self.labels.shape)

    @cached_property
    def _flat(self) -> np.ndarray:
        return self.labels.ravel().astype(np.intp, copy=False)
