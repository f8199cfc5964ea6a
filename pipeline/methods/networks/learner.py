"""A network as training sees it: backbones, the layers on their features, and a loss."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Self

import torch
from safetensors import safe_open
from torch import Tensor, nn

from pipeline.methods.networks.layers import ResNet50

# The inputs of a 3x3 convolution on 32 channels, which is the networks' commonest layer.
_USUAL_FAN_IN = 288


class Learner(nn.Module):
    """The base of each network's own. `parts` are the modules that give its maps.

    Any other layer serves only the loss. Those exist to train the backbones, so a learner whose
    backbones are frozen has none.
    """

    # The multiples of its side at which it is shown scenes, unless it is frozen.
    scales: tuple[float, ...] = (1,)

    def __init__(self, parts: Iterable[nn.Module], is_frozen: bool) -> None:
        super().__init__()
        self.parts, self.is_frozen = nn.ModuleList(parts), is_frozen
        for backbone in self.backbones():
            backbone.requires_grad_(not is_frozen)

    def backbones(self) -> list[nn.Module]:
        raise NotImplementedError

    def encode(self, rgb: Tensor, depth: Tensor) -> list[Tensor]:
        """All that the other layers need of a batch. With frozen backbones it never changes."""
        raise NotImplementedError

    def saliency(self, features: Sequence[Tensor]) -> Tensor:
        """Bx1xSxS probabilities."""
        raise NotImplementedError

    def loss(self, features: Sequence[Tensor], truth: Tensor, progress: float) -> Tensor:
        """`truth` is Bx1xSxS, from 0 to 1. `progress` is the epoch's number over that of all."""
        raise NotImplementedError

    def initialise(self) -> None:
        """Draws the weights as the authors do, where that differs from PyTorch's default."""

    def draw_convolutions(self, draw: Callable[[Tensor], Tensor]) -> None:
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                draw(layer.weight)

    def load_backbones(self, file: Path) -> None:
        """Gives each backbone the ImageNet weights in a file of torchvision's layout."""
        with safe_open(file, framework="pt") as stored, torch.no_grad():
            for backbone in self.backbones():
                for name, tensor in _by_imagenet_name(backbone).items():
                    weights = stored.get_tensor(name)
                    if weights.shape != tensor.shape:  # a first layer that takes depth too
                        of_depth = weights.mean(1, True) if self.is_frozen else tensor[:, 3:]
                        weights = torch.cat([weights, of_depth], 1)
                    tensor.copy_(weights)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for backbone in self.backbones():
            backbone.train(mode and not self.is_frozen)
        return self

    def learnt(self) -> dict[str, Tensor]:
        """The tensors that training changes, by name."""
        frozen = self.backbones() if self.is_frozen else []
        skipped = tuple(f"{name}." for name, module in self.named_modules() if module in frozen)
        return {name: x for name, x in self.state_dict().items() if not name.startswith(skipped)}

    def calibrate(self, features: Sequence[Tensor]) -> dict[Tensor, float]:
        """Scales the layers on frozen backbones to a batch, and returns a factor on their rates.

        These networks have few batch norms and some very wide layers, so with one rate for all
        they either crawl or lose their ReLUs. Here each layer starts with outputs of unit variance
        (Mishkin and Matas, 2016), and learns more slowly the more and the larger its inputs are.
        """
        factors = {}

        def scale(layer: nn.Conv2d | nn.Linear, inputs: tuple[Tensor], output: Tensor) -> Tensor:
            spread = max(float(output.std(correction=0)), 1e-6)
            if len(layer.weight) == 1:  # a logit, which should start undecided
                spread *= 10
            layer.weight.div_(spread)
            if layer.bias is not None:
                if output.ndim == 4:
                    layer.bias.sub_(output.mean((0, 2, 3)))
                layer.bias.div_(spread)
            size = max(float(inputs[0].square().mean().sqrt()), 0.1)
            factors[layer.weight] = min(_USUAL_FAN_IN / layer.weight[0].numel(), 1) / size
            return layer.forward(*inputs)

        layers = [m for m in self.modules() if isinstance(m, nn.Conv2d | nn.Linear)]
        hooks = [layer.register_forward_hook(scale) for layer in layers]
        with torch.no_grad():
            self.train().saliency(features)
        for hook in hooks:
            hook.remove()
        return factors


def _by_imagenet_name(backbone: nn.Module) -> dict[str, Tensor]:
    if isinstance(backbone, ResNet50):
        return {
            name.replace(f"{backbone.late_suffix}.", ".", 1): tensor
            for name, tensor in backbone.state_dict().items()
            if not name.endswith("num_batches_tracked")
        }
    # torchvision numbers VGG's convolutions, ReLUs and poolings in one row.
    layers = [layer for layer in backbone.modules() if not any(True for _ in layer.children())]
    return {
        f"features.{number}.{name}": tensor
        for number, layer in enumerate(layers)
        for name, tensor in layer.state_dict().items()
    }
