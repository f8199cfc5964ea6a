"""Linear SVMs on DINOv2-small's description of the picture."""

import numpy as np

from pipeline.backbones import dinov2
from pipeline.scene_types.svm import classify, fit

__all__ = ["classify", "describe", "fit"]

# 224x168 pixels for a 4:3 picture.
_PATCHES = 192


def describe(rgb: np.ndarray) -> np.ndarray:
    """768 float32: the class token and the mean of the patches that show, each of unit length.

    Pure black counts as hidden. A picture that is all black gives zeros.
    """
    grid = dinov2.patch_grid(rgb.shape, _PATCHES)
    token, patches = dinov2.describe(rgb, grid, name=dinov2.SMALL)
    shown = dinov2.resized(np.asarray(rgb.any(axis=2), np.float32), grid)
    if not shown.any():
        return np.zeros(2 * len(token), np.float32)
    parts = token, np.tensordot(shown, patches, 2)
    return np.concatenate([part / np.linalg.norm(part) for part in parts])
