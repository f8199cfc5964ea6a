"""The paper's whole method (Eq. 6): segments of some volume that the classifier does not remove."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from pipeline.frame import Frame
from pipeline.geometry.box import NamedBox
from pipeline.methods.meena import MODELS, inception
from pipeline.methods.meena.classifier import Head
from pipeline.methods.meena.pictures import class_picture, segment_pictures
from pipeline.methods.meena.segments import Segments
from pipeline.methods.meena.threshold import (
    CANDIDATES,
    chosen_tau,
    f_by_candidate,
    search_tau,
    truth_overlaps,
)
from pipeline.methods.model import Model


def compute(frame: Frame, **parameters: Any) -> np.ndarray:
    segments, kept, _ = _classified(frame, **parameters)
    return segments.paint(kept.astype(np.float32))


def stages(frame: Frame, **parameters: Any) -> dict[str, np.ndarray]:
    segments, kept, names = _classified(frame, **parameters)
    return segment_pictures(segments) | {"Classes": class_picture(segments, kept, names)}


def boxes(frame: Frame, **parameters: Any) -> list[NamedBox]:
    segments, kept, names = _classified(frame, **parameters)
    return segments.boxes(kept, names)


def sample(frame: Frame, truth: np.ndarray, seed: int, **parameters: Any) -> np.ndarray:
    parameters |= {"tau": CANDIDATES[0], "model": _shipped()}
    segments, kept, _ = _classified(frame, **parameters)
    return f_by_candidate(segments.volumes * kept, truth_overlaps(segments, truth))


def fit(
    samples: Sequence[np.ndarray], groups: Sequence[str], seed: int, tau: float, **_: object
) -> Model:
    """Learns tau only, since masks name no classes. The classifier stays the shipped one."""
    shipped = _shipped()
    searched = search_tau(samples, groups, tau, shipped)
    return Model(shipped.arrays | searched.arrays, shipped.card | searched.card, shipped.scenes)


@cache
def _shipped() -> Model:
    return Model.load(MODELS / "volumetric.npz")


def _classified(
    frame: Frame,
    superpixels: int,
    allowance: float,
    tau: float,
    context: bool,
    removes: str,
    model: Model,
) -> tuple[Segments, np.ndarray, np.ndarray]:
    """The segments, which of them are kept, and their classes ("" where too small to ask)."""
    segments = Segments.of(frame, superpixels, allowance)
    large = np.flatnonzero(segments.volumes >= chosen_tau(tau, model))
    head = Head.of(model, context, removes)
    descriptions = inception.describe(segments.features.rgb, segments.labels, large, context)
    probabilities = head.probabilities(descriptions)
    kept = np.zeros(len(segments.volumes), bool)
    names = np.full(len(kept), "", head.classes.dtype)
    kept[large], names[large] = ~head.removes(probabilities), head.names(probabilities)
    return segments, kept, names
