"""A summary as JSON with each object's outline, which is what the site stores and shows."""

import hashlib
from functools import cache
from typing import Any

import cv2
import numpy as np

from pipeline.frame import Frame
from pipeline.methods.plus import VOLUMETRIC_PLUS
from pipeline.scene_types import nyu_types
from pipeline.summarising import Summary, summarise, summarise_map

# Raise this whenever a change alters the objects or their boxes: stored ones are keyed by it.
VERSION = 1
# An outline may stray from its object by this share of the picture's longer side.
_TOLERANCE = 1 / 500


@cache
def version() -> tuple[int | str, ...]:
    """All that a description depends on, besides the scene and the map."""
    assert VOLUMETRIC_PLUS.default_model
    models = VOLUMETRIC_PLUS.default_model, nyu_types.MODEL_FILE
    digests = (hashlib.sha256(path.read_bytes()).hexdigest() for path in models)
    return VERSION, VOLUMETRIC_PLUS.version, nyu_types.CLASSIFIER.version, *digests


@cache
def training_scenes() -> tuple[str, ...]:
    """The fingerprints of the pictures from which scene types and objects' classes were learnt."""
    assert VOLUMETRIC_PLUS.shipped_model
    return tuple(sorted({*nyu_types.shipped_model().scenes, *VOLUMETRIC_PLUS.shipped_model.scenes}))


def training_landmarks() -> tuple[bytes, ...]:
    """The landmarks by which crops of those pictures are recognised."""
    assert VOLUMETRIC_PLUS.shipped_model
    return *nyu_types.shipped_model().landmarks, *VOLUMETRIC_PLUS.shipped_model.landmarks


def describe_map(frame: Frame, grey_map: np.ndarray, is_metric: bool) -> dict[str, Any]:
    """Describes the summary that this map cuts from the frame."""
    return _described(summarise_map(frame, grey_map, is_metric=is_metric))


def describe_method(
    frame: Frame, method: str, is_metric: bool
) -> tuple[dict[str, Any], np.ndarray, np.ndarray]:
    """Runs the method, and returns its summary's description, its picture and the map."""
    summary = summarise(frame, method, is_metric=is_metric)
    return _described(summary), summary.picture, summary.saliency


def _described(summary: Summary) -> dict[str, Any]:
    return summary.as_json() | {
        "kept": round(float(summary.mask.mean()), 4),
        "objects": [
            found.as_json() | {"outline": _outline(found.mask)} for found in summary.objects
        ],
    }


def _outline(mask: np.ndarray) -> list[list[list[int]]]:
    """A polygon of [x, y] points around each part of the mask, the largest first."""
    tolerance = _TOLERANCE * max(mask.shape)
    parts, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    by_size = sorted(parts, key=cv2.contourArea, reverse=True)
    shown = by_size[:1] + [part for part in by_size[1:] if cv2.contourArea(part) > mask.size / 2000]
    return [cv2.approxPolyDP(part, tolerance, True)[:, 0].tolist() for part in shown]
