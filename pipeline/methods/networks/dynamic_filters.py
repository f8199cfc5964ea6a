"""C2DFNet's two modules whose 3x3 filters are computed from the picture."""

from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, pixel_shuffle, unfold

from pipeline.methods.networks.layers import conv, resize

WIDTH = 32
_HALF = WIDTH // 2


def conv_bn_prelu(inputs: int, outputs: int = WIDTH, size: int = 1) -> nn.Sequential:
    return nn.Sequential(
        OrderedDict(
            conv=conv(inputs, outputs, size, bias=False),
            bn=nn.BatchNorm2d(outputs),
            relu=nn.PReLU(),
        )
    )


def _taps(x: Tensor) -> Tensor:
    """BxCx9xHxW: each pixel's zero-padded 3x3 neighbourhood, row by row."""
    batch, channels, height, width = x.shape
    return unfold(x, 3, padding=1).view(batch, channels, 9, height, width)


def _by_pixel(taps: Tensor, filters: Tensor) -> Tensor:
    """`filters` is Bx9xHxW: one for each pixel, shared by the channels."""
    return (taps * filters[:, None]).sum(2)


def _by_channel(taps: Tensor, filters: Tensor) -> Tensor:
    """`filters` is BxCx3x3 or BxCx9: one for each channel, shared by the pixels."""
    return (taps * filters.flatten(2)[..., None, None]).sum(2)


class ScaleFusion(nn.Module):
    """Joins one modality's features at three scales, each filtered under the guidance of all."""

    def __init__(self) -> None:
        super().__init__()
        self.conv_fuse_high = conv_bn_prelu(3 * WIDTH)
        self.conv_chchaneg_high = conv_bn_prelu(WIDTH, 9)
        for level, factor in (("mid", 2), ("low", 4)):
            self.add_module(f"conv_chchaneg_{level}", conv_bn_prelu(WIDTH, 9 * factor**2))
            self.add_module(f"conv_{level}_sp", conv_bn_prelu(WIDTH, 9))
            self.add_module(f"resize_{level}", conv_bn_prelu(WIDTH, WIDTH * factor**2))
        self.gernerate_kernel_channel_high = self._channel_filter_maker()
        self.gernerate_kernel_channel_mid = self._channel_filter_maker()
        self.gernerate_kernel_channel = self._channel_filter_maker()
        self.conv_fuse = conv_bn_prelu(6 * WIDTH)

    @staticmethod
    def _channel_filter_maker() -> nn.Sequential:
        # Padded although 1x1, so a rim of biases enters the averages.
        rimmed = nn.Conv2d(WIDTH, WIDTH, 1, padding=1)
        return nn.Sequential(rimmed, nn.AdaptiveAvgPool2d(3), conv_bn_prelu(WIDTH))

    def forward(self, low: Tensor, mid: Tensor, high: Tensor) -> Tensor:
        shrunk = [resize(x, high.shape[2:]) for x in (mid, low)]
        guide = self.conv_fuse_high(torch.cat([high, *shrunk], 1))
        levels = (
            (high, self.conv_chchaneg_high(guide), guide, self.gernerate_kernel_channel_high),
            (mid, *self._enlarged(guide, mid, "mid", 2), self.gernerate_kernel_channel_mid),
            (low, *self._enlarged(guide, low, "low", 4), self.gernerate_kernel_channel),
        )
        filtered = []
        for x, pixel_filters, context, make_channel_filters in levels:
            taps = _taps(x + guide.mean((2, 3), keepdim=True))
            filtered.append(_by_pixel(taps, pixel_filters.softmax(1)))
            filtered.append(_by_channel(taps, make_channel_filters(context)))
        return self.conv_fuse(torch.cat([resize(x, low.shape[2:]) for x in filtered], 1))

    def _enlarged(self, guide: Tensor, x: Tensor, level: str, factor: int) -> tuple[Tensor, Tensor]:
        """At a finer level: its pixels' filters, and what its channels' filters are made from."""
        filters = pixel_shuffle(self.get_submodule(f"conv_chchaneg_{level}")(guide), factor)
        context = pixel_shuffle(self.get_submodule(f"resize_{level}")(guide), factor)
        return filters + self.get_submodule(f"conv_{level}_sp")(x), context + x


class CrissCross(nn.Module):
    """Filters half of `x` by channel and half by pixel, with filters made from `guide`."""

    def __init__(self) -> None:
        super().__init__()
        self.ce = nn.Linear(9, 5, bias=False)
        self.ce_bn = nn.BatchNorm1d(_HALF)
        self.gd = nn.Linear(5, 9, bias=False)
        self.gernerate_kernel_channel = nn.Sequential(
            nn.AdaptiveAvgPool2d(3), conv(_HALF, _HALF, 1)
        )
        self.conv_sp_1 = conv(_HALF, 1, 3, bias=False)
        self.conv_sp = conv(2, 1, 3, bias=False)
        self.gernerate_kernel_spatial = nn.Sequential(conv(_HALF, _HALF, 3), conv(_HALF, 9, 1))
        self.fuse = conv(WIDTH, WIDTH, 3)

    def forward(self, x: Tensor, guide: Tensor) -> Tensor:
        first = self._channel_half(x[:, :_HALF], guide[:, :_HALF])
        second = self._pixel_half(x[:, _HALF:], guide[:, _HALF:])
        return self.fuse(torch.cat([first, second], 1))

    def _channel_half(self, x: Tensor, guide: Tensor) -> Tensor:
        cells = adaptive_avg_pool2d(x, 3).flatten(2)
        gate = self.gd(self.ce_bn(self.ce(cells)).relu()).sigmoid()
        return _by_channel(_taps(x), gate * self.gernerate_kernel_channel(guide).flatten(2))

    def _pixel_half(self, x: Tensor, guide: Tensor) -> Tensor:
        around = _taps(self.conv_sp_1(x))
        gate = self.conv_sp(torch.cat([around.mean(2), around.amax(2)], 1)).sigmoid()
        # Reshaped where a transposition would keep pixels in place: the released model does so.
        batch, channels, height, width = x.shape
        scrambled = _taps(x).reshape(batch, height, width, channels, 9).permute(0, 3, 4, 1, 2)
        return _by_pixel(scrambled, gate * self.gernerate_kernel_spatial(guide))
