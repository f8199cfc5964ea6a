"""The paper's whole method (Eq. 6): segments of some volume that the classifier does not remove."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from pipeline.frame import Frame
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


def compute(
    frame: Frame, superpixels: int, allowance: float, tau: float, context: bool, model: Model
) -> np.ndarray:
    segments = Segments.of(frame, superpixels, allowance)
    kept, _ = _classified(segments, chosen_tau(tau, model), context, model)
    return segments.paint(kept.astype(np.float32))


def stages(
    frame: Frame, superpixels: int, allowance: float, tau: float, context: bool, model: Model
) -> dict[str, np.ndarray]:
    segments = Segments.of(frame, superpixels, allowance)
    kept, names = _classified(segments, chosen_tau(tau, model), context, model)
    return segment_pictures(segments) | {"Classes": class_picture(segments, kept, names)}


def sample(
    frame: Frame,
    truth: np.ndarray,
    seed: int,
    superpixels: int,
    allowance: float,
    context: bool,
    **_: object,
) -> np.ndarray:
    segments = Segments.of(frame, superpixels, allowance)
    overlaps = truth_overlaps(segments, truth)
    kept, _names = _classified(segments, CANDIDATES[0], context, _shipped())
    return f_by_candidate(segments.volumes * kept, overlaps)


def fit(
    samples: Sequence[np.ndarray], groups: Sequence[str], seed: int, tau: float, **_: object
) -> Model:
    """Masks name no classes, so only tau is learnt. The classifier is the shipped one."""
    searched, shipped = search_tau(samples, groups, tau), _shipped()
    return Model(shipped.arrays | searched.arrays, shipped.card | searched.card, shipped.scenes)


@cache
def _shipped() -> Model:
    return Model.load(MODELS / "volumetric.npz")


def _classified(
    segments: Segments, tau: float, context: bool, model: Model
) -> tuple[np.ndarray, np.ndarray]:
    """For each segment: whether it is kept, and its class ("" if it was too small to ask)."""
    large = np.flatnonzero(segments.volumes >= tau)
    head = Head.of(model, context)
    descriptions = inception.describe(segments.features.rgb, segments.labels, large, context)
    probabilities = head.probabilities(descriptions)
    kept = np.zeros(len(segments.volumes), bool)
    names = np.full(len(kept), "", head.classes.dtype)
    kept[large], names[large] = ~head.removes(probabilities), head.names(probabilities)
    return kept, names
