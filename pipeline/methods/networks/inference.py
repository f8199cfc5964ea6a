"""Runs a network with a trained model or its stored checkpoint, and never with other weights."""

import importlib
from types import ModuleType

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from pipeline.backbones.device import best_device
from pipeline.backbones.pretrained import pretrained_file
from pipeline.errors import InputError
from pipeline.methods.checkpoints import PARTS, checkpoint_digest, missing_parts, stored_file
from pipeline.methods.model import Model
from pipeline.methods.networks import METHODS
from pipeline.methods.networks.layers import resize, shrunk
from pipeline.methods.training import FROZEN

ENTRIES = {method.name: method for method in METHODS}
# For each method, the digest of the weights in memory and its networks by part.
_loaded: dict[str, tuple[str, dict[str, nn.Module]]] = {}


def code_of(method_name: str) -> ModuleType:
    """Imports and returns the module that defines this network."""
    return importlib.import_module(ENTRIES[method_name].module)


def blank_network(method_name: str, part: str) -> nn.Module:
    """The layers, with shapes but no values: it takes no memory and cannot give a map."""
    with torch.device("meta"):
        network = code_of(method_name).build(part)
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.num_batches_tracked = None  # only training counts, and older files lack it
    return network.eval().requires_grad_(False)


def of_parts(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Of a learner's tensors, those that its maps depend on."""
    return {name: tensor for name, tensor in tensors.items() if name.startswith("parts.")}


def run_network(
    method_name: str, *inputs: np.ndarray, part: str = "", model: Model | None = None
) -> Tensor:
    """The 1x1xSxS logits, on the CPU, for CxSxS float32 inputs. `part` is needed among several."""
    network = _trained(method_name, model)[part or PARTS[method_name][0]]
    batches = [torch.tensor(np.ascontiguousarray(x), device=best_device())[None] for x in inputs]
    with torch.inference_mode():
        if model:  # it sees pictures at the size that it was trained at
            logits = network(*(shrunk(x, int(model.arrays["side"])) for x in batches))
            logits = resize(logits, inputs[0].shape[1:]).cpu()
        else:
            logits = network(*batches).cpu()
    if not logits.isfinite().all():
        raise InputError(f"the weights of {method_name} overflow on this scene")
    return logits


def _trained(method_name: str, model: Model | None) -> dict[str, nn.Module]:
    if model and not (model.method == method_name and model.tensors):
        raise InputError(f"this is not a model of {method_name}")
    digest = str(model.arrays["digest"]) if model else checkpoint_digest(method_name)
    if not digest:
        raise InputError(_how_to_add(method_name))
    if method_name not in _loaded or _loaded[method_name][0] != digest:
        parts = PARTS[method_name]
        networks = _parts_of(model) if model else [_load(method_name, part) for part in parts]
        _loaded[method_name] = digest, dict(zip(parts, networks, strict=True))
    return _loaded[method_name][1]


def _parts_of(model: Model) -> list[nn.Module]:
    """A model leaves out frozen backbones, which are still the published ones."""
    network, is_frozen = ENTRIES[model.method].network, model.arrays["backbones"] == FROZEN
    assert network
    learner = code_of(model.method).Learner(is_frozen=bool(is_frozen))
    if is_frozen:
        learner.load_backbones(pretrained_file(network.backbone))
    for name, tensor in of_parts(learner.learnt()).items():
        stored = model.tensors.get(name)
        if stored is None or stored.shape != tensor.shape:
            raise InputError(f"this model of {model.method} is damaged: {name} does not fit")
        tensor.copy_(torch.tensor(stored))
    return list(learner.parts.eval().requires_grad_(False).to(best_device()))


def _load(method_name: str, part: str) -> nn.Module:
    network = blank_network(method_name, part).to_empty(device=best_device())
    stored = load_file(stored_file(method_name, part))
    for name, tensor in network.state_dict().items():
        tensor.copy_(stored[name])
    return network


def _how_to_add(method_name: str) -> str:
    checkpoint = ENTRIES[method_name].checkpoint
    assert checkpoint
    missing = " ".join(missing_parts(method_name))
    return (
        f"{method_name} needs a model from ./run train, or its authors' trained weights: "
        "download them from "
        f"{checkpoint.source} and add them on the Methods page, or with "
        f"./run weights add {method_name} {missing}"
    )
