"""SAM 2.1 (Ravi et al., 2024): the whole object under a click, refined by further clicks.

A picture is encoded once, which is slow. Each click then costs one pass of the small decoder.
"""

import math
import zlib
from collections import OrderedDict
from collections.abc import Sequence
from functools import cache, partial

import cv2
import numpy as np
import torch
from torch.nn import functional
from transformers import Sam2Config, Sam2Model

from pipeline.backbones.pretrained import transformers_network
from pipeline.errors import InputError

NAME = "facebook/sam2.1-hiera-tiny"
Click = tuple[float, float, bool]

_SIDE = 1024
_LEVELS = ((32, 256, 256), (64, 128, 128), (256, 64, 64))
_SIZES = [math.prod(level) for level in _LEVELS]
_IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
_IMAGENET_SPREAD = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)
_LOGIT_LIMIT = 32  # Bounds a mask that is fed back.
_CLICK_WEIGHT = 0.3  # What obeying one more click is worth, in IoU.
_SPECK_SHARE = 0.01  # Of the region's area. A larger hole is a gap, or a thing in front.

# Recent masks (256 kB each) by encoding and clicks, so that a click does not redo earlier ones.
_recent: OrderedDict[tuple[int, tuple[Click, ...]], np.ndarray] = OrderedDict()
_RECENT_LIMIT = 128


def encode(rgb: np.ndarray) -> np.ndarray:
    """All that `select` needs of an HxWx3 uint8 picture, as one flat float16 array."""
    if rgb.dtype != np.uint8 or rgb.shape[2:] != (3,) or not rgb.size:
        raise InputError(f"expected an HxWx3 uint8 picture, not {rgb.shape} of {rgb.dtype}")
    model = _network()
    picture = torch.from_numpy(rgb.copy()).permute(2, 0, 1)[None]
    square = functional.interpolate(picture, (_SIDE, _SIDE), mode="bilinear", antialias=True)
    pixels = (square / 255 - _IMAGENET_MEAN) / _IMAGENET_SPREAD
    levels = model.get_image_embeddings(pixels.to(model.device))
    return torch.cat([level.flatten() for level in levels]).half().cpu().numpy()


def warm_up() -> None:
    """Makes the first click as quick as later ones. Raises InputError if there are no weights."""
    select(np.zeros(sum(_SIZES), np.float16), (64, 64), [(16, 16, True), (48, 48, False)])


def select(encoding: np.ndarray, shape: tuple[int, int], clicks: Sequence[Click]) -> np.ndarray:
    """One connected region of the picture of `shape` (rows, columns), as an HxW bool array.

    Clicks are (x, y, is_inside), with (0, 0) at the picture's top left corner. The first is
    inside and chooses the object. The region is empty if the model finds nothing there.
    """
    rows, columns = shape
    if encoding.shape != (sum(_SIZES),) or encoding.dtype != np.float16:
        raise InputError(f"this is not a picture's encoding by {NAME}")
    if not clicks or not clicks[0][2]:
        raise InputError("the first click must be inside the object")
    if not all(0 <= x <= columns and 0 <= y <= rows for x, y, _ in clicks):
        raise InputError(f"a click lies outside the picture of {columns}x{rows} pixels")
    scaled = tuple((x / columns, y / rows, bool(inside)) for x, y, inside in clicks)
    logits = cv2.resize(_replay(encoding, scaled), (columns, rows), interpolation=cv2.INTER_LINEAR)
    return _without_specks(_part_nearest(logits > 0, scaled[0]), scaled)


def _replay(encoding: np.ndarray, clicks: tuple[Click, ...]) -> np.ndarray:
    """256x256 logits after each click in turn. From here on, x and y run from 0 to 1."""
    checksum = zlib.crc32(np.ascontiguousarray(encoding).data)
    logits: np.ndarray | None = None
    for count in range(1, len(clicks) + 1):
        key = checksum, clicks[:count]
        earlier, logits = logits, _recent.pop(key, None)
        if logits is None:
            candidates, scores = _candidates(encoding, clicks[:count], earlier)
            logits = candidates[_choose(candidates, scores, clicks[:count], earlier)].copy()
        _recent[key] = logits
    while len(_recent) > _RECENT_LIMIT:
        _recent.popitem(last=False)
    assert logits is not None
    return logits


@torch.inference_mode()
def _candidates(
    encoding: np.ndarray, clicks: Sequence[Click], earlier: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The model's three readings of the clicks (3x256x256 logits), and its 0-1 score of each."""
    model = _network()
    tensor = partial(torch.tensor, device=model.device)
    levels = tensor(encoding).float().split(_SIZES)
    output = model(
        image_embeddings=[flat.view(1, *size) for flat, size in zip(levels, _LEVELS, strict=True)],
        # The model takes pixel indices, and adds the half itself.
        input_points=tensor([[[click[:2] for click in clicks]]]).float() * _SIDE - 0.5,
        input_labels=tensor([[[click[2] for click in clicks]]]).long(),
        input_masks=None if earlier is None else tensor(earlier)[None, None],
    )
    logits = output.pred_masks[0, 0].clamp(-_LOGIT_LIMIT, _LOGIT_LIMIT)
    return logits.cpu().numpy(), output.iou_scores[0, 0].cpu().numpy()


def _choose(
    candidates: np.ndarray, scores: np.ndarray, clicks: Sequence[Click], earlier: np.ndarray | None
) -> int:
    parts = np.array([_part_nearest(logits > 0, clicks[0]) for logits in candidates])
    obeyed = sum(parts[:, *_pixel(parts[0], click)] == click[2] for click in clicks)
    if earlier is None:
        # The largest under the click: the model's score prefers a cushion to its sofa.
        return int(np.argmax(obeyed + parts.mean(axis=(1, 2))))
    # Overlap with the earlier region keeps a correction from jumping to another object.
    before = _part_nearest(earlier > 0, clicks[0])
    overlap = (parts & before).sum(axis=(1, 2)) / (parts | before).sum(axis=(1, 2)).clip(min=1)
    return int(np.argmax(scores + overlap + _CLICK_WEIGHT * obeyed))


def _pixel(mask: np.ndarray, click: Click) -> tuple[int, int]:
    rows, columns = mask.shape
    return min(int(click[1] * rows), rows - 1), min(int(click[0] * columns), columns - 1)


def _part_nearest(mask: np.ndarray, click: Click) -> np.ndarray:
    if not mask.any():
        return mask
    _, parts = cv2.connectedComponents(mask.astype(np.uint8))
    row, column = _pixel(mask, click)
    if not mask[row, column]:
        rows, columns = np.nonzero(mask)
        nearest = np.hypot(rows - row, columns - column).argmin()
        row, column = rows[nearest], columns[nearest]
    return parts == parts[row, column]


def _without_specks(region: np.ndarray, clicks: Sequence[Click]) -> np.ndarray:
    """Fills small holes, apart from those that were clicked as outside."""
    _, gaps = cv2.connectedComponents((~region).astype(np.uint8), connectivity=4)
    is_speck = np.bincount(gaps.ravel()) < _SPECK_SHARE * region.sum()
    is_speck[[gaps[_pixel(gaps, click)] for click in clicks if not click[2]]] = False
    return region | is_speck[gaps]


@cache
def _network() -> Sam2Model:
    # The default configuration is the tiny model's.
    return transformers_network(NAME, Sam2Model, Sam2Config())
