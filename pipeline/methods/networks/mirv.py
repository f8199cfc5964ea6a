"""MIRV's second stage (Li et al., 2023): a decoder on two ResNets and a latent code."""

from collections import OrderedDict
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from pipeline.frame import Frame
from pipeline.methods.classic.images import stretch
from pipeline.methods.networks.inference import run_network
from pipeline.methods.networks.layers import ResNet50, conv, conv_relus, resize
from pipeline.methods.networks.pictures import (
    at_scene_size,
    depth_picture,
    pillow_planes,
    standardised,
)

UNUSED = (
    "*_encoder.resnet.layer[34]_2.*",
    "[xd]_encoder.bn5.*",
    "[xd]_encoder.fc[12]_[13].*",
    "y_encoder.*",
    "[xd]y_encoder.*",
    "dec_pred_prior.path4.resConfUnit1.*",
    "dec_pred_post.*",
)
_SIDE = 352
_WIDTH = 32
_CODE_LENGTH = 32


def compute(frame: Frame, near_shown_as: str) -> np.ndarray:
    """MIRV's map, stretched to [0, 1] at the scene's size."""
    rgb = standardised(pillow_planes(frame.rgb, _SIDE))
    depth = pillow_planes(depth_picture(frame, near_shown_as), _SIDE)
    saliency = run_network("mirv", rgb, depth).sigmoid()[0, 0].numpy()
    return stretch(at_scene_size(saliency, frame))


def build(part: str) -> nn.Module:
    return _Mirv()


class _Mirv(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.image_encoder, self.depth_encoder = (
            nn.Sequential(OrderedDict(resnet=ResNet50(late_suffix="_1"))) for _ in range(2)
        )
        self.x_encoder, self.d_encoder = _Expert(), _Expert()
        self.dec_pred_prior = _Decoder()

    def forward(self, rgb: Tensor, depth: Tensor) -> Tensor:
        rgb_mean, rgb_precision = self.x_encoder(rgb)
        depth_mean, depth_precision = self.d_encoder(depth)
        # The mean of their product with a standard normal. The authors draw a sample around it.
        weighted = rgb_mean * rgb_precision + depth_mean * depth_precision
        code = weighted / (1 + rgb_precision + depth_precision)
        pairs = zip(self.image_encoder(rgb), self.depth_encoder(depth), strict=True)
        return self.dec_pred_prior([torch.cat(pair, 1) for pair in pairs], code)


class _Expert(nn.Module):
    """One modality's Gaussian belief about the latent code: its mean and precision."""

    def __init__(self) -> None:
        super().__init__()
        for number, (inputs, outputs) in enumerate(pairwise((3, 32, 64, 128, 256, 256)), 1):
            self.add_module(f"layer{number}", nn.Conv2d(inputs, outputs, 4, stride=2, padding=1))
        self.bn1, self.bn2, self.bn3, self.bn4 = map(nn.BatchNorm2d, (32, 64, 128, 256))
        flat = 256 * (_SIDE // 32) ** 2
        self.fc1_2, self.fc2_2 = nn.Linear(flat, _CODE_LENGTH), nn.Linear(flat, _CODE_LENGTH)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        # The released model uses bn4 twice.
        for number, norm in enumerate((self.bn1, self.bn2, self.bn3, self.bn4, self.bn4), 1):
            x = leaky_relu(norm(self.get_submodule(f"layer{number}")(x)), 0.01)
        x = x.flatten(1)
        return self.fc1_2(x), 1 / (self.fc2_2(x).exp() + 2e-8)


class _Decoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        for number, channels in enumerate((512, 1024, 2048, 4096), 1):
            self.add_module(f"conv{number}", _SumOfRanges(channels))
            self.add_module(f"noise_conv{number}", conv(_WIDTH + _CODE_LENGTH, _WIDTH, 3))
            self.add_module(f"path{number}", _Merge(is_first=number == 4))
        self.output_conv = nn.Sequential(
            conv(_WIDTH, 128, 3),
            nn.Upsample(scale_factor=2, mode="bilinear"),
            *conv_relus(128, _WIDTH),
            conv(_WIDTH, 1, 1),
        )

    def forward(self, stages: list[Tensor], code: Tensor) -> Tensor:
        merged = None
        for number in (4, 3, 2, 1):
            side = self.get_submodule(f"conv{number}")(stages[number - 1])
            everywhere = code[..., None, None].expand(-1, -1, *side.shape[2:])
            side = self.get_submodule(f"noise_conv{number}")(torch.cat([side, everywhere], 1))
            merged = self.get_submodule(f"path{number}")(merged, side)
        return self.output_conv(merged)


class _SumOfRanges(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv2d_list = nn.ModuleList(
            conv(channels, _WIDTH, 3, dilation) for dilation in (3, 6, 12, 18)
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.stack([branch(x) for branch in self.conv2d_list]).sum(0)


class _Merge(nn.Module):
    """Adds one stage to the coarser ones, if there are any, and doubles the size."""

    def __init__(self, is_first: bool) -> None:
        super().__init__()
        if not is_first:
            self.resConfUnit1 = _Residual()
        self.resConfUnit2 = _Residual()

    def forward(self, coarser: Tensor | None, side: Tensor) -> Tensor:
        x = side if coarser is None else coarser + self.resConfUnit1(side)
        return resize(self.resConfUnit2(x), [2 * length for length in x.shape[2:]], corners=True)


class _Residual(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.conv2 = conv(_WIDTH, _WIDTH, 3), conv(_WIDTH, _WIDTH, 3)

    def forward(self, x: Tensor) -> Tensor:
        x = x.relu()  # in the skip too: the released model's ReLU works in place
        return x + self.conv2(self.conv1(x).relu())
