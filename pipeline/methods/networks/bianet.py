"""BiANet on VGG-16 (Zhang et al., 2021): a coarse map, corrected at five finer scales."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from pipeline.frame import Frame
from pipeline.methods.model import Model
from pipeline.methods.networks import learner
from pipeline.methods.networks.inference import run_network
from pipeline.methods.networks.layers import VGG16_STAGES, conv, conv_relus, resize
from pipeline.methods.networks.loop import train
from pipeline.methods.networks.pictures import (
    Sample,
    pillow_squares,
    planes,
    sample_of,
    standardised,
)
from pipeline.methods.training import Training

UNUSED = ("rgb_gs.*", "dep_gs.*")
_SIDE = 224
_WIDTH = 32


def compute(frame: Frame, near_shown_as: str, model: Model | None) -> np.ndarray:
    """BiANet's map, not stretched."""
    fed = inputs(*pillow_squares(frame, near_shown_as, _SIDE))
    logits = run_network("bianet", *fed, model=model)
    return resize(logits.sigmoid(), frame.shape, corners=True)[0, 0].numpy()


def sample(frame: Frame, truth: np.ndarray, seed: int, near_shown_as: str) -> Sample:
    return sample_of(frame, truth, *pillow_squares(frame, near_shown_as, _SIDE))


def fit(
    samples: Sequence[Sample], groups: Sequence[str], seed: int, training: Training, **_: object
) -> Model:
    return train("bianet", samples, groups, seed, training)


def inputs(rgb: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Depth is standardised as if it were a colour picture."""
    return standardised(planes(rgb)), standardised(planes(depth))


class Learner(learner.Learner):
    """Every map has a loss: the coarse one, its five refinements, and each backbone's own."""

    def __init__(self, is_frozen: bool) -> None:
        super().__init__([_BiANet()], is_frozen)
        self.own_maps = nn.ModuleList(() if is_frozen else (_coarse(512), _coarse(512)))

    @property
    def network(self) -> "_BiANet":
        return cast(_BiANet, self.parts[0])

    def backbones(self) -> list[nn.Module]:
        return [self.network.rgb_sout, self.network.dep_sout]

    def initialise(self) -> None:
        self.draw_convolutions(nn.init.xavier_uniform_)

    def encode(self, rgb: Tensor, depth: Tensor) -> list[Tensor]:
        return self.network.encode(rgb, depth)

    def saliency(self, features: Sequence[Tensor]) -> Tensor:
        return self.network.decode(features)[-1].sigmoid()

    def loss(self, features: Sequence[Tensor], truth: Tensor, progress: float) -> Tensor:
        maps = self.network.decode(features)
        maps += [head(x) for head, x in zip(self.own_maps, features[-1].chunk(2, 1), strict=False)]
        enlarged = (resize(logits, truth.shape[2:], corners=True) for logits in maps)
        return torch.stack([cross_entropy(logits, truth) for logits in enlarged]).sum()


def build(part: str) -> nn.Module:
    return _BiANet()


class _BiANet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.rgb_sout, self.dep_sout = _Vgg(), _Vgg()
        self.rgbd_gs = _coarse(1024)
        residuals = [*map(_WideResidual, (1024, 1024, 512)), *map(_NarrowResidual, (256, 128))]
        self.td_layers = nn.ModuleList(map(_Refinement, residuals))

    def forward(self, rgb: Tensor, depth: Tensor) -> Tensor:
        return self.decode(self.encode(rgb, depth))[-1]

    def encode(self, rgb: Tensor, depth: Tensor) -> list[Tensor]:
        pairs = zip(self.rgb_sout(rgb), self.dep_sout(depth), strict=True)
        return [torch.cat(pair, 1) for pair in pairs]

    def decode(self, sides: Sequence[Tensor]) -> list[Tensor]:
        """The logits at each scale, with the finest last."""
        maps = [self.rgbd_gs(sides[-1])]
        for refine, side in zip(self.td_layers, reversed(sides[:-1]), strict=True):
            maps.append(refine(maps[-1], side))
        return maps


def _coarse(channels: int) -> nn.Sequential:
    return nn.Sequential(
        OrderedDict(
            conv1x1=conv(channels, 256, 1),
            convs=conv_relus(256, 256, 256, 256, size=5),
            out_layer=conv(256, 1, 1),
        )
    )


class _Vgg(nn.Module):
    """Gives the features before each of its five poolings, and those after the last."""

    def __init__(self) -> None:
        super().__init__()
        self.vgg = nn.Sequential()
        channels = 3
        for width, count in VGG16_STAGES:
            self.vgg.extend([*conv_relus(channels, *[width] * count), nn.MaxPool2d(2)])
            channels = width

    def forward(self, x: Tensor) -> list[Tensor]:
        features = []
        for layer in self.vgg:
            if isinstance(layer, nn.MaxPool2d):
                features.append(x)
            x = layer(x)
        return [*features, x]


class _Refinement(nn.Module):
    def __init__(self, residual: nn.Module) -> None:
        super().__init__()
        self.resi_layer = residual

    def forward(self, coarse: Tensor, side: Tensor) -> Tensor:
        logits = resize(coarse, side.shape[2:], corners=True)
        return logits + self.resi_layer(side, logits.sigmoid())


class _WideResidual(nn.Module):
    """The correction at a coarse scale, where each half of the attention sees four ranges."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.ori_aspp, self.rev_aspp = _FourRanges(channels), _FourRanges(channels)
        self.out_layer = _to_logit(8 * _WIDTH)

    def forward(self, side: Tensor, foreground: Tensor) -> Tensor:
        halves = [self.ori_aspp(side * foreground), self.rev_aspp(side * (1 - foreground))]
        return self.out_layer(torch.cat(halves, 1))


class _NarrowResidual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv1x1 = conv(channels, _WIDTH, 1)
        self.ori_conv, self.rev_conv = conv_relus(_WIDTH, _WIDTH), conv_relus(_WIDTH, _WIDTH)
        self.out_layer = _to_logit(2 * _WIDTH)

    def forward(self, side: Tensor, foreground: Tensor) -> Tensor:
        side = self.conv1x1(side)
        halves = [self.ori_conv(side * foreground), self.rev_conv(side * (1 - foreground))]
        return self.out_layer(torch.cat(halves, 1))


class _FourRanges(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.aspp1 = conv_relus(channels, _WIDTH, size=1)
        self.aspp2, self.aspp3, self.aspp4 = (
            conv_relus(channels, _WIDTH, dilation=dilation) for dilation in (3, 5, 7)
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self.children()], 1)


def _to_logit(channels: int) -> nn.Sequential:
    return conv_relus(channels, _WIDTH).append(conv(_WIDTH, 1, 3))
