"""The weighted F-measure (Margolin et al. 2014), with all that depends on the mask done once."""

import cv2
import numpy as np

from pipeline.metrics.levels import Stretch
from pipeline.metrics.structure import EPSILON

REACH = 3
KERNEL = cv2.getGaussianKernel(2 * REACH + 1, 5)
HALF_WEIGHT_DISTANCE = 5

# Every step that can lead from a pixel within the blur's reach to the object, shortest first.
# Ties go to the leftmost, then the topmost, as in SciPy's distance transform.
_MARGIN = REACH + 1
_STEPS = sorted(
    (down**2 + across**2, across, down)
    for down in range(-_MARGIN, _MARGIN + 1)
    for across in range(-_MARGIN, _MARGIN + 1)
    if 0 < down**2 + across**2 <= 2 * REACH**2
)


class WeightedF:
    """The weighted F-measure against one HxW uint8 mask of 0 and 1 that is not empty."""

    def __init__(self, mask: np.ndarray) -> None:
        left, top, width, height = cv2.boundingRect(mask)
        # The blur is read only on the object, so nothing outside this window matters to it.
        self._window = (
            slice(max(top - REACH, 0), top + height + REACH),
            slice(max(left - REACH, 0), left + width + REACH),
        )
        self._object = np.ascontiguousarray(mask[self._window])
        self._area = cv2.countNonZero(self._object)
        self._rim, self._nearest = _rim_and_nearest(self._object)
        self._weights = _background_weights(mask)

    def __call__(self, grey: np.ndarray, stretch: Stretch) -> float:
        """Scores a map. Errors are counted in grey levels, and divided by the stretch at the
        end.
        """
        missed = np.subtract(np.uint8(stretch.high), grey[self._window], order="C")
        flat = missed.ravel()
        flat[self._rim] = flat[self._nearest]
        error = missed.astype(np.float32)
        blurred = cv2.sepFilter2D(error, -1, KERNEL, KERNEL, borderType=cv2.BORDER_CONSTANT)
        np.minimum(error, blurred, out=blurred)
        recall = max(1 - cv2.mean(blurred, self._object)[0] / stretch.span, 0)
        hits = recall * self._area
        # Rows are summed in float32 and then together in float64, which keeps seven digits.
        by_row = np.vecdot(self._weights, (grey - np.uint8(stretch.low)).astype(np.float32))
        false_alarms = float(by_row.sum(dtype=np.float64)) / stretch.span
        precision = hits / (hits + false_alarms + EPSILON)
        return 2 * precision * recall / (precision + recall + EPSILON)


def _background_weights(mask: np.ndarray) -> np.ndarray:
    """HxW float32: 0 on the object, and from 1 beside it to 2 far away."""
    background = 1 - mask
    distance = cv2.distanceTransform(background, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    # Beyond this the weight is 2 in float32, and the power would only underflow, slowly.
    np.minimum(distance, 30 * HALF_WEIGHT_DISTANCE, out=distance)
    distance *= np.float32(np.log(0.5) / HALF_WEIGHT_DISTANCE)
    return (2 - np.exp(distance, out=distance)) * background


def _rim_and_nearest(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flat indices of the background that the blur reaches, and of its nearest object pixels."""
    reached = cv2.dilate(mask, np.ones((2 * REACH + 1,) * 2, np.uint8))
    rim = np.flatnonzero(reached > mask)
    width = mask.shape[1]
    padded = np.pad(mask, _MARGIN)
    _, across, down = np.array(_STEPS).T
    rows, columns = np.divmod(rim, width)
    starts = (rows + _MARGIN) * padded.shape[1] + columns + _MARGIN
    jumps = down * padded.shape[1] + across
    chosen = np.empty(len(rim), np.intp)
    for first in range(0, len(rim), 4096):  # a speckled mask is nearly all rim
        block = slice(first, first + 4096)
        chosen[block] = padded.take(starts[block, None] + jumps).argmax(axis=1)
    return rim, rim + (down * width + across)[chosen]
