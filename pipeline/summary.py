"""A summary shows what a map finds salient, and blacks out the rest."""

from typing import Literal

import cv2
import numpy as np

from pipeline.errors import InputError
from pipeline.metrics.levels import Stretch, count_values, is_binary

Rule = Literal["adaptive", "equal-area"]


def summarise_picture(
    rgb: np.ndarray, grey_map: np.ndarray, rule: Rule, share: float = 0.3
) -> np.ndarray:
    """HxWx3 uint8: `rgb`, black outside the `kept_pixels` of a map of the same size."""
    if grey_map.shape != rgb.shape[:2]:
        raise InputError("the map must be the size of its picture")
    return rgb * kept_pixels(grey_map, rule, share)[..., None]


def kept_pixels(grey_map: np.ndarray, rule: Rule, share: float = 0.3) -> np.ndarray:
    """HxW bool, from an HxW uint8 map.

    "adaptive" keeps the pixels that adaptive F counts as salient, and "equal-area" the brightest
    `share` of all. Under either rule a binary map is its own mask: it has no ranking to cut.
    """
    if rule not in ("adaptive", "equal-area"):
        raise InputError(f"the rule must be adaptive or equal-area, not {rule!r}")
    if not 0 < share <= 1:
        raise InputError(f"the share to keep must be above 0 and at most 1, not {share:g}")
    counts = count_values(grey_map)
    stretch = Stretch.of(counts)
    if is_binary(counts):
        return grey_map > stretch.low
    if rule == "adaptive":
        return grey_map >= stretch.adaptive_value(grey_map, counts)
    return _brightest(grey_map, max(1, round(share * grey_map.size)))


def _brightest(grey_map: np.ndarray, wanted: int) -> np.ndarray:
    """Ties go to the brighter surroundings, so regions grow outwards; then to reading order."""
    cut = np.partition(grey_map, -wanted, axis=None)[-wanted]
    kept = grey_map > cut
    tied = np.flatnonzero(grey_map == cut)
    side = max(grey_map.shape) // 4 | 1
    around = cv2.boxFilter(
        grey_map, cv2.CV_32S, (side, side), normalize=False, borderType=cv2.BORDER_CONSTANT
    )
    ranked = tied[np.argsort(-around.take(tied), kind="stable")]
    kept.put(ranked[: wanted - np.count_nonzero(kept)], True)
    return kept
