"""The small network that reads DINOv2 features and 3D cues."""

import torch
from torch import nn

from pipeline.backbones.dinov2 import LAST_BLOCK, WIDTH
from pipeline.methods.plus.cues import CUES

BLOCKS = (9, LAST_BLOCK)
CLASSES = 40
MEMBERS = 4
_HIDDEN = 96
_CONTEXT = 48


class Head(nn.Module):
    """Takes N x rows x columns x channels. Gives each patch 41 logits: that it belongs to a large
    stationary object, and then one for each of NYU's classes.
    """

    def __init__(self) -> None:
        super().__init__()
        self.looks = nn.Linear(WIDTH * len(BLOCKS), _HIDDEN)
        self.shape = nn.Sequential(nn.Linear(len(CUES), 32), nn.GELU(), nn.Linear(32, _HIDDEN))
        self.surroundings = nn.ModuleList(_surroundings(reach) for reach in (1, 3))
        self.scene = nn.Linear(_HIDDEN, _HIDDEN)
        self.answer = nn.Sequential(nn.GELU(), nn.Linear(_HIDDEN, 1 + CLASSES))

    def forward(self, features: torch.Tensor, cues: torch.Tensor) -> torch.Tensor:
        hidden = self.looks(features) / 2 + self.shape(cues)
        hidden = hidden + self.scene(hidden.relu().mean(dim=(1, 2), keepdim=True))
        hidden = hidden.permute(0, 3, 1, 2)
        for layer in self.surroundings:
            hidden = hidden + layer(hidden)
        return self.answer(hidden.permute(0, 2, 3, 1))


class Committee(nn.ModuleList):
    """Heads that learnt from different rooms. Their mean is steadier than any one of them."""

    def forward(self, features: torch.Tensor, cues: torch.Tensor) -> torch.Tensor:
        return torch.stack([head(features, cues) for head in self]).mean(dim=0)


def _surroundings(reach: int) -> nn.Module:
    return nn.Sequential(
        nn.GELU(),
        nn.Conv2d(_HIDDEN, _CONTEXT, 1),
        nn.GELU(),
        nn.Conv2d(_CONTEXT, _CONTEXT, 3, padding=reach, dilation=reach),
        nn.GELU(),
        nn.Conv2d(_CONTEXT, _HIDDEN, 1),
    )
