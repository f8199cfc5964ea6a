"""The 3D cues of each patch. All are roughly within -2 to 2, and none changes in a mirror."""

import numpy as np

from pipeline.backbones.dinov2 import WIDTH, resized
from pipeline.methods.plus.room import Room
from pipeline.methods.plus.view import CELLS, View

CUES = (
    *("volume", "thickness", "area", "distance", "standoff"),
    *("height", "rise", "top"),
    *("upness", "support", "over support", "under support"),
)

# Two patches are halfway to being one object at this cosine between their features.
_LIKENESS = 0.55
_OBJECT_REACH_M = 1.0
_THINNEST_M = 0.03


def patch_cues(view: View, room: Room, features: np.ndarray) -> np.ndarray:
    """Rows x columns x len(CUES) float32, given the patches' DINOv2 `features`."""
    gap = room.height - room.support_height
    has_support = room.support_height > 0
    by_cell = {
        "distance": np.log(view.points[..., 2].clip(0.5, 10)) - 1,
        "standoff": 2 * np.tanh(room.standoff) - 1,
        "height": room.height.clip(0, 3) - 1,
        "rise": room.rise.clip(-2.5, 1.5) + 0.5,
        "top": room.top_height.clip(0, 3) - 1,
        "upness": 2 * room.upness,
        "support": 2 * room.is_support,
        "over support": 2 * (has_support & (gap > 0.02) & (gap < 0.4)),
        "under support": 2 * (has_support & (gap <= 0.02)),
    }
    cues = {name: resized(cue.astype(np.float32), view.grid) for name, cue in by_cell.items()}
    sides, share = object_sizes(view, features)
    cues["volume"] = np.log10(sides.prod(axis=-1)).clip(-3, 1.5) + 0.5
    cues["thickness"] = np.log(sides[..., 0]).clip(max=1) + 1.5
    cues["area"] = np.log(share) + 3.5
    return np.stack([cues[name] for name in CUES], axis=-1, dtype=np.float32)


def object_sizes(view: View, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each patch, the box around its object (three rising sides, in metres) and that object's
    share of the picture. Its object is the patches that look like it and lie near it in space.

    Membership is soft, so there is no segmentation to go wrong.
    """
    points = view.points[CELLS // 2 :: CELLS, CELLS // 2 :: CELLS].reshape(-1, 3).astype(float)
    looks = features[..., -WIDTH:].reshape(len(points), -1).astype(np.float32)
    looks /= np.linalg.norm(looks, axis=1, keepdims=True)
    lengths = (points**2).sum(axis=1)
    apart = (lengths[:, None] + lengths - 2 * points @ points.T).clip(0).astype(np.float32)
    members = np.exp(-apart / (2 * _OBJECT_REACH_M**2))
    members /= 1 + np.exp(20 * (_LIKENESS - looks @ looks.T))
    counts = members.sum(axis=1, dtype=float)
    weights = members / counts[:, None]
    centres = weights @ points
    squares = weights @ (points[:, :, None] * points[:, None]).reshape(-1, 9)
    scatter = squares.reshape(-1, 3, 3) - centres[:, :, None] * centres[:, None]
    # A side of length L has a variance of L squared over 12.
    sides = np.sqrt(12 * np.linalg.eigvalsh(scatter).clip(0)).clip(_THINNEST_M)
    return sides.reshape(*view.grid, 3), (counts / len(points)).reshape(view.grid)
