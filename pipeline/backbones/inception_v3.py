"""Inception v3 (Szegedy et al., 2016) up to its last block, for inference with timm's weights.

timm's own model gives the same numbers, but importing timm takes longer than importing torch.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from pipeline.backbones.device import best_device
from pipeline.backbones.pretrained import pretrained_file

NAME = "timm/inception_v3.tv_in1k"
_NORM_EPSILON = 1e-3
# These convolutions halve the grid. Neither they nor those in _UNPADDED keep its size.
_STRIDED = {
    "Conv2d_1a_3x3",
    *("Mixed_6a.branch3x3", "Mixed_6a.branch3x3dbl_3"),
    *("Mixed_7a.branch3x3_2", "Mixed_7a.branch7x7x3_4"),
}
_UNPADDED = {"Conv2d_2a_3x3", "Conv2d_4a_3x3"}

Weights = Mapping[str, Tensor]
# Applies the named convolutions in turn.
Chain = Callable[..., Tensor]

_reduce = partial(functional.max_pool2d, kernel_size=3, stride=2)
_smooth = partial(functional.avg_pool2d, kernel_size=3, stride=1, padding=1)


@cache
def weights() -> Weights:
    """Loads the weights onto the best device. Raises InputError if they are not to be had."""
    tensors = load_file(pretrained_file(NAME), device=str(best_device()))
    return {
        name: tensor.to(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor
        for name, tensor in tensors.items()
    }


def blocks(pictures: Tensor) -> Iterator[tuple[str, Tensor]]:
    """Yields each block's name and output, for Bx3xHxW pictures from -1 to 1.

    A block is computed only when it is asked for.
    """
    stem = partial(_chain, "")
    signal = _reduce(stem(pictures, "Conv2d_1a_3x3", "Conv2d_2a_3x3", "Conv2d_2b_3x3"))
    signal = _reduce(stem(signal, "Conv2d_3b_1x1", "Conv2d_4a_3x3"))
    for name, branches in _BLOCKS.items():
        signal = torch.cat(branches(partial(_chain, f"{name}.branch"), signal), dim=1)
        yield name, signal


def _chain(prefix: str, signal: Tensor, *layers: str) -> Tensor:
    """Applies each layer's convolution, batch normalisation and ReLU."""
    tensors = weights()
    for layer in layers:
        name = prefix + layer
        kernel = tensors[f"{name}.conv.weight"]
        padding = [0 if name in _STRIDED | _UNPADDED else side // 2 for side in kernel.shape[2:]]
        signal = functional.conv2d(signal, kernel, None, 2 if name in _STRIDED else 1, padding)
        mean, variance, scale, shift = (
            tensors[f"{name}.bn.{part}"]
            for part in ("running_mean", "running_var", "weight", "bias")
        )
        signal = functional.batch_norm(signal, mean, variance, scale, shift, eps=_NORM_EPSILON)
        signal.relu_()
    return signal


def _steps(branch: str, count: int) -> list[str]:
    return [f"{branch}_{step + 1}" for step in range(count)]


def _fine(chain: Chain, x: Tensor) -> list[Tensor]:
    middle = chain(x, *_steps("5x5", 2)), chain(x, *_steps("3x3dbl", 3))
    return [chain(x, "1x1"), *middle, chain(_smooth(x), "_pool")]


def _first_reduction(chain: Chain, x: Tensor) -> list[Tensor]:
    return [chain(x, "3x3"), chain(x, *_steps("3x3dbl", 3)), _reduce(x)]


def _medium(chain: Chain, x: Tensor) -> list[Tensor]:
    middle = chain(x, *_steps("7x7", 3)), chain(x, *_steps("7x7dbl", 5))
    return [chain(x, "1x1"), *middle, chain(_smooth(x), "_pool")]


def _second_reduction(chain: Chain, x: Tensor) -> list[Tensor]:
    return [chain(x, *_steps("3x3", 2)), chain(x, *_steps("7x7x3", 4)), _reduce(x)]


def _coarse(chain: Chain, x: Tensor) -> list[Tensor]:
    forks = {"3x3_2": chain(x, "3x3_1"), "3x3dbl_3": chain(x, *_steps("3x3dbl", 2))}
    middle = [chain(start, fork + way) for fork, start in forks.items() for way in "ab"]
    return [chain(x, "1x1"), *middle, chain(_smooth(x), "_pool")]


_BLOCKS = {
    **dict.fromkeys(("Mixed_5b", "Mixed_5c", "Mixed_5d"), _fine),
    "Mixed_6a": _first_reduction,
    **dict.fromkeys(("Mixed_6b", "Mixed_6c", "Mixed_6d", "Mixed_6e"), _medium),
    "Mixed_7a": _second_reduction,
    **dict.fromkeys(("Mixed_7b", "Mixed_7c"), _coarse),
}
