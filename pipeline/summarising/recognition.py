"""Finds a scene's objects and type once, and then summarises it by any map."""

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from pipeline.backbones.dinov2 import resized
from pipeline.frame import Frame
from pipeline.methods.method import grey_levels
from pipeline.methods.plus import VOLUMETRIC_PLUS
from pipeline.methods.plus.evidence import Observation
from pipeline.methods.plus.layers import Layers
from pipeline.methods.plus.saliency import saliency_of
from pipeline.scene_types.nyu_types import scene_type_of
from pipeline.summarising.boxes import BoxFitter
from pipeline.summarising.classes import NAMES
from pipeline.summarising.objects import Piece, find_objects
from pipeline.summarising.results import SceneObject, Summary
from pipeline.summary import kept_pixels

# An object is listed if the summary shows this share of the picture on it.
LEAST_SHARE = 0.01
_SEAM_CELLS = 3


class Recognition:
    """What the networks find in a frame, whatever the method.

    `saliency` is volumetric-plus's map, which comes from the same pass. To compare methods on one
    frame, make this once and call `summary` with each map.
    """

    def __init__(self, frame: Frame, is_metric: bool) -> None:
        assert VOLUMETRIC_PLUS.shipped_model
        seen, layers = Observation.of(frame, mirror=False), Layers.of(VOLUMETRIC_PLUS.shipped_model)
        evidence = seen.evidence(layers.heads)
        self.frame = frame
        self.saliency = grey_levels(saliency_of(seen, evidence, layers, snap=True))
        self.scene_type, self.probability = scene_type_of(frame.rgb)
        classes = evidence.of_kind("classes")
        furniture = resized(self.saliency, seen.view.shape) > 127
        pieces = find_objects(seen.view, classes, furniture)
        self._pieces = [piece for piece in pieces if piece.cells.mean() >= LEAST_SHARE / 2]
        self._numbers = _numbered(self._pieces, furniture, frame.shape)
        self._fitter = None
        if is_metric and frame.has_depth:
            floor = resized(classes, seen.view.shape).argmax(axis=2) == NAMES.index("floor")
            self._fitter = BoxFitter(seen.view, floor)

    def summary(self, grey_map: np.ndarray) -> Summary:
        mask = kept_pixels(grey_map, "adaptive")
        objects = []
        for number, piece in enumerate(self._pieces, 1):
            shown = mask & (self._numbers == number)
            if np.count_nonzero(shown) >= LEAST_SHARE * shown.size:
                box = self._fitter.box(piece.body, piece.name) if self._fitter else None
                objects.append(SceneObject(piece.name, shown, box))
        objects.sort(key=lambda found: -found.share)
        picture = self.frame.rgb * mask[..., None]
        return Summary(picture, mask, grey_map, objects, self.scene_type, self.probability)


def _numbered(pieces: list[Piece], furniture: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Each pixel's piece, from 1, or 0. Specks of furniture go to the piece beside them."""
    numbers = np.zeros(furniture.shape, np.uint8)
    for number, piece in enumerate(pieces, 1):
        numbers[piece.cells] = number
    if pieces:
        distance, nearest = distance_transform_edt(numbers == 0, return_indices=True)
        # One cell more everywhere, since a map's outline is finer than the cells.
        reach = np.where(furniture, _SEAM_CELLS, 1)
        numbers = numbers[tuple(nearest)] * (distance <= reach)
    return cv2.resize(numbers, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
