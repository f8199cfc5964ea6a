"""The paper's two experiments on segmentation, for one scene with a label picture.

`labels` is HxW whole numbers, the frame's size, with 0 for unlabelled pixels, which VOI leaves
out. Each result is {row label: {"bde": pixels, "voi": bits, "segments": count}}, in display order.
"""

import numpy as np
from skimage.segmentation import slic

from pipeline.frame import Frame
from pipeline.methods.meena import SUPERPIXELS
from pipeline.methods.meena.features import extract_features, resize_nearest
from pipeline.methods.meena.merging import DISTANCE_LIMIT, WEIGHTS, compare_neighbours
from pipeline.methods.meena.segments import superpixels_of
from pipeline.metrics.segmentation import boundary_displacement_error, variation_of_information

Comparison = dict[str, dict[str, float]]


def superpixel_comparison(frame: Frame, labels: np.ndarray) -> Comparison:
    """Table I. Both scores depend on the count, so ours is asked for as many as SLIC gave."""
    features = extract_features(frame)
    plain = slic(features.rgb, SUPERPIXELS, start_label=0)
    modified = superpixels_of(features, len(np.unique(plain)))
    return _scored({"SLIC": plain, "Modified SLIC": modified}, frame, labels)


def merging_comparison(frame: Frame, labels: np.ndarray) -> Comparison:
    """Figure 4, and Eq. 4 with its curvature test the way round that the paper prints it."""
    features = extract_features(frame)
    neighbours = compare_neighbours(features, superpixels_of(features, SUPERPIXELS))
    _, position, normal = WEIGHTS
    rules = {
        "Depth only": neighbours.distance((0, position, 0)) < DISTANCE_LIMIT,
        "Depth and direction": neighbours.distance((0, position, normal)) < DISTANCE_LIMIT,
        "All of Eq. 4": neighbours.similar(),
        "Eq. 4, curvature as printed": neighbours.similar(planar_is_flat=False),
    }
    return _scored({row: neighbours.merge(pairs) for row, pairs in rules.items()}, frame, labels)


def _scored(rows: dict[str, np.ndarray], frame: Frame, labels: np.ndarray) -> Comparison:
    resized = {row: resize_nearest(segments, frame.shape) for row, segments in rows.items()}
    return {
        row: {
            "bde": boundary_displacement_error(segments, labels),
            "voi": variation_of_information(segments, labels, unlabelled=0),
            "segments": float(len(np.unique(segments))),
        }
        for row, segments in resized.items()
    }
