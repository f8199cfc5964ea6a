"""Trains the heads and the snapper of volumetric-plus and salient-object."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from torch.nn.functional import avg_pool2d, cross_entropy, dropout
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from tqdm import tqdm

from pipeline.backbones.device import best_device
from pipeline.frame import Frame
from pipeline.methods.model import Model
from pipeline.methods.plus.cues import CUES
from pipeline.methods.plus.evidence import HEAD_ALONE, Observation
from pipeline.methods.plus.head import MEMBERS, Committee, Head
from pipeline.methods.plus.layers import Layers
from pipeline.methods.plus.snapping import Snapper, neighbour_differences
from pipeline.methods.plus.view import CELLS, View
from pipeline.overlap.fingerprint import fingerprint
from pipeline.overlap.landmarks import landmarks_of
from pipeline.stats.folds import assign_folds

SEED = 0
SNAPPING_STEPS = 200
_DROPPED_FEATURES = 0.2
_WITHOUT_DEPTH_SHARE = 0.25
_SMALLEST_CROP = 0.65
# Of the losses on patches, beside those on cells.
_PATCH_LOSS_SHARE = 0.3


@dataclass(frozen=True)
class Schedule:
    """How a head is trained. `overlap` weighs a loss of one less the intersection over union."""

    steps: int
    batch: int
    rate: float
    overlap: float


@dataclass(frozen=True, eq=False)
class Example:
    """One variation of a scene, in float16. `features`, `cues` and the shares of `classes` are by
    patch. `lab` and `truth`, which is NaN where unknown, are by cell.

    Only a scene as it was taken keeps its `view`, for the snapper.
    """

    group: str
    features: np.ndarray
    cues: np.ndarray
    lab: np.ndarray
    truth: np.ndarray
    classes: np.ndarray
    view: View | None

    @classmethod
    def of(
        cls, group: str, seen: Observation, truth: np.ndarray, classes: np.ndarray, variation: int
    ) -> "Example":
        parts = seen.features[0], seen.cues, seen.view.lab, truth, classes
        features, cues, lab, truth, classes = (part.astype(np.float16) for part in parts)
        return cls(group, features, cues, lab, truth, classes, None if variation else seen.view)


def varied(
    frame: Frame, labels: np.ndarray, variation: int, rng: np.random.Generator
) -> tuple[Frame, np.ndarray]:
    """Odd variations are mirrored. From the third on, they are also cropped and recoloured."""
    (height, width), camera = frame.shape, frame.intrinsics
    rgb, depth = frame.rgb, frame.depth
    if variation >= 2:
        rows, columns = (int(side * rng.uniform(_SMALLEST_CROP, 1)) for side in frame.shape)
        top, left = int(rng.integers(height - rows + 1)), int(rng.integers(width - columns + 1))

        def cropped(picture: np.ndarray, way: int = cv2.INTER_NEAREST_EXACT) -> np.ndarray:
            part = picture[top : top + rows, left : left + columns]
            return cv2.resize(part, (width, height), interpolation=way)

        rgb, labels = _recoloured(cropped(rgb, cv2.INTER_LINEAR), rng), cropped(labels)
        depth = None if depth is None else cropped(depth)
        camera = replace(camera, cx=camera.cx - left, cy=camera.cy - top)
        camera = camera.resized((rows, columns), frame.shape)
    if variation % 2:
        rgb, labels = cv2.flip(rgb, 1), cv2.flip(labels, 1)
        depth = None if depth is None else cv2.flip(depth, 1)
        camera = replace(camera, cx=width - 1 - camera.cx)
    return Frame(rgb, depth, camera), labels


def _recoloured(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    grey = cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    saturation, light = rng.uniform(0.4, 1.3), rng.uniform(0.7, 1.2)
    return cv2.addWeighted(rgb, light * saturation, grey, light * (1 - saturation), 0)


def train(examples: Sequence[Example], schedule: Schedule, without: Sequence[str] = ()) -> Layers:
    """Each head leaves out some groups, and the snapper learns from its mistakes in those."""
    heads = [train_head(examples, member, schedule, without) for member in range(MEMBERS)]
    unseen = [
        (example, heads[member](*_inputs([example]))[1][0])
        for example, member in zip(examples, _left_out_by(examples), strict=True)
        if example.view
    ]
    return Layers(Committee(heads), HEAD_ALONE, _train_snapper(unseen))


def model_of(
    layers: Layers, card: dict[str, object], pictures: Sequence[np.ndarray], lender: Model
) -> Model:
    """The model, with the record of its own pictures and of those of the model it borrows from."""
    own = [(fingerprint(picture), landmarks_of(picture)) for picture in pictures]
    borrowed = dict(zip(lender.scenes, lender.landmarks, strict=True))
    for known, _ in own:
        borrowed.pop(known, None)
    scenes, landmarks = zip(*own, *borrowed.items(), strict=True)
    return Model(layers.arrays(), card, scenes, landmarks)


def train_head(
    examples: Sequence[Example], member: int, schedule: Schedule, without: Sequence[str] = ()
) -> Head:
    """One member of the committee. The cues named in `without` have no effect on it."""
    torch.manual_seed(MEMBERS * SEED + member)
    rng, device = np.random.default_rng((SEED, member)), best_device()
    head = Head(examples[0].classes.shape[2]).to(device)
    used = torch.tensor([name not in without for name in CUES], device=device)
    rarity = _rarity(examples).to(device)
    own = np.flatnonzero(_left_out_by(examples) != member)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
    pace = _one_cycle(optimiser, schedule.rate, schedule.steps)
    for _ in tqdm(range(schedule.steps), "Training a head", disable=None):
        batch = [examples[number] for number in rng.choice(own, schedule.batch)]
        features, cues, lab = _inputs(batch)
        features = features * dropout(torch.ones_like(features[:, :1, :1]), _DROPPED_FEATURES)
        has_depth = torch.rand_like(cues[:, :1, :1, :1]) >= _WITHOUT_DEPTH_SHARE
        logits, cells = head(features, cues * used * has_depth, lab)
        _step(optimiser, pace, _loss(logits, cells, batch, rarity, schedule.overlap))
    head.eval().requires_grad_(False).get_parameter("shape.0.weight").mul_(used)
    return head


def _loss(
    logits: torch.Tensor,
    cells: torch.Tensor,
    batch: Sequence[Example],
    rarity: torch.Tensor,
    overlap: float,
) -> torch.Tensor:
    truth, classes = _stacked([e.truth for e in batch]), _stacked([e.classes for e in batch])
    known, truth = truth.isfinite().float(), truth.nan_to_num()
    counts, by_patch = known, logits.new_zeros(())
    if len(rarity):
        by_patch = cross_entropy(logits[..., 1:].flatten(0, 2), classes.flatten(0, 2), rarity)
        weights = classes @ rarity / classes.sum(dim=-1).clamp(min=0.01)
        counts = known * weights.repeat_interleave(CELLS, 1).repeat_interleave(CELLS, 2)
    salient, shown = avg_pool2d(truth, CELLS), avg_pool2d(known, CELLS)
    by_patch = by_patch + binary_loss(logits[..., 0], salient / shown.clamp(min=0.01), shown)
    kept = cells.sigmoid() * known
    both, total = (kept * truth).sum(dim=(1, 2)), (kept + truth).sum(dim=(1, 2))
    missed = (1 - (both + 1) / (total - both + 1)).mean()
    return binary_loss(cells, truth, counts) + overlap * missed + _PATCH_LOSS_SHARE * by_patch


def _left_out_by(examples: Sequence[Example]) -> np.ndarray:
    return np.array(assign_folds([example.group for example in examples], MEMBERS, SEED))


def _rarity(examples: Sequence[Example]) -> torch.Tensor:
    """How much each class counts, so that televisions are not drowned out by walls."""
    shares = np.mean([e.classes.mean(axis=(0, 1), dtype=float) for e in examples], axis=0)
    weights = (shares + 0.002) ** -0.5
    return torch.from_numpy(weights * shares.sum() / (weights @ shares)).float()


def _train_snapper(unseen: Sequence[tuple[Example, torch.Tensor]]) -> Snapper:
    snapper = Snapper().to(best_device())
    optimiser = torch.optim.Adam(snapper.parameters())
    pace = _one_cycle(optimiser, 0.15, SNAPPING_STEPS)
    order = np.resize(np.random.default_rng(SEED).permutation(len(unseen)), SNAPPING_STEPS)
    for number in tqdm(order.tolist(), "Training the snapper", disable=None):
        example, cells = unseen[number]
        assert example.view
        shares = (2 * snapper(cells, neighbour_differences(example.view, cells.device))).sigmoid()
        truth = _stacked([example.truth])[0]
        known = truth.isfinite()
        _step(optimiser, pace, (shares[known] - truth[known]).abs().mean())
    return snapper.requires_grad_(False)


def _inputs(batch: Sequence[Example]) -> list[torch.Tensor]:
    return [
        _stacked(part) for part in zip(*((e.features, e.cues, e.lab) for e in batch), strict=True)
    ]


def _stacked(arrays: Sequence[np.ndarray]) -> torch.Tensor:
    return torch.stack([torch.from_numpy(array).to(best_device()) for array in arrays]).float()


def _one_cycle(
    optimiser: torch.optim.Optimizer, rate: float, steps: int
) -> torch.optim.lr_scheduler.LRScheduler:
    return torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1)


def _step(
    optimiser: torch.optim.Optimizer, pace: torch.optim.lr_scheduler.LRScheduler, loss: torch.Tensor
) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    pace.step()
