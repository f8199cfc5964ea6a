"""Blurs the scenes that viewers are shown, and reads where their near object stands."""

import cv2
import numpy as np
from scipy import ndimage

from pipeline.errors import InputError

PAPER_KERNEL = 27
POSITIONS = ("left", "centre", "right")


def is_within(depth: np.ndarray, metres: float) -> np.ndarray:
    """Whether each depth is at most the limit.

    It compares in the depth's own precision, so a pixel at exactly the limit counts as within.
    """
    return depth <= depth.dtype.type(metres)


def sharp_part(depth: np.ndarray | None, beyond_m: float) -> np.ndarray:
    """Returns the HxW bool pixels to leave sharp. One without depth follows the nearest with."""
    if depth is None or np.isnan(depth).all():
        raise InputError("This scene has no depth to blur it by.")
    nearest = ndimage.distance_transform_edt(
        np.isnan(depth), return_distances=False, return_indices=True
    )
    return is_within(depth[tuple(nearest)], beyond_m)


def blur_outside(rgb: np.ndarray, sharp: np.ndarray, kernel: int = PAPER_KERNEL) -> np.ndarray:
    """Blurs all but the sharp part as the paper does, with the sigma that OpenCV derives."""
    if kernel < 3 or kernel % 2 == 0:
        raise InputError(f"The kernel must be an odd number of pixels from 3 up, not {kernel}.")
    return np.where(sharp[..., None], rgb, cv2.GaussianBlur(rgb, (kernel, kernel), 0))


def blur_all(rgb: np.ndarray, percent: float) -> np.ndarray:
    """Blurs the whole picture for a pointer study. Sigma is `percent` of the longer side."""
    height, width = rgb.shape[:2]
    sigma = percent / 100 * max(width, height)
    # A wide blur leaves nothing that a smaller picture lacks, and takes far less time there.
    shrink = max(1.0, sigma / 6)
    size = max(1, round(width / shrink)), max(1, round(height / shrink))
    small = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small, (0, 0), sigma / shrink)


def position_in(tags: list[str]) -> str:
    """Returns the near object's position, if the scene's tags name exactly one."""
    named = {as_position(tag) for tag in tags} - {""}
    return named.pop() if len(named) == 1 else ""


def as_position(tag: str) -> str:
    word = tag.casefold().replace("center", "centre")
    return word if word in POSITIONS else ""
