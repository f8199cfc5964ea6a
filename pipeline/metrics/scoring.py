"""Scores a saliency map against a mask, by the conventions in docs/metrics.md.

One pass counts the map's values by quadrant and mask class. All but weighted F follows from that.
"""

from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np

from pipeline.matlab import resize_map
from pipeline.metrics.dataset import THRESHOLDS, Scores, f_measure
from pipeline.metrics.levels import Stretch, count_values, is_binary
from pipeline.metrics.profiles import DEFAULT, Profile
from pipeline.metrics.structure import centre_of, s_measure


class Truth:
    """Scores maps against one HxW bool mask. Reuse it for a scene's maps: it prepares once."""

    def __init__(self, mask: np.ndarray, profile: Profile = DEFAULT) -> None:
        if mask.dtype != bool or mask.ndim != 2 or not mask.size:
            raise ValueError("a mask is an HxW array of bool")
        self._mask = mask.astype(np.uint8, order="C")
        self._profile = profile
        self._centre = centre_of(self._mask, profile.halves_up)

    def score(self, grey_map: np.ndarray, weighted: bool = True) -> Scores:
        """Returns the scores of a uint8 map of any size.

        Scores that the profile does not offer, such as the curves, follow the default profile.
        """
        from pipeline.metrics.loops import count_by_quadrant, e_measures  # loads numba

        grey = fit_map(grey_map, self._mask.shape, self._profile)
        resized = grey.shape != grey_map.shape
        counts = count_by_quadrant(grey, self._mask, *self._centre)
        by_class = counts.sum(axis=0)
        back, fore = by_class
        both = back + fore
        stretch = Stretch.of(both)
        saliency = stretch.saliency

        # The lowest value that passes each threshold, and then the adaptive ones of F and of E.
        adaptive = for_e = stretch.adaptive_value(grey, both)
        if self._profile.strict_e:
            for_e = stretch.adaptive_value(grey, both, strict=True)
        cuts = np.concatenate([stretch.lowest_kept, [adaptive, for_e]])
        at_least = np.zeros((2, 257))
        at_least[:, 255::-1] = by_class[:, ::-1].cumsum(axis=1)
        false_alarms, hits = at_least.take(cuts, axis=1)
        e = e_measures(hits, false_alarms, int(hits[0]), int(false_alarms[0]))
        curves = np.array([*rates(hits, false_alarms).values(), e])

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
            adaptive_threshold=int(stretch.levels[adaptive]),
            s_departs=s_departs,
        )

    @cached_property
    def _weighted_f(self) -> Callable[[np.ndarray, Stretch], float]:
        from pipeline.metrics.weighted import WeightedF  # loads numba

        return WeightedF(self._mask)


def fit_map(grey_map: np.ndarray, shape: tuple[int, ...], profile: Profile = DEFAULT) -> np.ndarray:
    """The uint8 map at a mask's `shape`, as it is scored."""
    if grey_map.dtype != np.uint8 or grey_map.ndim != 2 or not grey_map.size:
        raise ValueError("a map is an HxW array of uint8")
    grey = np.require(grey_map, requirements="CW")  # numba would compile anew for any other
    height, width = shape
    if grey.shape == shape:
        return grey
    if profile.bicubic:
        return resize_map(grey, height, width)
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_LINEAR)


def rates(hits: np.ndarray, false_alarms: np.ndarray) -> dict[str, np.ndarray]:
    """The CURVES but E, from the true and false positives at each threshold, starting with 0."""
    precision, recall = hits / np.maximum(hits + false_alarms, 1), hits / max(hits[0], 1)
    fpr = false_alarms / max(false_alarms[0], 1)
    return {"precision": precision, "recall": recall, "fpr": fpr, "f": f_measure(precision, recall)}


def _auc(back: np.ndarray, fore: np.ndarray) -> float | None:
    """The chance that a salient pixel outranks a background one, ties counting half."""
    pairs = int(back.sum()) * int(fore.sum())
    return float(fore @ (back.cumsum() - back / 2)) / pairs if pairs else None
