"""D3Net (Fan et al., 2020): three feature pyramids, and a gate that distrusts poor depth."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from pipeline.frame import Frame
from pipeline.methods.checkpoints import PARTS
from pipeline.methods.model import Model
from pipeline.methods.networks import learner
from pipeline.methods.networks.inference import run_network
from pipeline.methods.networks.layers import VGG16_STAGES, conv, conv_relus, each_output, resize
from pipeline.methods.networks.loop import train
from pipeline.methods.networks.pictures import (
    Sample,
    at_scene_size,
    depth_picture,
    planes,
    sample_of,
    standardised,
)
from pipeline.methods.training import Training

UNUSED = ()
_RGB, _RGBD, _DEPTH = PARTS["d3net"]
_SIZE = (224, 224)
_WIDTH = 32
_MOST_DISAGREEMENT = 0.15


def compute(frame: Frame, near_shown_as: str, model: Model | None) -> np.ndarray:
    """D3Net's map, rounded down to 8-bit levels as the authors' gate sees it, and not stretched."""
    rgb, depth = inputs(*_squares(frame, near_shown_as))

    def saliency(part: str, picture: np.ndarray) -> np.ndarray:
        small = run_network("d3net", picture, part=part, model=model).sigmoid()[0, 0].numpy()
        return np.floor(255 * at_scene_size(small, frame)).astype(np.float64) / 255

    by_both = saliency(_RGBD, np.concatenate([rgb, depth[:1]]))
    disagreement = np.abs(by_both - saliency(_DEPTH, depth)).mean()
    return by_both if disagreement < _MOST_DISAGREEMENT else saliency(_RGB, rgb)


def sample(frame: Frame, truth: np.ndarray, seed: int, near_shown_as: str) -> Sample:
    return sample_of(frame, truth, *_squares(frame, near_shown_as))


def fit(
    samples: Sequence[Sample], groups: Sequence[str], seed: int, training: Training, **_: object
) -> Model:
    return train("d3net", samples, groups, seed, training)


def inputs(rgb: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return standardised(planes(rgb)), planes(depth)


def _squares(frame: Frame, near_shown_as: str) -> tuple[np.ndarray, np.ndarray]:
    depth = cv2.resize(depth_picture(frame, near_shown_as), _SIZE, interpolation=cv2.INTER_NEAREST)
    return cv2.resize(frame.rgb, _SIZE, interpolation=cv2.INTER_LINEAR), depth


class Learner(learner.Learner):
    """The three networks share no weight, so under Adam each learns as it would alone."""

    def __init__(self, is_frozen: bool) -> None:
        super().__init__(map(build, PARTS["d3net"]), is_frozen)

    def backbones(self) -> list[nn.Module]:
        return [part.get_submodule("main_stream.backbone") for part in self.parts]

    def initialise(self) -> None:
        self.draw_convolutions(nn.init.kaiming_normal_)

    def encode(self, rgb: Tensor, depth: Tensor) -> list[Tensor]:
        pictures = rgb, torch.cat([rgb, depth[:, :1]], 1), depth
        pairs = zip(self.backbones(), pictures, strict=True)
        return [x for vgg, picture in pairs for x in each_output(vgg.children(), picture)]

    def saliency(self, features: Sequence[Tensor]) -> Tensor:
        by_colour, by_both, by_depth = (logits.sigmoid() for logits in self._logits(features))
        disagreement = (by_both - by_depth).abs().mean((1, 2, 3), keepdim=True)
        return by_both.where(disagreement < _MOST_DISAGREEMENT, by_colour)

    def loss(self, features: Sequence[Tensor], truth: Tensor, progress: float) -> Tensor:
        return torch.stack([cross_entropy(x, truth) for x in self._logits(features)]).sum()

    def _logits(self, features: Sequence[Tensor]) -> list[Tensor]:
        count = len(VGG16_STAGES)
        return [
            head(cast(_Pyramid, pyramid).decode(features[n * count : (n + 1) * count]))
            for n, (pyramid, head) in enumerate(part.children() for part in self.parts)
        ]


def build(part: str) -> nn.Module:
    head: OrderedDict[str, nn.Module] = OrderedDict(
        enlayer=conv_relus(_WIDTH, _WIDTH, _WIDTH), outlayer=nn.Sequential(conv(_WIDTH, 1, 1))
    )
    pyramid = _Pyramid(channels=4 if part == _RGBD else 3)
    return nn.Sequential(OrderedDict(main_stream=pyramid, pred_layer=nn.Sequential(head)))


class _Pyramid(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.backbone = nn.ModuleDict()
        for number, (width, count) in enumerate(VGG16_STAGES, 1):
            stage = self.backbone[f"conv{number}"] = nn.Sequential()
            if number > 1:
                stage.add_module("pool", nn.MaxPool2d(2))
            for place in range(1, count + 1):
                stage.add_module(f"conv{number}_{place}", conv(channels, width, 3))
                stage.add_module(f"relu{place}", nn.ReLU())
                channels = width
        self.toplayer = nn.Sequential(nn.AvgPool2d(2), *conv_relus(channels, _WIDTH, _WIDTH))
        self.decoders = nn.ModuleList(_Decoder(width) for width, _ in VGG16_STAGES)

    def forward(self, picture: Tensor) -> Tensor:
        return self.decode(each_output(self.backbone.values(), picture))

    def decode(self, features: Sequence[Tensor]) -> Tensor:
        x = self.toplayer(features[-1])
        for decoder, side in zip(reversed(self.decoders), reversed(features), strict=True):
            x = decoder(x, side)
        return x


class _Decoder(nn.Module):
    def __init__(self, side_width: int) -> None:
        super().__init__()
        self.reduce_conv = conv_relus(side_width, _WIDTH, size=1)
        self.decoder = conv_relus(2 * _WIDTH, _WIDTH, _WIDTH)

    def forward(self, coarse: Tensor, side: Tensor) -> Tensor:
        enlarged = resize(coarse, side.shape[2:], corners=True)
        return self.decoder(torch.cat([enlarged, self.reduce_conv(side)], 1))
