"""How far two segmentations of one picture differ. Both are HxW integer labels; lower is closer."""

import numpy as np
from scipy.ndimage import distance_transform_edt
from skimage import metrics

from pipeline.errors import InputError


def variation_of_information(
    segments: np.ndarray, truth: np.ndarray, *, unlabelled: int | None = None
) -> float:
    """VOI = 2 H(A, B) - H(A) - H(B), in bits, without pixels whose truth is `unlabelled`."""
    _require_same_size(segments, truth)
    counted = np.ones(truth.shape, bool) if unlabelled is None else truth != unlabelled
    if not counted.any():
        raise InputError("no pixel has a label to compare the segments with")
    # scikit-image uses labels as indices, so they are renumbered from 0.
    first, second = (np.unique(x[counted], return_inverse=True)[1] for x in (truth, segments))
    return max(float(metrics.variation_of_information(first, second).sum()), 0.0)


def boundary_displacement_error(segments: np.ndarray, truth: np.ndarray) -> float:
    """BDE in pixels: the mean distance from one's boundary to the other's, averaged both ways.

    A boundary is where the labels' central difference is not zero, so it is two pixels thick.
    A picture of one label has its outer frame as boundary.
    """
    _require_same_size(segments, truth)
    first, second = _boundary(segments), _boundary(truth)
    there = distance_transform_edt(~second)[first].mean()
    back = distance_transform_edt(~first)[second].mean()
    return float(there + back) / 2


def _boundary(labels: np.ndarray) -> np.ndarray:
    padded = np.pad(labels, 1, mode="edge")
    boundary = (padded[2:, 1:-1] != padded[:-2, 1:-1]) | (padded[1:-1, 2:] != padded[1:-1, :-2])
    if not boundary.any():
        boundary[[0, -1]] = boundary[:, [0, -1]] = True
    return boundary


def _require_same_size(segments: np.ndarray, truth: np.ndarray) -> None:
    if segments.ndim != 2 or segments.shape != truth.shape or not segments.size:
        raise InputError(
            f"segmentations must be pictures of one size, not {segments.shape} and {truth.shape}"
        )
