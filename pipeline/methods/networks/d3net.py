"""D3Net (Fan et al., 2020): three feature pyramids, and a gate that distrusts poor depth."""

from collections import OrderedDict

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from pipeline.frame import Frame
from pipeline.methods.checkpoints import PARTS
from pipeline.methods.networks.inference import run_network
from pipeline.methods.networks.layers import VGG16_STAGES, conv, conv_relus, each_output, resize
from pipeline.methods.networks.pictures import at_scene_size, depth_picture, planes, standardised

UNUSED = ()
_RGB, _RGBD, _DEPTH = PARTS["d3net"]
_SIZE = (224, 224)
_WIDTH = 32
_MOST_DISAGREEMENT = 0.15


def compute(frame: Frame, near_shown_as: str) -> np.ndarray:
    """D3Net's map, rounded down to 8-bit levels as the authors' gate sees it, and not stretched."""
    grey = depth_picture(frame, near_shown_as)
    depth = planes(cv2.resize(grey, _SIZE, interpolation=cv2.INTER_NEAREST))
    rgb = standardised(planes(cv2.resize(frame.rgb, _SIZE, interpolation=cv2.INTER_LINEAR)))

    def saliency(part: str, picture: np.ndarray) -> np.ndarray:
        small = run_network("d3net", picture, part=part).sigmoid()[0, 0].numpy()
        return np.floor(255 * at_scene_size(small, frame)).astype(np.float64) / 255

    by_both = saliency(_RGBD, np.concatenate([rgb, depth[:1]]))
    disagreement = np.abs(by_both - saliency(_DEPTH, depth)).mean()
    return by_both if disagreement < _MOST_DISAGREEMENT else saliency(_RGB, rgb)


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
        features = each_output(self.backbone.values(), picture)
        x = self.toplayer(features[-1])
        for decoder in reversed(self.decoders):
            x = decoder(x, features.pop())
        return x


class _Decoder(nn.Module):
    def __init__(self, side_width: int) -> None:
        super().__init__()
        self.reduce_conv = conv_relus(side_width, _WIDTH, size=1)
        self.decoder = conv_relus(2 * _WIDTH, _WIDTH, _WIDTH)

    def forward(self, coarse: Tensor, side: Tensor) -> Tensor:
        enlarged = resize(coarse, side.shape[2:], corners=True)
        return self.decoder(torch.cat([enlarged, self.reduce_conv(side)], 1))
