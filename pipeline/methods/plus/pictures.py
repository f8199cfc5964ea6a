"""The stages as HxWx3 uint8 pictures of the scene's size."""

import cv2
import numpy as np

from pipeline.backbones.dinov2 import WIDTH
from pipeline.frame import Frame
from pipeline.methods.plus.cues import CUES
from pipeline.methods.plus.evidence import Observation

_TALLEST_M = 2.5
_SUPPORT = np.array([0, 158, 115], np.uint8)
_OUTLINE = (255, 255, 0)


def stage_pictures(
    frame: Frame, seen: Observation, chances: np.ndarray, saliency: np.ndarray, has_cues: bool
) -> dict[str, np.ndarray]:
    """`chances` has one value for each patch, and `saliency` one for each pixel.

    `has_cues` says that the 3D cues played a part.
    """

    def enlarged(picture: np.ndarray) -> np.ndarray:
        return cv2.resize(picture, frame.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    outlined = frame.rgb.copy()
    kept = (saliency > 0.5).astype(np.uint8)
    outlined[cv2.morphologyEx(kept, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0] = _OUTLINE
    stages = {"DINOv2 features": enlarged(_main_components(seen.features[0]))}
    if has_cues:
        supports = enlarged(seen.room.is_support.astype(np.uint8))[..., None]
        stages |= {
            "Height": enlarged(_viridis(seen.room.height / _TALLEST_M)),
            "Support planes": frame.rgb // 2 + supports * (_SUPPORT // 2),
            "Volume": enlarged(_viridis((seen.cues[..., CUES.index("volume")] + 2) / 4)),
        }
    return stages | {"Salient patches": enlarged(_viridis(chances)), "Outlines": outlined}


def _main_components(features: np.ndarray) -> np.ndarray:
    """The three directions in which the patches differ most, as red, green and blue."""
    centred = features[..., -WIDTH:] - features[..., -WIDTH:].mean(axis=(0, 1))
    rows = centred.reshape(-1, WIDTH)
    scores = centred @ np.linalg.eigh(rows.T @ rows)[1][:, :-4:-1]
    spread = scores.std(axis=(0, 1)) + 1e-6
    return (128 + 64 * scores / spread).clip(0, 255).astype(np.uint8)


def _viridis(shares: np.ndarray) -> np.ndarray:
    levels = np.rint(255 * shares.clip(0, 1)).astype(np.uint8)
    return cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS), cv2.COLOR_BGR2RGB)
