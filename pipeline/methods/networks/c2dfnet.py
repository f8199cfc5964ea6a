"""C2DFNet (Zhang et al., 2022): two ResNets, joined by filters computed for each picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from pipeline.frame import Frame
from pipeline.methods.classic.images import stretch
from pipeline.methods.model import Model
from pipeline.methods.networks import learner
from pipeline.methods.networks.dynamic_filters import WIDTH, CrissCross, ScaleFusion, conv_bn_prelu
from pipeline.methods.networks.inference import run_network
from pipeline.methods.networks.layers import ResNet50, conv, resize
from pipeline.methods.networks.loop import train
from pipeline.methods.networks.pictures import (
    Sample,
    at_scene_size,
    pillow_squares,
    planes,
    sample_of,
    standardised,
)
from pipeline.methods.training import Training

UNUSED = ("Res50_*.fc.*",)
_SIDE = 256
_FINE_WIDTH = 16


def compute(frame: Frame, near_shown_as: str, model: Model | None) -> np.ndarray:
    """C2DFNet's map, stretched to [0, 1] at the network's size as its authors do, then resized."""
    fed = inputs(*pillow_squares(frame, near_shown_as, _SIDE))
    saliency = run_network("c2dfnet", *fed, model=model).sigmoid()[0, 0].numpy()
    return at_scene_size(stretch(saliency), frame)


def sample(frame: Frame, truth: np.ndarray, seed: int, near_shown_as: str) -> Sample:
    return sample_of(frame, truth, *pillow_squares(frame, near_shown_as, _SIDE))


def fit(
    samples: Sequence[Sample], groups: Sequence[str], seed: int, training: Training, **_: object
) -> Model:
    return train("c2dfnet", samples, groups, seed, training)


def inputs(rgb: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The authors' loader divides depth by 255 a second time."""
    return standardised(planes(rgb)), planes(depth) / 255


class Learner(learner.Learner):
    def __init__(self, is_frozen: bool) -> None:
        super().__init__([_C2DFNet()], is_frozen)

    @property
    def network(self) -> "_C2DFNet":
        return cast(_C2DFNet, self.parts[0])

    def backbones(self) -> list[nn.Module]:
        return [self.network.Res50_rgb, self.network.Res50_depth]

    def load_backbones(self, file: Path) -> None:
        super().load_backbones(file)
        if self.is_frozen:  # its batch norms cannot then make up for the second division
            self.network.Res50_depth.get_parameter("conv1.weight").mul_(255)

    def encode(self, rgb: Tensor, depth: Tensor) -> list[Tensor]:
        return self.network.encode(rgb, depth)

    def saliency(self, features: Sequence[Tensor]) -> Tensor:
        return self.network.decode(features).sigmoid()

    def loss(self, features: Sequence[Tensor], truth: Tensor, progress: float) -> Tensor:
        return cross_entropy(self.network.decode(features), truth)


def build(part: str) -> nn.Module:
    return _C2DFNet()


class _C2DFNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.Res50_rgb, self.Res50_depth = ResNet50(late_dilation=2), ResNet50(late_dilation=2)
        for modality in ("rgb", "depth"):
            for number, channels in enumerate((512, 1024, 2048), 3):
                self.add_module(f"tranposelayer_{modality}{number}", conv_bn_prelu(channels))
            self.add_module(f"decoder_plus_{modality}", ScaleFusion())
        self.translayer = _Guide()
        self.selfdc = _GuidedFilter()
        self.combine = _Detail()
        self.SegNIN = nn.Sequential(nn.Dropout2d(0.1), conv(_FINE_WIDTH, 1, 1, bias=False))

    def forward(self, rgb: Tensor, depth: Tensor) -> Tensor:
        return self.decode(self.encode(rgb, depth))

    def encode(self, rgb: Tensor, depth: Tensor) -> list[Tensor]:
        return [*self.Res50_rgb(rgb), *self.Res50_depth(depth)[1:]]

    def decode(self, features: Sequence[Tensor]) -> Tensor:
        fine, colour = features[0], self._fused("rgb", features[1:4])
        guide = self.translayer(colour, self._fused("depth", features[4:]))
        coarse = resize(self.selfdc(colour, guide) + colour, fine.shape[2:])
        return resize(self.SegNIN(self.combine(coarse, fine)), [4 * n for n in fine.shape[2:]])

    def _fused(self, modality: str, stages: Sequence[Tensor]) -> Tensor:
        narrowed = (
            self.get_submodule(f"tranposelayer_{modality}{number}")(features)
            for number, features in enumerate(stages, 3)
        )
        return self.get_submodule(f"decoder_plus_{modality}")(*narrowed)


class _Guide(nn.Module):
    """Both modalities in one, from which the filters for colour are made."""

    def __init__(self) -> None:
        super().__init__()
        self.fuse_down_mul = conv_bn_prelu(2 * WIDTH, size=3)
        self.res_main = _DenseBlock()
        self.fuse_main = conv_bn_prelu(WIDTH, size=3)

    def forward(self, colour: Tensor, depth: Tensor) -> Tensor:
        both = self.fuse_down_mul(torch.cat([colour, depth], 1))
        return self.fuse_main(self.res_main(both) + both)


class _DenseBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = conv(WIDTH, WIDTH, 1)
        self.denseblock = nn.ModuleList(conv_bn_prelu(n * WIDTH, size=3) for n in (1, 2, 3, 4))
        self.fuse = conv_bn_prelu(2 * WIDTH, size=3)

    def forward(self, x: Tensor) -> Tensor:
        start = self.down(x)
        grown: list[Tensor] = []
        for layer in self.denseblock:
            grown.append(layer(torch.cat([*grown, start], 1)))
        return self.fuse(torch.cat([x, grown[-1]], 1))


class _GuidedFilter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down_input = conv(WIDTH, WIDTH, 1)
        self.branch_1 = CrissCross()
        self.fuse = conv_bn_prelu(2 * WIDTH, size=3)

    def forward(self, colour: Tensor, guide: Tensor) -> Tensor:
        x = self.down_input(colour)
        return self.fuse(torch.cat([x, self.branch_1(x, guide)], 1))


class _Detail(nn.Module):
    """Adds the colour ResNet's finest features."""

    def __init__(self) -> None:
        super().__init__()
        self.up2_high = _TwoRanges()
        self.up2_low = conv(256, _FINE_WIDTH, 1, bias=False)
        self.up2_bn2 = nn.BatchNorm2d(_FINE_WIDTH)
        self.up2_act = nn.PReLU(_FINE_WIDTH)
        self.refine = nn.Sequential(*conv_bn_prelu(_FINE_WIDTH, _FINE_WIDTH, 3))

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.refine(self.up2_act(self.up2_high(coarse) + self.up2_bn2(self.up2_low(fine))))


class _TwoRanges(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        half = _FINE_WIDTH // 2
        self.conv0 = conv(WIDTH, _FINE_WIDTH, 1, bias=False)
        self.conv1 = conv(half, half, 3, bias=False)
        self.conv2 = conv(half, half, 3, dilation=2, bias=False)
        self.bn = nn.BatchNorm2d(_FINE_WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        first, second = self.conv0(x).chunk(2, 1)
        return self.bn(torch.cat([self.conv1(first), self.conv2(second)], 1))
