"""Weights and inputs for tests. None of them was trained."""

import math
import zlib

import numpy as np
import torch

from pipeline.methods.checkpoints import PARTS
from pipeline.methods.networks.inference import blank_network


def shapes_of(method, part=""):
    network = blank_network(method, part or PARTS[method][0])
    return {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}


def constant_weights(shapes, value=0.0):
    """Each is one number seen many times, so that torch saves a whole network in kilobytes."""
    return {name: torch.tensor(value).expand(shape) for name, shape in shapes.items()}


def flat_d3net(part, saliency):
    """A part of D3Net whose map is `saliency` everywhere."""
    bias = {"pred_layer.outlayer.0.bias": torch.tensor([saliency]).logit()}
    return constant_weights(shapes_of("d3net", part)) | bias


def saved(content, file, **options):
    torch.save(content, file, **options)
    return file


def _uniform(name, shape):
    return np.random.RandomState(zlib.crc32(name.encode())).uniform(-1, 1, shape)


def synthetic_weights(shapes, gain):
    """Those that the authors' models held for the stored outputs, by the reference data's rules."""

    def values(name):
        drawn = _uniform(name, shapes[name])
        if name.endswith((".bias", ".running_mean")):
            return 0.1 * drawn
        if name.endswith(".running_var"):
            return 1 + 0.5 * drawn
        if drawn.ndim > 1:
            is_resnet = "Res50" in name or "resnet" in name
            return drawn * math.sqrt((2 if is_resnet else gain) / drawn[0].size)
        if name.removesuffix("weight") + "running_var" in shapes:
            return 1 + 0.2 * drawn
        return 0.25 + 0.1 * drawn

    return {name: torch.from_numpy(values(name).astype(np.float32)) for name in shapes}


def synthetic_input(name, channels, side):
    coarse = _uniform(f"{name}.coarse", (channels, side // 16, side // 16))
    fine = _uniform(f"{name}.fine", (channels, side, side))
    return (coarse.repeat(16, 1).repeat(16, 2) + 0.5 * fine).astype(np.float32)
