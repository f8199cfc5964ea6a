"""volumetric-plus: its map, its stages, and its adaptation to a project's own ground truth."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import expit

from pipeline.backbones.dinov2 import resized
from pipeline.errors import InputError
from pipeline.frame import Frame
from pipeline.methods.model import Model
from pipeline.methods.plus import VOLUMETRIC_PLUS, pictures
from pipeline.methods.plus.adaptation import Sample, adapt
from pipeline.methods.plus.evidence import Observation, brightness
from pipeline.methods.plus.layers import Layers
from pipeline.methods.plus.snapping import neighbour_differences, to_cells

# What is rejected keeps this trace of its probability, so that it is still ranked.
_TRACE = 0.04
_SAMPLED_PATCHES = 400


def compute(frame: Frame, model: Model, mirror: bool, snap: bool) -> np.ndarray:
    return saliency_of(_observe(frame, mirror), Layers.of(model), snap)


def saliency_of(seen: Observation, layers: Layers, snap: bool) -> np.ndarray:
    """The map of an observation: float32 in [0, 1], of the scene's size."""
    device = layers.snapper.own.device
    patches = torch.from_numpy(seen.evidence(layers.heads) @ layers.weights).to(device)
    cells = unsnapped = to_cells(patches)
    if snap:
        cells = layers.snapper(patches, neighbour_differences(seen.view, device))
    logits, chances = (
        resized(part.cpu().numpy(), seen.margin.shape) for part in (cells, unsnapped.sigmoid())
    )
    saliency = np.maximum(brightness(logits), _TRACE * chances)
    saliency[seen.margin] = 0
    return saliency


def stages(frame: Frame, model: Model, mirror: bool, snap: bool) -> dict[str, np.ndarray]:
    seen, layers = _observe(frame, mirror), Layers.of(model)
    chances = expit(seen.evidence(layers.heads) @ layers.weights)
    return pictures.stage_pictures(frame, seen, chances, saliency_of(seen, layers, snap))


def sample(frame: Frame, truth: np.ndarray, seed: int, mirror: bool, snap: bool) -> Sample:
    if truth.shape != frame.shape:
        raise InputError("the ground truth must be the size of its scene")
    return sample_of(_observe(frame, mirror), truth, seed)


def sample_of(seen: Observation, truth: np.ndarray, seed: int) -> Sample:
    """Samples an observation for training: about 350 kB at any size. `truth` is HxW bool."""
    evidence = seen.evidence(Layers.of(_shipped()).heads)
    salient = resized(truth.astype(np.float32), seen.view.grid).ravel()
    # Drawn anew for each scene, or some places in the picture would never be seen.
    rng = np.random.default_rng((seed, int(truth.sum())))
    drawn = rng.permutation(len(salient))[:_SAMPLED_PATCHES]
    return Sample(evidence.reshape(len(salient), -1)[drawn].astype(np.float16), salient[drawn])


def fit(
    samples: Sequence[Sample], groups: Sequence[str], seed: int, mirror: bool, snap: bool
) -> Model:
    if not any(one.salient.any() for one in samples):
        raise InputError("the training scenes' ground truth marks nothing as salient")
    weights, setting, error = adapt(samples, groups, seed)
    card = {
        "Heads trained on": _shipped().card["Trained on"],
        "Adapted to scenes": len(samples),
        "Groups": len(set(groups)),
        "Last layer started from": setting.start,
        "Freedom": setting.freedom,
        "Validation mean absolute error": "no group to hold out"
        if error is None
        else round(error, 4),
        "Seed": seed,
    }
    return Model(_shipped().arrays | {"weights": weights}, card, _shipped().scenes)


def _observe(frame: Frame, mirror: bool) -> Observation:
    frame.require_depth()  # the method's scores are for scenes with depth
    return Observation.of(frame, mirror)


def _shipped() -> Model:
    assert VOLUMETRIC_PLUS.shipped_model
    return VOLUMETRIC_PLUS.shipped_model
