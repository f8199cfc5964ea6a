"""Moves outlines to colour and depth edges.

This is mean-field inference in a local random field: every cell repeatedly takes the vote of its
neighbours, and listens most to those of its own colour and on its own surface.
"""

import torch
from torch import nn
from torch.nn.functional import pad, softplus

from pipeline.methods.plus.view import View

_DISTANCES = (1, 3, 7)
_OFFSETS = [
    (down * distance, across * distance)
    for distance in _DISTANCES
    for down in (-1, 0, 1)
    for across in (-1, 0, 1)
    if down or across
]
DIFFERENCES = ("lightness", "hue", "depth", "plane", "normal")
_ROUNDS = 8


class Snapper(nn.Module):
    """Learns what each kind of difference costs at each distance, and how much votes count."""

    def __init__(self) -> None:
        super().__init__()
        self.costs = nn.Parameter(torch.zeros(len(_DISTANCES), len(DIFFERENCES)))
        self.favour = nn.Parameter(torch.zeros(len(_DISTANCES), 1))
        self.own = nn.Parameter(torch.tensor(1.0))
        self.votes = nn.Parameter(torch.tensor(3.0))

    def forward(self, prior: torch.Tensor, differences: torch.Tensor) -> torch.Tensor:
        """Corrects the cells' logits, given the `neighbour_differences` of their view."""
        per_distance = len(_OFFSETS) // len(_DISTANCES)
        costs = softplus(self.costs).repeat_interleave(per_distance, dim=0)
        favour = self.favour.repeat_interleave(per_distance, dim=0)
        spent = (costs[:, None] @ differences.flatten(2))[:, 0]
        heed = (favour - spent).softmax(dim=0).unflatten(1, differences.shape[2:])
        cells = prior
        for _ in range(_ROUNDS):
            votes = (heed * torch.stack(_neighbours((cells / 2).tanh()))).sum(dim=0)
            cells = self.own * prior + self.votes * votes
        return cells


def neighbour_differences(view: View, device: torch.device) -> torch.Tensor:
    """Neighbours x DIFFERENCES x height x width, from 0 (alike) to a few units.

    Filled-in depth has false edges, so it makes no difference.
    """
    parts = (view.lab, view.points, view.normals, view.measured[..., None])
    cells = torch.cat([torch.from_numpy(part).float() for part in parts], dim=2)
    cells = cells.to(device).permute(2, 0, 1).contiguous()
    lab, points, normals, measured = cells.split(3)
    differences = []
    for neighbour in _neighbours(cells):
        other_lab, other_points, other_normals, other_measured = neighbour.split(3)
        colour, step = other_lab - lab, (other_points - points) / points[2]
        known = measured[0] * other_measured[0]
        differences += [
            colour[0].abs() / 5,
            torch.hypot(colour[1], colour[2]) / 3,
            known * step[2].abs() / 0.03,
            known * (step * normals).sum(dim=0).abs() / 0.01,
            known * (other_normals - normals).square().sum(dim=0) / 0.2,
        ]
    return torch.stack(differences).log1p_().unflatten(0, (len(_OFFSETS), -1))


def _neighbours(cells: torch.Tensor) -> list[torch.Tensor]:
    """`cells` shifted by each offset, with the picture's rim repeated outwards."""
    height, width = cells.shape[-2:]
    rim = _DISTANCES[-1]
    padded = pad(cells[None], (rim,) * 4, mode="replicate")[0]
    return [
        padded[..., rim + down : rim + down + height, rim + across : rim + across + width]
        for down, across in _OFFSETS
    ]
