"""The features of each patch, called its evidence. A model's last layer is their weighted sum."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import softmax

from pipeline.backbones import dinov2
from pipeline.frame import Frame
from pipeline.methods.plus.cues import CUES, patch_cues
from pipeline.methods.plus.head import BLOCKS, CLASSES, Committee, to_cells
from pipeline.methods.plus.room import Room
from pipeline.methods.plus.view import View

# Each kind of evidence, in order, with its number of columns.
KINDS = {
    "head": 1,
    "constant": 1,
    "classes": CLASSES,
    "cues": len(CUES),
    "colour": 3,
    "place": 4,
    "features": dinov2.WIDTH,
}
HEAD_ALONE = np.eye(1, sum(KINDS.values()), dtype=np.float32)[0]
# For finding a picture's blank margin.
_WHITE = 235
_WIDEST_SHARE = 0.02
_RIM_SHARE = 0.9


class Evidence(NamedTuple):
    """`patches` is rows x columns x the columns of KINDS, float32. `detail` is what the heads add
    to each cell's logit, beyond their answers for the patches around it.
    """

    patches: np.ndarray
    detail: np.ndarray

    def of_kind(self, kind: str) -> np.ndarray:
        """The columns of `patches` that hold one of KINDS."""
        start = sum(list(KINDS.values())[: list(KINDS).index(kind)])
        return self.patches[..., start : start + KINDS[kind]]

    def cells(self, weights: np.ndarray) -> np.ndarray:
        """Each cell's logit. The heads' detail counts as far as the weights still trust them."""
        return _enlarged(self.patches @ weights) + weights[0].clip(0, 1) * self.detail


@dataclass(frozen=True, eq=False)
class Observation:
    """What is computed from a scene before any trained layer is applied.

    `features` are looks x rows x columns x channels: DINOv2's patches for the picture, and perhaps
    for its mirror image, which are left mirrored. `margin` is the picture's blank margin, at its
    full size.
    """

    view: View
    room: Room
    features: np.ndarray
    cues: np.ndarray
    margin: np.ndarray

    @classmethod
    def of(cls, frame: Frame, mirror: bool) -> "Observation":
        """Without depth every cue is zero, which is about its mean, and the heads go by looks."""
        view = View.of(frame) if frame.has_depth else View.without_depth(frame)
        room = Room.of(view)
        pictures = [frame.rgb, frame.rgb[:, ::-1]] if mirror else [frame.rgb]
        features = np.stack([dinov2.describe(rgb, view.grid, BLOCKS)[1] for rgb in pictures])
        cues = np.zeros((*view.grid, len(CUES)), np.float32)
        if frame.has_depth:
            cues = patch_cues(view, room, features[0])
        return cls(view, room, features, cues, blank_margin(frame.rgb))

    def evidence(self, heads: Committee) -> Evidence:
        looks = len(self.features)
        cues, lab = (np.stack((part, part[:, ::-1])[:looks]) for part in (self.cues, self.view.lab))
        logits, cells = heads.read(self.features, cues, lab)
        classes = np.zeros((*logits.shape[:3], CLASSES))
        if logits.shape[3] > 1:
            classes = softmax(logits[..., 1:], axis=3)
        rows, columns = self.view.grid
        down, across = np.meshgrid(*(np.linspace(-1, 1, n) for n in (rows, columns)), indexing="ij")
        kinds = {
            "head": _mean_of_looks(logits[..., :1]),
            "constant": np.ones((rows, columns, 1)),
            "classes": _mean_of_looks(classes),
            "cues": self.cues,
            "colour": (dinov2.resized(self.view.lab, self.view.grid) - (50, 0, 0)) / 25,
            "place": np.dstack([down, across, down**2, across**2]),
            "features": _mean_of_looks(self.features[..., -dinov2.WIDTH :]),
        }
        patches = np.concatenate([kinds[kind] for kind in KINDS], axis=2, dtype=np.float32)
        return Evidence(patches, _mean_of_looks(cells) - _enlarged(patches[..., 0]))


def brightness(logits: np.ndarray) -> np.ndarray:
    """Logits from -1 to 1 run from black to white, and beyond that the map is flat.

    When over half of a picture is salient, the adaptive threshold keeps only what is fully white.
    """
    return ((1 + logits) / 2).clip(0, 1)


def _enlarged(logits: np.ndarray) -> np.ndarray:
    return to_cells(torch.from_numpy(logits)[None])[0].numpy()


def _mean_of_looks(looks: np.ndarray) -> np.ndarray:
    return looks[0] if len(looks) == 1 else (looks[0] + looks[1, :, ::-1]) / 2


def blank_margin(rgb: np.ndarray) -> np.ndarray:
    """HxW bool: the thin white frame that undistortion leaves around some pictures, as in NYU's.

    It shows nothing of the scene. A picture whose rim is not white all round has none.
    """
    white = (rgb[..., 0] >= _WHITE) & (rgb[..., 1] >= _WHITE) & (rgb[..., 2] >= _WHITE)
    rim = np.concatenate([white[0], white[-1], white[:, 0], white[:, -1]])
    width = int(_WIDEST_SHARE * max(white.shape))
    if rim.mean() < _RIM_SHARE or not width:
        return np.zeros_like(white)
    white[width:-width, width:-width] = False
    return white
