"""The weighted F-measure (Margolin et al. 2014), with all that depends on the mask done once."""

import cv2
import numpy as np

from pipeline.metrics.levels import EPSILON, Stretch
from pipeline.metrics.loops import FARTHEST, nearest_pixels, squared_distances, weighted_sum

REACH = 3
KERNEL = cv2.getGaussianKernel(2 * REACH + 1, 5)
HALF_WEIGHT_DISTANCE = 5

# Every step that can lead from a pixel within the blur's reach to the object, shortest first.
# Ties go to the leftmost, then the topmost, as in SciPy's distance transform.
_MARGIN = REACH + 1
_STEPS = np.array(
    sorted(
        (down**2 + across**2, across, down)
        for down in range(-_MARGIN, _MARGIN + 1)
        for across in range(-_MARGIN, _MARGIN + 1)
        if 0 < down**2 + across**2 <= 2 * REACH**2
    )
)[:, 1:]
# A false alarm's weight by its squared distance: 0 on the object, from 1 beside it to 2 far away.
_DISTANCES = np.sqrt(np.arange(FARTHEST**2 + 1))
_WEIGHTS = np.where(_DISTANCES, 2 - 0.5 ** (_DISTANCES / HALF_WEIGHT_DISTANCE), 0)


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
        # Flat indices of the background that the blur reaches, and of its nearest object pixels.
        reached = cv2.dilate(self._object, np.ones((2 * REACH + 1,) * 2, np.uint8))
        self._rim = np.flatnonzero(reached > self._object)
        self._nearest = nearest_pixels(self._object, self._rim, _STEPS)
        self._squares = squared_distances(mask)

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
        false_alarms = weighted_sum(grey, stretch.low, self._squares, _WEIGHTS) / stretch.span
        precision = hits / (hits + false_alarms + EPSILON)
        return 2 * precision * recall / (precision + recall + EPSILON)
