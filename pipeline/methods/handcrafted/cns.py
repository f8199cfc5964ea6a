"""Saliency in colour name space (Lou et al., 2020)."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from pipeline.frame import Frame
from pipeline.matlab import resize, to_bytes
from pipeline.methods.classic.images import stretch
from pipeline.methods.handcrafted import morphology
from pipeline.methods.handcrafted.colour_names import PROTOTYPES, colour_name_table, table_rows

_WIDTH = 400
_TALLEST = 4 * _WIDTH
_THRESHOLD_STEP = 8
_SATURATED_PERCENT = 2
_GAMMA = 1.5


def compute(frame: Frame) -> np.ndarray:
    """How well regions of each colour name are enclosed by others. 0 for one flat colour."""
    height, width = frame.shape
    size = math.ceil(_WIDTH * height / width), _WIDTH
    if size[0] > _TALLEST:
        size = _TALLEST, math.ceil(_TALLEST * width / height)
    rows, colour_of = np.unique(table_rows(resize(frame.rgb, *size)), return_inverse=True)
    probabilities = colour_name_table()[rows]
    names = probabilities.argmax(axis=1)[colour_of]
    shares = np.bincount(names.ravel(), minlength=len(PROTOTYPES)) / names.size
    prototypes = list(PROTOTYPES.values())
    contrasts = cdist(prototypes, prototypes, "sqeuclidean") @ shares

    plain, weighted = np.zeros(size), np.zeros(size)
    for name, contrast in enumerate(contrasts):
        enclosed = _enclosure(_spread(probabilities[:, name])[colour_of])
        plain += enclosed
        weighted += contrast * stretch(enclosed * (names == name).astype(float))
    # The authors add two 8-bit maps, so the sum saturates before it is halved.
    mean = to_bytes(np.minimum(_clean(plain).astype(int) + _clean(weighted), 255) / 2)
    return _spread(resize(_enhance(mean), height, width)) / 255


def _spread(values: np.ndarray) -> np.ndarray:
    return to_bytes(255 * stretch(values.astype(float)))


def _enclosure(channel: np.ndarray) -> np.ndarray:
    """In how many of the 64 masks above and below a threshold each pixel is off the border.

    Closing, filling and clearing commute with thresholding, so two grey pictures stand for all.
    """
    levels = channel // _THRESHOLD_STEP
    above, below = (
        morphology.clear_border(morphology.fill_holes(morphology.erode(morphology.dilate(side))))
        for side in (levels, levels.max() - levels)
    )
    return above + below


def _clean(attention: np.ndarray) -> np.ndarray:
    """Removes small peaks and pits, working on ranks: there are only a few hundred values."""
    values, ranks = np.unique(attention, return_inverse=True)
    opened = morphology.open_by_reconstruction(ranks.astype(np.uint16))
    return _enhance(_spread(stretch(values)[morphology.close_by_reconstruction(opened)]))


def _enhance(grey: np.ndarray) -> np.ndarray:
    """Saturates the brightest pixels, darkens the rest and fills holes."""
    at_most = np.bincount(grey.ravel()).cumsum()
    if white := np.argmax(100 * at_most >= (100 - _SATURATED_PERCENT) * grey.size):
        grey = to_bytes(255 * np.minimum(np.arange(256) / white, 1) ** _GAMMA)[grey]
    return morphology.fill_holes(grey)
