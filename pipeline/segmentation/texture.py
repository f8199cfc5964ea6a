"""Haralick's texture features of regions, from grey-level co-occurrence matrices (GLCM)."""

import numpy as np
from scipy.special import entr

from pipeline.compiled import compiled

LEVELS = 8


def texture_features(grey: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Nx6 for HxW uint8 `grey` and labels 0..N-1: correlation, energy, information measure of
    correlation (Haralick's first), homogeneity, dissimilarity and entropy (nats).

    A region's matrix counts its own pairs of 8-neighbours, both ways, at eight grey levels.
    A region of one level, or of one pixel, has the features 1, 1, 0, 1, 0, 0.
    """
    counts = _co_occurrences(grey // (256 // LEVELS), labels, int(labels.max()) + 1)
    counts[~counts.any(axis=(1, 2)), 0, 0] = 1
    joint = counts / counts.sum(axis=(1, 2), keepdims=True)
    margin = joint.sum(axis=2)
    levels = np.arange(LEVELS)
    gap = np.abs(levels[:, None] - levels)
    centred = levels - (margin @ levels)[:, None]
    variance = (margin * centred**2).sum(axis=1)
    covariance = np.einsum("nij,ni,nj->n", joint, centred, centred)
    entropy, margin_entropy = entr(joint).sum(axis=(1, 2)), entr(margin).sum(axis=1)
    varied = (margin > 0).sum(axis=1) > 1
    return np.column_stack(
        [
            np.divide(covariance, variance, out=np.ones(len(joint)), where=varied),
            np.sqrt((joint**2).sum(axis=(1, 2))),
            np.divide(
                entropy - 2 * margin_entropy, margin_entropy, out=np.zeros(len(joint)), where=varied
            ),
            (joint / (1 + gap**2)).sum(axis=(1, 2)),
            (joint * gap).sum(axis=(1, 2)),
            entropy,
        ]
    )


@compiled()
def _co_occurrences(levels: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    height, width = labels.shape
    counts = np.zeros((count, LEVELS, LEVELS), np.int64)
    for row in range(height):
        for column in range(width):
            label = labels[row, column]
            for down, across in ((0, 1), (1, -1), (1, 0), (1, 1)):
                r, c = row + down, column + across
                if r < height and 0 <= c < width and labels[r, c] == label:
                    counts[label, levels[row, column], levels[r, c]] += 1
    return counts + counts.transpose(0, 2, 1)
