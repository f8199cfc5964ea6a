"""The small network that reads DINOv2 features, 3D cues and colour."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import nn
from torch.nn.functional import interpolate, pixel_shuffle

from pipeline.backbones.dinov2 import LAST_BLOCK, WIDTH
from pipeline.methods.plus.cues import CUES
from pipeline.methods.plus.view import CELLS

BLOCKS = (4, 8, LAST_BLOCK)
CLASSES = 40
MEMBERS = 4
_HIDDEN = 96
_CONTEXT = 48
_ATTENTION_LAYERS = 2
# Channels of each cell: those that its patch gives it, and those of the layers that read them.
_GIVEN, _REFINED = 6, 16


class Head(nn.Module):
    """Says which patches and cells are salient, and may name each patch's class."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.looks = nn.Linear(WIDTH * len(BLOCKS), _HIDDEN)
        self.shape = nn.Sequential(nn.Linear(len(CUES), 32), nn.GELU(), nn.Linear(32, _HIDDEN))
        self.scene = nn.Linear(_HIDDEN, _HIDDEN)
        self.surroundings = nn.ModuleList(_surroundings(reach) for reach in (1, 3))
        self.attention = nn.Sequential(*(_attention() for _ in range(_ATTENTION_LAYERS)))
        self.answer = nn.Sequential(nn.GELU(), nn.Linear(_HIDDEN, 1 + classes))
        self.layout = nn.Sequential(
            nn.Linear(_HIDDEN, 2 * _HIDDEN), nn.GELU(), nn.Linear(2 * _HIDDEN, _GIVEN * CELLS**2)
        )
        self.outline = nn.Sequential(
            nn.Conv2d(_GIVEN + 4, _REFINED, 3, padding=1),
            nn.GELU(),
            nn.Conv2d(_REFINED, _REFINED, 3, padding=2, dilation=2),
            nn.GELU(),
            nn.Conv2d(_REFINED, 1, 3, padding=1),
        )

    def forward(
        self, features: torch.Tensor, cues: torch.Tensor, lab: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """All are N x rows x columns x channels: `lab` by cell, and the others by patch.

        Returns each patch's logits, that it is salient and then one for each class, and each
        cell's logit that it is salient.
        """
        hidden = self.looks(features) / 2 + self.shape(cues)
        hidden = hidden + self.scene(hidden.relu().mean(dim=(1, 2), keepdim=True))
        hidden = hidden.permute(0, 3, 1, 2)
        for layer in self.surroundings:
            hidden = hidden + layer(hidden)
        hidden = hidden.permute(0, 2, 3, 1)
        hidden = self.attention(hidden.flatten(1, 2)).reshape(hidden.shape)
        logits = self.answer(hidden)

        coarse = to_cells(logits[..., 0])[:, None]
        given = pixel_shuffle(self.layout(hidden).permute(0, 3, 1, 2), CELLS)
        colour = ((lab - lab.new_tensor((50, 0, 0))) / 25).permute(0, 3, 1, 2)
        cells = torch.cat([given, colour, (coarse / 2).tanh()], dim=1)
        correction = self.outline(cells.contiguous(memory_format=torch.channels_last))
        return logits, (coarse + given[:, :1] + correction)[:, 0]


class Committee(nn.Module):
    """Heads that learnt from different scenes. Their mean is steadier than any one of them.

    volumetric-plus also has a `tie_breaker`, which is one of salient-object's heads. It moves a
    cell's logit by at most 1, so what stands out is kept where the members are in doubt.
    """

    def __init__(self, members: Iterable[Head], tie_breaker: Head | None = None) -> None:
        super().__init__()
        self.members, self.tie_breaker = nn.ModuleList(members), tie_breaker

    @torch.inference_mode()
    def read(
        self, features: np.ndarray, cues: np.ndarray, lab: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean of the members' answers, with arrays in place of tensors."""
        device = next(self.parameters()).device
        inputs = [torch.from_numpy(part).to(device).float() for part in (features, cues, lab)]
        answers = zip(*(head(*inputs) for head in self.members), strict=True)
        logits, cells = (torch.stack(part).mean(dim=0) for part in answers)
        if self.tie_breaker:
            cells += (self.tie_breaker(*inputs)[1] / 4).clamp(-1, 1)
        return logits.cpu().numpy(), cells.cpu().numpy()


def to_cells(logits: torch.Tensor) -> torch.Tensor:
    """Enlarges N x rows x columns patches to cells.

    It interpolates shares, so a very sure patch moves no outline.
    """
    shares = interpolate(logits.sigmoid()[:, None], scale_factor=CELLS, mode="bilinear")
    return shares[:, 0].logit(eps=1e-4)


def _surroundings(reach: int) -> nn.Module:
    return nn.Sequential(
        nn.GELU(),
        nn.Conv2d(_HIDDEN, _CONTEXT, 1),
        nn.GELU(),
        nn.Conv2d(_CONTEXT, _CONTEXT, 3, padding=reach, dilation=reach),
        nn.GELU(),
        nn.Conv2d(_CONTEXT, _HIDDEN, 1),
    )


def _attention() -> nn.Module:
    """Lets each patch be judged beside all the others in its scene."""
    return nn.TransformerEncoderLayer(
        _HIDDEN, _HIDDEN // 32, 2 * _HIDDEN, 0, "gelu", batch_first=True, norm_first=True
    )
