"""Runs a network with its stored weights, and never with any others."""

import importlib
from types import ModuleType

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from pipeline.backbones.device import best_device
from pipeline.errors import InputError
from pipeline.methods.checkpoints import PARTS, checkpoint_digest, missing_parts, stored_file
from pipeline.methods.networks import METHODS

_ENTRIES = {method.name: method for method in METHODS}
# For each method, the digest of the weights in memory and its networks by part.
_loaded: dict[str, tuple[str, dict[str, nn.Module]]] = {}


def code_of(method_name: str) -> ModuleType:
    """Imports and returns the module that defines this network."""
    return importlib.import_module(_ENTRIES[method_name].module)


def blank_network(method_name: str, part: str) -> nn.Module:
    """The layers, with shapes but no values: it takes no memory and cannot give a map."""
    with torch.device("meta"):
        network = code_of(method_name).build(part)
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.num_batches_tracked = None  # only training counts, and older files lack it
    return network.eval().requires_grad_(False)


def run_network(method_name: str, *inputs: np.ndarray, part: str = "") -> Tensor:
    """The 1x1xSxS logits, on the CPU, for CxSxS float32 inputs. `part` is needed among several."""
    network = _trained(method_name)[part or PARTS[method_name][0]]
    batches = [torch.tensor(np.ascontiguousarray(x), device=best_device())[None] for x in inputs]
    with torch.inference_mode():
        logits = network(*batches).cpu()
    if not logits.isfinite().all():
        raise InputError(f"the weights of {method_name} overflow on this scene")
    return logits


def _trained(method_name: str) -> dict[str, nn.Module]:
    digest = checkpoint_digest(method_name)
    if not digest:
        raise InputError(_how_to_add(method_name))
    if method_name not in _loaded or _loaded[method_name][0] != digest:
        networks = {part: _load(method_name, part) for part in PARTS[method_name]}
        _loaded[method_name] = digest, networks
    return _loaded[method_name][1]


def _load(method_name: str, part: str) -> nn.Module:
    network = blank_network(method_name, part).to_empty(device=best_device())
    stored = load_file(stored_file(method_name, part))
    for name, tensor in network.state_dict().items():
        tensor.copy_(stored[name])
    return network


def _how_to_add(method_name: str) -> str:
    checkpoint = _ENTRIES[method_name].checkpoint
    assert checkpoint
    missing = " ".join(missing_parts(method_name))
    return (
        f"{method_name} needs its authors' trained weights: download them from "
        f"{checkpoint.source} and add them on the Methods page, or with "
        f"./run weights add {method_name} {missing}"
    )
