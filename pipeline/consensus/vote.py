"""Ground truth by pixel vote. Each mask is one person's whole answer, and so one vote."""

from collections.abc import Iterable

import numpy as np

from pipeline.errors import InputError


def vote_counts(masks: Iterable[np.ndarray]) -> np.ndarray:
    """HxW uint16: how many of the HxW bool masks, at least one, marked each pixel."""
    counts = None
    for mask in masks:
        if counts is None:
            counts = np.zeros(mask.shape, np.uint16)
        if mask.shape != counts.shape:
            sizes = " and ".join(f"{array.shape[1]}x{array.shape[0]}" for array in (counts, mask))
            raise InputError(f"the masks of one scene differ in size: {sizes}")
        counts += mask.astype(bool, copy=False)
    if counts is None:
        raise InputError("there are no masks to count")
    return counts


def consensus(masks: Iterable[np.ndarray], min_votes: int) -> np.ndarray:
    """HxW bool: the pixels in at least `min_votes` masks. With fewer masks than that, none."""
    if min_votes < 1:
        raise InputError(f"a pixel needs at least 1 vote to be salient, not {min_votes}")
    return vote_counts(masks) >= min_votes
