"""The centre prior: a baseline that never looks at the picture."""

import numpy as np

from pipeline.frame import Frame


def compute(frame: Frame) -> np.ndarray:
    """A centred Gaussian with peak 1, its sigma a quarter of each side."""
    down, across = (
        np.exp(-0.5 * ((np.arange(side) - (side - 1) / 2) / (side / 4)) ** 2)
        for side in frame.shape
    )
    return np.outer(down, across)
