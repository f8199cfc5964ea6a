"""The features of each patch, called its evidence. A model's last layer is their weighted sum."""

from dataclasses import dataclass

import numpy as np
import torch

from pipeline.backbones import dinov2
from pipeline.frame import Frame
from pipeline.methods.plus.cues import CUES, patch_cues
from pipeline.methods.plus.head import BLOCKS, CLASSES, Committee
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

    def evidence(self, heads: Committee) -> np.ndarray:
        """Rows x columns x the columns of KINDS, float32."""
        device = next(heads.parameters()).device
        cues = np.stack((self.cues, self.cues[:, ::-1])[: len(self.features)])
        logits = heads(*(torch.from_numpy(part).to(device) for part in (self.features, cues)))
        rows, columns = self.view.grid
        down, across = np.meshgrid(*(np.linspace(-1, 1, n) for n in (rows, columns)), indexing="ij")
        kinds = {
            "head": _mean_of_looks(logits[..., :1].cpu().numpy()),
            "constant": np.ones((rows, columns, 1)),
            "classes": _mean_of_looks(logits[..., 1:].softmax(dim=-1).cpu().numpy()),
            "cues": self.cues,
            "colour": (dinov2.resized(self.view.lab, self.view.grid) - (50, 0, 0)) / 25,
            "place": np.dstack([down, across, down**2, across**2]),
            "features": _mean_of_looks(self.features[..., -dinov2.WIDTH :]),
        }
        return np.concatenate([kinds[kind] for kind in KINDS], axis=2, dtype=np.float32)


def of_kind(evidence: np.ndarray, kind: str) -> np.ndarray:
    """The columns of `evidence` that hold one of KINDS."""
    start = sum(list(KINDS.values())[: list(KINDS).index(kind)])
    return evidence[..., start : start + KINDS[kind]]


def brightness(logits: np.ndarray) -> np.ndarray:
    """Logits from -1 to 1 run from black to white, and beyond that the map is flat.

    When over half of a picture is salient, the adaptive threshold keeps only what is fully white.
    """
    return ((1 + logits) / 2).clip(0, 1)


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
