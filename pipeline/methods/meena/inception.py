"""What ImageNet's Inception v3 sees in a segment: its layers' activity, averaged over the segment.

Descriptions are square roots of those averages, which suits a linear head better.
"""

import cv2
import numpy as np
import torch

from pipeline.backbones import inception_v3
from pipeline.backbones.device import best_device
from pipeline.methods.meena.features import LONGEST_SIDE, resize_nearest

# For each layer, the pixel under its first cell and the pixels from one cell to the next.
_LAYERS = {"Mixed_5d": (13, 8), "Mixed_6e": (21, 16), "Mixed_7c": (37, 32)}
# Of a cut-out, the last layer's 3x3 cells tell the head nothing more.
_LAST_FOR_CUT_OUTS = "Mixed_6e"
MASKED_LENGTH = 288 + 768
CONTEXT_LENGTH = MASKED_LENGTH + 2048

_CUT_OUT_SIDE = 139
_MARGIN = 1.15
# Zero to the network. On black, dark furniture would have no outline.
_GREY = 128
_BATCH = 32


def describe(rgb: np.ndarray, labels: np.ndarray, wanted: np.ndarray, context: bool) -> np.ndarray:
    """A float32 row for each `wanted` label: MASKED_LENGTH values from the segment cut out alone,
    then, with `context`, CONTEXT_LENGTH from its place in the whole picture.

    `rgb` (HxWx3 uint8) and `labels` (HxW) are at most LONGEST_SIDE a side.
    """
    inception_v3.weights()  # Missing ones are an error even in a scene with nothing to classify.
    scale = LONGEST_SIDE / max(labels.shape)
    height, width = (max(round(side * scale), _CUT_OUT_SIDE) for side in labels.shape)
    rgb, labels = cv2.resize(rgb, (width, height)), resize_nearest(labels, (height, width))

    rows = np.empty((len(wanted), MASKED_LENGTH + context * CONTEXT_LENGTH), np.float32)
    for start in range(0, len(wanted), _BATCH):
        cut_outs = [cut_out(rgb, labels == label) for label in wanted[start : start + _BATCH]]
        batch = _activity(np.stack([picture for picture, _ in cut_outs]), _LAST_FOR_CUT_OUTS)
        for index, (_, mask) in enumerate(cut_outs):
            rows[start + index, :MASKED_LENGTH] = _averages(batch, index, mask)[1]
    if context and len(wanted):
        rows[:, MASKED_LENGTH:] = _averages(_activity(rgb[None], "Mixed_7c"), 0, labels)[wanted]
    return np.sqrt(rows)


def cut_out(rgb: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The masked pixels alone, centred in a square and reduced to fit it, and their mask there."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    inside = np.s_[top : top + height, left : left + width]
    side = max(int(max(width, height) * _MARGIN), _CUT_OUT_SIDE)
    top, left = (side - height) // 2, (side - width) // 2
    placed = np.zeros((side, side), bool)
    placed[top : top + height, left : left + width] = mask[inside]
    picture = np.full((side, side, 3), _GREY, np.uint8)
    picture[placed] = rgb[inside][mask[inside]]
    reduced, share = (
        cv2.resize(square, (_CUT_OUT_SIDE, _CUT_OUT_SIDE), interpolation=cv2.INTER_AREA)
        for square in (picture, placed.astype(np.float32))
    )
    return reduced, share > 0


@torch.inference_mode()
def _activity(pictures: np.ndarray, last: str) -> dict[str, np.ndarray]:
    """For BxHxWx3 uint8 pictures, BxhxwxC from each of _LAYERS up to `last`."""
    batch = torch.from_numpy(pictures).to(best_device()).permute(0, 3, 1, 2) / 127.5 - 1
    activity = {}
    for name, signal in inception_v3.blocks(batch):
        if name in _LAYERS:
            activity[name] = signal.permute(0, 2, 3, 1).cpu().numpy()
        if name == last:
            break
    return activity


def _averages(activity: dict[str, np.ndarray], index: int, labels: np.ndarray) -> np.ndarray:
    """A row per label of picture `index`: the mean over its pixels of the cell nearest to each."""
    count, parts = int(labels.max()) + 1, []
    for name, batch in activity.items():
        first, stride = _LAYERS[name]
        down, across, channels = batch[index].shape
        rows, columns = (
            np.clip((np.arange(pixels) - first + stride // 2) // stride, 0, cells - 1)
            for pixels, cells in zip(labels.shape, (down, across), strict=True)
        )
        keys = (labels * down + rows[:, None]) * across + columns
        pixels = np.bincount(keys.ravel(), minlength=count * down * across).reshape(count, -1)
        shares = (pixels / np.maximum(pixels.sum(axis=1, keepdims=True), 1)).astype(np.float32)
        parts.append(shares @ batch[index].reshape(-1, channels))
    return np.hstack(parts)
