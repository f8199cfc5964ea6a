"""Fills the holes in depth, or in any other picture."""

import numpy as np
from scipy.ndimage import distance_transform_edt


def filled_from_nearest(values: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    """HxW `values`, each pixel that is not known taking the value of the closest that is."""
    if is_known.all():
        return values
    nearest = distance_transform_edt(~is_known, return_distances=False, return_indices=True)
    return values[tuple(nearest)]
