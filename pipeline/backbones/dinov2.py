"""DINOv2 (Oquab et al., 2023): a description of a picture, and of each 14x14 patch of it."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
import torch
from transformers import Dinov2Config, Dinov2Model

from pipeline.backbones.pretrained import transformers_network

BASE, SMALL = "facebook/dinov2-base", "facebook/dinov2-small"
WIDTHS = {BASE: 768, SMALL: 384}
WIDTH = WIDTHS[BASE]
PATCH = 14
LAST_BLOCK = 12
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)


@cache
def network(name: str) -> Dinov2Model:
    """Loads DINOv2 for inference on the best device. Raises InputError if it has no weights."""
    width = WIDTHS[name]
    config = Dinov2Config(hidden_size=width, num_attention_heads=width // 64, image_size=518)
    return transformers_network(name, Dinov2Model, config)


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
    rgb: np.ndarray, grid: tuple[int, int], blocks: Sequence[int] = (LAST_BLOCK,), name: str = BASE
) -> tuple[np.ndarray, np.ndarray]:
    """Float32 features of an HxWx3 uint8 picture that is resized to `grid` patches.

    Returns the class token (C) and the patches (rows x columns x C). C is the network's width
    for each of `blocks`, which count from 1. Each block's output passes the final normalisation.
    """
    token, patches = describe_part(rgb, np.ones(grid, bool), blocks, name)
    return token, patches.reshape(*grid, -1)


def describe_part(
    rgb: np.ndarray, chosen: np.ndarray, blocks: Sequence[int] = (LAST_BLOCK,), name: str = BASE
) -> tuple[np.ndarray, np.ndarray]:
    """As `describe`, but the network gets only the `chosen` patches (rows x columns bool).

    They keep their places in the picture, and come back as N x C in reading order.
    """
    model = network(name)
    rows, columns = chosen.shape
    picture = resized(rgb, (rows * PATCH, columns * PATCH)).astype(np.float32) / 255
    pixels = torch.from_numpy((picture - _IMAGENET_MEAN) / _IMAGENET_SPREAD).permute(2, 0, 1)
    with_token = torch.from_numpy(np.append(True, chosen)).to(model.device)
    with torch.inference_mode():
        states = [model.embeddings(pixels[None].to(model.device))[:, with_token]]
        for layer in model.encoder.layer:
            states.append(layer(states[-1]))
        tokens = torch.cat([model.layernorm(states[block][0]) for block in blocks], dim=1)
    features = tokens.float().cpu().numpy()
    return features[0], features[1:]
