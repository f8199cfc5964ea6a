"""The map, its stages, and the adaptation to a project's own ground truth, for both methods.

`method` names the one whose shipped heads are adapted.
"""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import expit

from pipeline.backbones.dinov2 import resized
from pipeline.errors import InputError
from pipeline.frame import Frame
from pipeline.methods.model import Model
from pipeline.methods.plus import METHODS, VOLUMETRIC_PLUS, pictures
from pipeline.methods.plus.adaptation import Sample, adapt
from pipeline.methods.plus.evidence import Evidence, Observation, brightness
from pipeline.methods.plus.layers import Layers
from pipeline.methods.plus.snapping import neighbour_differences

# What is rejected keeps this trace of its probability, so that it is still ranked.
_TRACE = 0.04
_SAMPLED_PATCHES = 300


def compute(frame: Frame, model: Model, mirror: bool, snap: bool, method: str) -> np.ndarray:
    seen, layers = Observation.of(frame, mirror), Layers.of(model)
    return saliency_of(seen, seen.evidence(layers.heads), layers, snap)


def saliency_of(seen: Observation, evidence: Evidence, layers: Layers, snap: bool) -> np.ndarray:
    """The map of an observation: float32 in [0, 1], of the scene's size."""
    cells = unsnapped = evidence.cells(layers.weights)
    if snap:
        device = layers.snapper.own.device
        differences = neighbour_differences(seen.view, device)
        cells = layers.snapper(torch.from_numpy(cells).to(device), differences).cpu().numpy()
    logits, chances = (resized(part, seen.margin.shape) for part in (cells, expit(unsnapped)))
    saliency = np.maximum(brightness(logits), _TRACE * chances)
    saliency[seen.margin] = 0
    return saliency


def stages(
    frame: Frame, model: Model, mirror: bool, snap: bool, method: str
) -> dict[str, np.ndarray]:
    seen, layers = Observation.of(frame, mirror), Layers.of(model)
    evidence = seen.evidence(layers.heads)
    chances = expit(evidence.patches @ layers.weights)
    saliency = saliency_of(seen, evidence, layers, snap)
    has_cues = frame.has_depth and method == VOLUMETRIC_PLUS.name
    return pictures.stage_pictures(frame, seen, chances, saliency, has_cues)


def sample(
    frame: Frame, truth: np.ndarray, seed: int, mirror: bool, snap: bool, method: str
) -> Sample:
    if truth.shape != frame.shape:
        raise InputError("the ground truth must be the size of its scene")
    return sample_of(Observation.of(frame, mirror), truth, seed, _shipped(method))


def sample_of(seen: Observation, truth: np.ndarray, seed: int, shipped: Model) -> Sample:
    """Samples an observation for training: about 500 kB at any size. `truth` is HxW bool."""
    evidence = seen.evidence(Layers.of(shipped).heads).patches
    salient = resized(truth.astype(np.float32), seen.view.grid).ravel()
    # Drawn anew for each scene, or some places in the picture would never be seen.
    rng = np.random.default_rng((seed, int(truth.sum())))
    drawn = rng.permutation(len(salient))[:_SAMPLED_PATCHES]
    return Sample(evidence.reshape(len(salient), -1)[drawn].astype(np.float16), salient[drawn])


def fit(
    samples: Sequence[Sample], groups: Sequence[str], seed: int, method: str, **_: bool
) -> Model:
    if not any(one.salient.any() for one in samples):
        raise InputError("the training scenes' ground truth marks nothing as salient")
    weights, setting, error = adapt(samples, groups, seed)
    shipped = _shipped(method)
    card = {
        "Heads trained on": shipped.card["Trained on"],
        "Adapted to scenes": len(samples),
        "Groups": len(set(groups)),
        "Last layer started from": setting.start,
        "Freedom": setting.freedom,
        "Validation mean absolute error": "no group to hold out"
        if error is None
        else round(error, 4),
        "Seed": seed,
    }
    return Model(shipped.arrays | {"weights": weights}, card, shipped.scenes, shipped.landmarks)


def _shipped(name: str) -> Model:
    (model,) = (method.shipped_model for method in METHODS if method.name == name)
    assert model
    return model
