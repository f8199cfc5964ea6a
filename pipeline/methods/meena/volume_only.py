"""Volumetric saliency without the classifier: E3 in the paper's Table VII."""

from collections.abc import Sequence

import numpy as np

from pipeline.frame import Frame
from pipeline.geometry.box import NamedBox
from pipeline.methods.meena import MODELS
from pipeline.methods.meena.pictures import segment_pictures
from pipeline.methods.meena.segments import Segments
from pipeline.methods.meena.threshold import chosen_tau, f_by_candidate, search_tau, truth_overlaps
from pipeline.methods.model import Model


def compute(
    frame: Frame, superpixels: int, allowance: float, tau: float, model: Model
) -> np.ndarray:
    segments = Segments.of(frame, superpixels, allowance)
    return segments.paint((segments.volumes >= chosen_tau(tau, model)).astype(np.float32))


def stages(frame: Frame, superpixels: int, allowance: float, **_: object) -> dict[str, np.ndarray]:
    return segment_pictures(Segments.of(frame, superpixels, allowance))


def boxes(
    frame: Frame, superpixels: int, allowance: float, tau: float, model: Model
) -> list[NamedBox]:
    segments = Segments.of(frame, superpixels, allowance)
    return segments.boxes(segments.volumes >= chosen_tau(tau, model))


def sample(
    frame: Frame, truth: np.ndarray, seed: int, superpixels: int, allowance: float, **_: object
) -> np.ndarray:
    segments = Segments.of(frame, superpixels, allowance)
    return f_by_candidate(segments.volumes, truth_overlaps(segments, truth))


def fit(
    samples: Sequence[np.ndarray], groups: Sequence[str], seed: int, tau: float, **_: object
) -> Model:
    return search_tau(samples, groups, tau, Model.load(MODELS / "volume-only.npz"))
