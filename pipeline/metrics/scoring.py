"""Scores a saliency map against a mask, by the conventions in docs/metrics.md.

One pass counts the map's values by quadrant and mask class. All but weighted F follows from that.
The modules that load numba are imported as they are used, since the web process imports this one.
"""

from collections.abc import Callable

import cv2
import numpy as np

from pipeline.matlab import resize_map
from pipeline.metrics.dataset import THRESHOLDS, Scores, f_measure
from pipeline.metrics.levels import Stretch, count_values, is_binary
from pipeline.metrics.profiles import DEFAULT, Profile
from pipeline.parallel import cached_property


class Truth:
    """Scores maps against one HxW bool mask. Reuse it for a scene's maps: it prepares once."""

    def __init__(self, mask: np.ndarray, profile: Profile = DEFAULT) -> None:
        from pipeline.metrics.structure import centre_of

        if mask.dtype != bool or mask.ndim != 2 or not mask.size:
            raise ValueError("a mask is an HxW array of bool")
        self._mask = mask.astype(np.uint8, order="C")
        self._profile = profile
        self._centre = centre_of(self._mask, profile.halves_up)

    def score(self, grey_map: np.ndarray, weighted: bool = True) -> Scores:
        """Returns the scores of a uint8 map of any size.

        Scores that the profile does not offer, such as the curves, follow the default profile.
        """
        from pipeline.metrics import loops, structure

        grey = fit_map(grey_map, self._mask.shape, self._profile)
        resized = grey.shape != grey_map.shape
        counts = loops.count_by_quadrant(grey, self._mask, *self._centre)
        both = counts.reshape(-1, 256).sum(axis=0)
        stretch = Stretch.of(both)
        at_least, errors, ordered_pairs = loops.tally(counts, stretch.saliency)

        # The lowest value that passes each threshold, and then the adaptive ones of F and of E.
        adaptive = for_e = stretch.adaptive_value(grey, both)
        if self._profile.strict_e:
            for_e = stretch.adaptive_value(grey, both, strict=True)
        kept = at_least.take(np.concatenate([stretch.lowest_kept, [adaptive, for_e]]), axis=1)
        false_alarms, hits = kept[0], kept[1]
        fore, back = int(hits[0]), int(false_alarms[0])
        e = loops.e_measures(hits, false_alarms, fore, back)
        curves = np.array([*rates(hits, false_alarms).values(), e])

        s, s_departs = structure.s_measure(counts, stretch.low, stretch.span)
        f_weighted = None
        if weighted:
            f_weighted = self._weighted_f(grey, stretch) if fore else 0.0
        return Scores(
            auc=ordered_pairs / (fore * back) if fore and back else None,
            mae=errors / grey.size,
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
        from pipeline.metrics.weighted import WeightedF

        return WeightedF(self._mask)


def fit_map(grey_map: np.ndarray, shape: tuple[int, ...], profile: Profile = DEFAULT) -> np.ndarray:
    """The uint8 map at a mask's `shape`, as it is scored."""
    if grey_map.dtype != np.uint8 or grey_map.ndim != 2 or not grey_map.size:
        raise ValueError("a map is an HxW array of uint8")
    # For a read-only array, numba would compile its loops anew.
    grey = np.ascontiguousarray(grey_map) if grey_map.flags.writeable else grey_map.copy()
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
