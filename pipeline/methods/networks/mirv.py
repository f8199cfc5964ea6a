"""MIRV's second stage (Li et al., 2023): a decoder on two ResNets and a latent code."""

from collections import OrderedDict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, avg_pool2d, leaky_relu
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from pipeline.frame import Frame
from pipeline.methods.classic.images import stretch
from pipeline.methods.model import Model
from pipeline.methods.networks import learner
from pipeline.methods.networks.inference import run_network
from pipeline.methods.networks.layers import ResNet50, conv, conv_relus, resize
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


def compute(frame: Frame, near_shown_as: str, model: Model | None) -> np.ndarray:
    """MIRV's map, stretched to [0, 1] at the scene's size."""
    fed = inputs(*pillow_squares(frame, near_shown_as, _SIDE))
    saliency = run_network("mirv", *fed, model=model).sigmoid()[0, 0].numpy()
    return stretch(at_scene_size(saliency, frame))


def sample(frame: Frame, truth: np.ndarray, seed: int, near_shown_as: str) -> Sample:
    return sample_of(frame, truth, *pillow_squares(frame, near_shown_as, _SIDE))


def fit(
    samples: Sequence[Sample], groups: Sequence[str], seed: int, training: Training, **_: object
) -> Model:
    return train("mirv", samples, groups, seed, training)


def inputs(rgb: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return standardised(planes(rgb)), planes(depth)


class Learner(learner.Learner):
    """The second stage, with whole masks in place of both its scribbles and its pseudo-labels.

    The posterior is a second decoder, whose code comes from experts that also see the mask.
    """

    scales = (0.75, 1, 1.25)

    def __init__(self, is_frozen: bool) -> None:
        super().__init__([_Mirv()], is_frozen)
        if not is_frozen:
            self.posterior_experts = nn.ModuleList(map(_Expert, (1, 4, 4)))
            self.posterior_decoder = _Decoder()

    @property
    def network(self) -> "_Mirv":
        return cast(_Mirv, self.parts[0])

    def backbones(self) -> list[nn.Module]:
        return [self.network.image_encoder[0], self.network.depth_encoder[0]]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.is_frozen:  # its running statistics would be a mixture of two layers'
            self.network.x_encoder.bn4.eval()
            self.network.d_encoder.bn4.eval()
        return self

    def encode(self, rgb: Tensor, depth: Tensor) -> list[Tensor]:
        return self.network.encode(rgb, depth)

    def saliency(self, features: Sequence[Tensor]) -> Tensor:
        return self.network.decode(features).sigmoid()

    def loss(self, features: Sequence[Tensor], truth: Tensor, progress: float) -> Tensor:
        (rgb, depth, *stages), network = features, self.network
        priors = network.x_encoder(rgb), network.d_encoder(depth)
        prior = _product(priors, with_standard=True)
        loss = mask_loss(network.dec_pred_prior(stages, prior.draw()), truth, 5)
        penalised = [network.x_encoder, network.d_encoder, network.dec_pred_prior]
        if not self.is_frozen:
            seen = truth, torch.cat([rgb, truth], 1), torch.cat([depth, truth], 1)
            beliefs = [expert(x) for expert, x in zip(self.posterior_experts, seen, strict=True)]
            posterior = _product(beliefs, with_standard=False)
            loss = loss + mask_loss(self.posterior_decoder(stages, posterior.draw()), truth, 1)
            pairs = zip([*beliefs[1:], posterior], [*priors, prior], strict=True)
            loss = loss + 5 * progress * sum(ours.divergence(theirs) for ours, theirs in pairs)
            penalised += [self.posterior_experts, self.posterior_decoder]
        return loss + 1e-4 * sum(x.norm() for layers in penalised for x in layers.parameters())


def mask_loss(logits: Tensor, truth: Tensor, weight: float) -> Tensor:
    """`weight` times the loss on pseudo-labels, and three times that on scribbles.

    The first is cross-entropy plus an IoU in which pixels near an outline count more.
    """
    counts = 1 + 5 * (avg_pool2d(truth, 31, stride=1, padding=15) - truth).abs()
    saliency = logits.sigmoid()
    shared, both = ((x * counts).sum((2, 3)) for x in (saliency * truth, saliency + truth))
    iou = (shared + 1) / (both - shared + 1)
    return (weight + 3) * cross_entropy(logits, truth) + weight * (1 - iou).mean()


class _Belief(NamedTuple):
    """A Gaussian over the latent code, for each scene of a batch."""

    mean: Tensor
    log_variance: Tensor

    def draw(self) -> Tensor:
        return self.mean + torch.randn_like(self.mean) * (self.log_variance / 2).exp()

    def divergence(self, other: "_Belief") -> Tensor:
        """Kullback and Leibler's. Here the authors take each variance for a deviation."""
        log_ratio = self.log_variance - other.log_variance
        distance = (self.mean - other.mean) / other.log_variance.exp()
        return (((2 * log_ratio).exp() + distance**2 - 1) / 2 - log_ratio).sum(1).mean()


def _product(beliefs: Sequence[_Belief], with_standard: bool) -> _Belief:
    """The product of experts, and optionally of a standard normal."""
    precisions = torch.stack([1 / (belief.log_variance.exp() + 2e-8) for belief in beliefs])
    weighted = (torch.stack([belief.mean for belief in beliefs]) * precisions).sum(0)
    precision = precisions.sum(0) + int(with_standard)
    return _Belief(weighted / precision, -precision.log())


def build(part: str) -> nn.Module:
    return _Mirv()


class _Mirv(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.image_encoder, self.depth_encoder = (
            nn.Sequential(OrderedDict(resnet=ResNet50(late_suffix="_1"))) for _ in range(2)
        )
        self.x_encoder, self.d_encoder = _Expert(3), _Expert(3)
        self.dec_pred_prior = _Decoder()

    def forward(self, rgb: Tensor, depth: Tensor) -> Tensor:
        return self.decode(self.encode(rgb, depth))

    def encode(self, rgb: Tensor, depth: Tensor) -> list[Tensor]:
        pairs = zip(self.image_encoder(rgb), self.depth_encoder(depth), strict=True)
        return [rgb, depth, *(torch.cat(pair, 1) for pair in pairs)]

    def decode(self, features: Sequence[Tensor]) -> Tensor:
        rgb, depth, *stages = features
        prior = _product([self.x_encoder(rgb), self.d_encoder(depth)], with_standard=True)
        return self.dec_pred_prior(stages, prior.mean)  # the authors draw a code around it


class _Expert(nn.Module):
    """Gives one modality's belief about the latent code."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        for number, widths in enumerate(pairwise((channels, 32, 64, 128, 256, 256)), 1):
            self.add_module(f"layer{number}", nn.Conv2d(*widths, 4, stride=2, padding=1))
        self.bn1, self.bn2, self.bn3, self.bn4 = map(nn.BatchNorm2d, (32, 64, 128, 256))
        flat = 256 * (_SIDE // 32) ** 2
        self.fc1_2, self.fc2_2 = nn.Linear(flat, _CODE_LENGTH), nn.Linear(flat, _CODE_LENGTH)

    def forward(self, x: Tensor) -> _Belief:
        # The released model uses bn4 twice.
        for number, norm in enumerate((self.bn1, self.bn2, self.bn3, self.bn4, self.bn4), 1):
            x = leaky_relu(norm(self.get_submodule(f"layer{number}")(x)), 0.01)
        # The authors have other linear layers for other sizes, which only training uses.
        x = adaptive_avg_pool2d(x, _SIDE // 32).flatten(1)
        return _Belief(self.fc1_2(x), self.fc2_2(x))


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
