"""Layers that the networks share. Features are BxCxHxW.

Attribute names in all the networks, odd spellings included, are those in the authors' checkpoints.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from torch import Tensor, nn
from torch.nn.functional import interpolate
from torchvision.models import resnet50

VGG16_STAGES = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))  # width, convolutions


def conv(inputs: int, outputs: int, size: int, dilation: int = 1, bias: bool = True) -> nn.Conv2d:
    """A convolution that keeps the height and width."""
    padding = dilation * (size // 2)
    return nn.Conv2d(inputs, outputs, size, padding=padding, dilation=dilation, bias=bias)


def conv_relus(*widths: int, size: int = 3, dilation: int = 1) -> nn.Sequential:
    """A convolution and a ReLU from each width to the next, so numbered 0, 2, 4, ..."""
    steps = (conv(inputs, outputs, size, dilation) for inputs, outputs in pairwise(widths))
    return nn.Sequential(*(layer for step in steps for layer in (step, nn.ReLU())))


def resize(x: Tensor, size: Sequence[int], corners: bool = False) -> Tensor:
    """Bilinear, without antialiasing. `corners` aligns the centres of the corner pixels."""
    return interpolate(x, tuple(size), mode="bilinear", align_corners=corners)


def shrunk(x: Tensor, side: int) -> Tensor:
    """Square pictures at another size, with antialiasing."""
    return x if x.shape[-1] == side else interpolate(x, side, mode="bilinear", antialias=True)


def each_output(stages: Iterable[Callable[[Tensor], Tensor]], x: Tensor) -> list[Tensor]:
    """Passes `x` through the stages in turn, and keeps what each gives."""
    return [x := stage(x) for stage in stages]


class ResNet50(nn.Module):
    """Gives its four stages' features: 256, 512, 1024 and 2048 channels at strides 4 to 32.

    `late_suffix` ends the names of the last two stages; `late_dilation` is that of all their 3x3s.
    """

    def __init__(self, late_suffix: str = "", late_dilation: int = 1) -> None:
        super().__init__()
        self.late_suffix = late_suffix
        plain = resnet50(weights=None)
        for block in (*plain.layer3, *plain.layer4):
            block.conv2.dilation = block.conv2.padding = (late_dilation, late_dilation)
        for name in ("conv1", "bn1", "relu", "maxpool", "layer1", "layer2"):
            self.add_module(name, getattr(plain, name))
        for name in ("layer3", "layer4"):
            self.add_module(name + late_suffix, getattr(plain, name))

    def forward(self, picture: Tensor) -> list[Tensor]:
        return each_output(self.children(), picture)[-4:]
