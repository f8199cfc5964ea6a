"""The few colours that stand for a picture in HC and RC (Cheng et al., 2011)."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from pipeline.methods.classic.images import stretch, strips, to_lab

_LEVELS = 12
_LEVEL_OF = (np.arange(256) / 255 * (_LEVELS - 1e-4)).astype(np.uint8)
_RARE_SHARE = 0.05
_MOST_ENTRIES = 256


@dataclass(frozen=True, eq=False)
class Palette:
    """A picture's quantised colours. `entries` is HxW uint8, and gives each pixel's entry.

    For K entries, `counts` holds their pixel counts, and `distances` the KxK Lab distances between
    their mean colours.
    """

    entries: np.ndarray
    counts: np.ndarray
    distances: np.ndarray

    @classmethod
    def of(cls, rgb: np.ndarray, form: str) -> "Palette":
        """Keeps the commonest of 12x12x12 colours, covering 95% of pixels; the rest join those."""
        codes = np.empty(rgb.shape[:2], np.int16)
        # For each colour, its pixels and their sums of red, green and blue.
        totals = np.zeros((4, _LEVELS**3), np.int64)
        for rows in strips(rgb):
            levels = cv2.LUT(rgb[rows], _LEVEL_OF).astype(np.int16)
            codes[rows] = (levels[..., 2] * _LEVELS + levels[..., 1]) * _LEVELS + levels[..., 0]
            own = codes[rows].ravel().astype(np.intp)
            for total, values in zip(totals, (None, *rgb[rows].reshape(-1, 3).T), strict=True):
                total += np.bincount(own, values, len(total)).astype(np.int64)
        entry_of_code = _entry_of_code(totals[0], form)
        entries = entry_of_code.astype(np.uint8)[codes]
        counts, *sums = (np.bincount(entry_of_code, total).astype(np.int64) for total in totals)
        lab = to_lab((np.dstack(sums) / (255 * counts[:, None])).astype(np.float32))[0]
        return cls(entries, counts, cdist(lab, lab))

    def smooth(self, saliency: np.ndarray, share: float, weights: np.ndarray) -> np.ndarray:
        """Averages each entry's saliency over the nearest `share` of entries; then stretches."""
        if len(saliency) < 2:
            return saliency
        reach = max(2, round(share * len(saliency)))
        nearest = np.argsort(self.distances, axis=1, kind="stable")[:, :reach]
        distances = np.take_along_axis(self.distances, nearest, axis=1)
        closeness = 1 - distances / distances.sum(axis=1, keepdims=True).clip(1e-12)
        weights = weights[nearest]
        return stretch((weights * closeness * saliency[nearest]).sum(axis=1) / weights.sum(axis=1))


def _entry_of_code(counts: np.ndarray, form: str) -> np.ndarray:
    occupied = np.argsort(counts, kind="stable")[::-1][: np.count_nonzero(counts)]
    rare = np.cumsum(counts[occupied][::-1]) < round(_RARE_SHARE * counts.sum())
    kept = min(int(np.count_nonzero(~rare)), _MOST_ENTRIES)
    if kept < 10:
        kept = 100 if form == "2011" else 10
    levels = np.column_stack(np.unravel_index(occupied, (_LEVELS,) * 3))
    entry_of_code = np.zeros(len(counts), np.intp)
    entry_of_code[occupied] = cdist(levels, levels[:kept], "sqeuclidean").argmin(axis=1)
    return entry_of_code
