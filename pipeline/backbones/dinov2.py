"""DINOv2-small (Oquab et al., 2023): a description of a picture, and of each 14x14 patch of it."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
import torch
from transformers import Dinov2Config, Dinov2Model

from pipeline.backbones.pretrained import transformers_network

NAME = "facebook/dinov2-small"
PATCH = 14
WIDTH = 384
LAST_BLOCK = 12
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)


@cache
def network() -> Dinov2Model:
    """Loads DINOv2 for inference on the best device. Raises InputError if it has no weights."""
    config = Dinov2Config(hidden_size=WIDTH, num_attention_heads=6, image_size=518)
    return transformers_network(NAME, Dinov2Model, config)


def patch_grid(shape: Sequence[int], patches: int) -> tuple[int, int]:
    """Returns the rows and columns of about that many patches, in the proportions of `shape`."""
    height, width = shape[:2]
    rows = min(max(round((patches * height / width) ** 0.5), 1), patches)
    return rows, round(patches / rows)


def resized(picture: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Resizes a picture, averaging when it shrinks and interpolating when it enlarges."""
    shrinks = shape[0] <= picture.shape[0] and shape[1] <= picture.shape[1]
    way = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return cv2.resize(picture, (shape[1], shape[0]), interpolation=way)


def describe(
    rgb: np.ndarray, grid: tuple[int, int], blocks: Sequence[int] = (LAST_BLOCK,)
) -> tuple[np.ndarray, np.ndarray]:
    """Float32 features of an HxWx3 uint8 picture that is resized to `grid` patches.

    Returns the class token (C) and the patches (rows x columns x C). C is 384 for each of
    `blocks`, which count from 1; each block's output passes through the final normalisation.
    """
    model = network()
    picture = resized(rgb, (grid[0] * PATCH, grid[1] * PATCH)).astype(np.float32) / 255
    pixels = torch.from_numpy((picture - _IMAGENET_MEAN) / _IMAGENET_SPREAD).permute(2, 0, 1)
    with torch.inference_mode():
        states = model(pixels[None].to(model.device), output_hidden_states=True).hidden_states
        tokens = torch.cat([model.layernorm(states[block][0]) for block in blocks], dim=1)
    features = tokens.float().cpu().numpy()
    return features[0], features[1:].reshape(*grid, -1)
