"""Trains the heads and the snapper from scenes whose every pixel has a class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy, dropout
from tqdm import tqdm

from pipeline.methods.plus.cues import CUES
from pipeline.methods.plus.evidence import HEAD_ALONE
from pipeline.methods.plus.head import MEMBERS, Committee, Head
from pipeline.methods.plus.layers import Layers
from pipeline.methods.plus.snapping import Snapper, neighbour_differences
from pipeline.methods.plus.view import View
from pipeline.stats.folds import assign_folds

EPOCHS = 12
SNAPPING_STEPS = 200
_BATCH = 4
_DROPPED_FEATURES = 0.2
_CLASS_LOSS_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Lesson:
    """One scene. By patch: `features`, `cues` (one set for each version of its depth, the true
    one first), and the shares of each patch that are `salient` and in each of the `classes`.
    By cell: `truth`, which is NaN where unknown.
    """

    group: str
    view: View
    features: np.ndarray
    cues: np.ndarray
    salient: np.ndarray
    classes: np.ndarray
    truth: np.ndarray


def train(lessons: Sequence[Lesson], seed: int) -> Layers:
    """Each head leaves out some rooms, and the snapper learns from its mistakes in those."""
    heads = Committee(train_head(lessons, member, seed) for member in range(MEMBERS))
    logits = [
        heads[member](_stacked([lesson.features]), _stacked([lesson.cues[0]]))[0, ..., 0]
        for lesson, member in zip(lessons, _left_out_by(lessons, seed), strict=True)
    ]
    return Layers(heads, HEAD_ALONE, _train_snapper(lessons, logits, seed))


def train_head(
    lessons: Sequence[Lesson], member: int, seed: int, without: Sequence[str] = ()
) -> Head:
    """One member of the committee. The cues named in `without` have no effect on it."""
    torch.manual_seed(MEMBERS * seed + member)
    rng = np.random.default_rng((seed, member))
    head = Head()
    used = torch.tensor([name not in without for name in CUES])
    rarity = _rarity(lessons)
    own = np.flatnonzero(_left_out_by(lessons, seed) != member)
    order = np.concatenate([rng.permutation(own) for _ in range(EPOCHS)])
    batches = np.array_split(order, max(len(order) // _BATCH, 1))
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
    pace = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, len(batches), pct_start=0.1)
    for numbers in tqdm(batches, "Training a head", disable=None):
        features, cues, salient, classes = _batch([lessons[n] for n in numbers], rng)
        logits = head(features, cues * used)
        counts = salient.isfinite() * (classes @ rarity) / classes.sum(dim=-1).clamp(min=0.01)
        loss = binary_loss(logits[..., 0], salient.nan_to_num(), counts)
        by_class = cross_entropy(logits[..., 1:].flatten(0, 2), classes.flatten(0, 2), rarity)
        _step(optimiser, pace, loss + _CLASS_LOSS_SHARE * by_class)
    head.requires_grad_(False).get_parameter("shape.0.weight").mul_(used)
    return head


def _left_out_by(lessons: Sequence[Lesson], seed: int) -> np.ndarray:
    return np.array(assign_folds([lesson.group for lesson in lessons], MEMBERS, seed))


def _rarity(lessons: Sequence[Lesson]) -> torch.Tensor:
    """How much each class counts, so that televisions are not drowned out by walls."""
    shares = np.mean([lesson.classes.mean(axis=(0, 1), dtype=float) for lesson in lessons], axis=0)
    weights = (shares + 0.002) ** -0.5
    return torch.from_numpy(weights * shares.sum() / (weights @ shares)).float()


def _batch(lessons: Sequence[Lesson], rng: np.random.Generator) -> list[torch.Tensor]:
    """Features with some channels dropped, cues, and both targets; mirrored half of the time."""
    drawn = [(one.features, rng.choice(one.cues), one.salient, one.classes) for one in lessons]
    parts = [_stacked(part) for part in zip(*drawn, strict=True)]
    parts[0] *= dropout(torch.ones_like(parts[0][:, :1, :1]), _DROPPED_FEATURES)
    return [part.flip(2) for part in parts] if rng.random() < 0.5 else parts


def _train_snapper(lessons: Sequence[Lesson], logits: Sequence[torch.Tensor], seed: int) -> Snapper:
    snapper = Snapper()
    optimiser = torch.optim.Adam(snapper.parameters())
    pace = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.15, SNAPPING_STEPS, pct_start=0.1)
    order = np.resize(np.random.default_rng(seed).permutation(len(lessons)), SNAPPING_STEPS)
    for number in tqdm(order.tolist(), "Training the snapper", disable=None):
        differences = neighbour_differences(lessons[number].view, logits[number].device)
        shares = (2 * snapper(logits[number], differences)).sigmoid()
        truth = torch.from_numpy(lessons[number].truth).float()
        known = truth.isfinite()
        _step(optimiser, pace, (shares[known] - truth[known]).abs().mean())
    return snapper.requires_grad_(False)


def _stacked(arrays: Sequence[np.ndarray]) -> torch.Tensor:
    return torch.from_numpy(np.stack(arrays)).float()


def _step(
    optimiser: torch.optim.Optimizer, pace: torch.optim.lr_scheduler.LRScheduler, loss: torch.Tensor
) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    pace.step()
