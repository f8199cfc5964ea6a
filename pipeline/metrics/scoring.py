"""Scores a saliency map against a mask, by the conventions in docs/metrics.md.

One pass counts the map's values by quadrant and mask class. All but weighted F follows from that.
"""

from functools import cached_property

import cv2
import numpy as np

from pipeline.matlab import resize_map
from pipeline.metrics.dataset import THRESHOLDS, Scores, f_measure
from pipeline.metrics.levels import Stretch, count_values, is_binary
from pipeline.metrics.profiles import DEFAULT, Profile
from pipeline.metrics.structure import EPSILON, quadrants, s_measure
from pipeline.metrics.weighted import WeightedF


class Truth:
    """Scores maps against one HxW bool mask. Reuse it for a scene's maps: it prepares once."""

    def __init__(self, mask: np.ndarray, profile: Profile = DEFAULT) -> None:
        if mask.dtype != bool or mask.ndim != 2 or not mask.size:
            raise ValueError("a mask is an HxW array of bool")
        self._mask = mask.astype(np.uint8, order="C")
        self._profile = profile
        self._quadrants = quadrants(self._mask, profile.halves_up)

    def score(self, grey_map: np.ndarray, weighted: bool = True) -> Scores:
        """Returns the scores of a uint8 map of any size.

        Scores that the profile does not offer, such as the curves, follow the default profile.
        """
        grey = fit_map(grey_map, self._mask.shape, self._profile)
        resized = grey.shape != grey_map.shape
        counts = self._count(grey)
        by_class = counts.sum(axis=0)
        back, fore = by_class
        both = back + fore
        stretch = Stretch.of(both)
        saliency = stretch.saliency()

        # The lowest value that passes each threshold, and then the adaptive ones of F and of E.
        levels = stretch.levels()
        cuts = np.searchsorted(levels, np.arange(THRESHOLDS))
        for strict in (False, self._profile.strict_e):
            cuts = np.append(cuts, stretch.adaptive_value(grey, both, strict))
        at_least = np.zeros((2, 257))
        at_least[:, :256] = by_class[:, ::-1].cumsum(axis=1)[:, ::-1]
        false_alarms, hits = at_least[:, cuts]
        curves = _curves(hits, false_alarms, int(fore.sum()), int(back.sum()))

        s, s_departs = s_measure(counts, stretch)
        f_weighted = None
        if weighted:
            f_weighted = self._weighted_f(grey, stretch) if fore.any() else 0.0
        return Scores(
            auc=_auc(back, fore),
            mae=float(back @ saliency + fore @ (1 - saliency)) / grey.size,
            s=s,
            e_adaptive=float(curves[4, -1]),
            f_adaptive=float(curves[3, -2]),
            f_weighted=f_weighted,
            # Resizing blurs the edges of a binary map, but does not lift its handicap.
            is_binary=is_binary(count_values(grey_map) if resized else both),
            curves=curves[:, :THRESHOLDS].copy(),
            adaptive_threshold=int(levels[cuts[-2]]),
            s_departs=s_departs,
        )

    @cached_property
    def _weighted_f(self) -> WeightedF:
        return WeightedF(self._mask)

    def _count(self, grey: np.ndarray) -> np.ndarray:
        """Counts the map's values: 4x2x256, by quadrant, background or foreground, and value."""
        counts = np.empty((4, 2, 256), np.int64)
        for quadrant, window in zip(counts, self._quadrants, strict=True):
            quadrant[1] = count_values(grey[window], self._mask[window])
            quadrant[0] = count_values(grey[window]) - quadrant[1]
        return counts


def fit_map(grey_map: np.ndarray, shape: tuple[int, ...], profile: Profile = DEFAULT) -> np.ndarray:
    """The uint8 map at a mask's `shape`, as it is scored."""
    if grey_map.dtype != np.uint8 or grey_map.ndim != 2 or not grey_map.size:
        raise ValueError("a map is an HxW array of uint8")
    grey = np.ascontiguousarray(grey_map)
    height, width = shape
    if grey.shape == shape:
        return grey
    if profile.bicubic:
        return resize_map(grey, height, width)
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_LINEAR)


def _curves(hits: np.ndarray, false_alarms: np.ndarray, fore: int, back: int) -> np.ndarray:
    """The rows of CURVES, from the true and false positives at each threshold."""
    precision = hits / np.maximum(hits + false_alarms, 1)
    recall = hits / max(fore, 1)
    f = f_measure(precision, recall)
    e = _e_measure(hits, false_alarms, fore, back)
    return np.array([precision, recall, false_alarms / max(back, 1), f, e])


def _e_measure(hits: np.ndarray, false_alarms: np.ndarray, fore: int, back: int) -> np.ndarray:
    """Fan et al. 2018. It divides by one less than the pixels, so a perfect map is just over 1."""
    pixels = fore + back
    confusion = np.array([[back - false_alarms, fore - hits], [false_alarms, hits]])
    if fore and back:
        marked = np.arange(2).reshape(2, 1, 1) - (hits + false_alarms) / pixels
        true = np.arange(2).reshape(1, 2, 1) - fore / pixels
        alignment = 2 * marked * true / (marked**2 + true**2 + EPSILON)
        total = (confusion * (1 + alignment) ** 2 / 4).sum(axis=(0, 1))
    else:
        total = confusion[0, 0] + confusion[1, 1]
    return total / max(pixels - 1, 1)


def _auc(back: np.ndarray, fore: np.ndarray) -> float | None:
    """The chance that a salient pixel outranks a background one, ties counting half."""
    pairs = int(back.sum()) * int(fore.sum())
    return float(fore @ (back.cumsum() - back / 2)) / pairs if pairs else None
