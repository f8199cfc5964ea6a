"""What summarising gives: a Summary, with its objects."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.geometry.box import Box

_DIGITS = 4


@dataclass(frozen=True, eq=False)
class SceneObject:
    """An object that a summary shows. `name` is its class among NYU's 40.

    `mask` (HxW bool) marks those of its pixels that the summary keeps. `box` surrounds the whole
    object, in metres in the camera's space: x to the right, y down and z forward. Its axes are the
    longer level side, the shorter, and up. It is None without metric depth on the object.
    """

    name: str
    mask: np.ndarray
    box: Box | None

    @property
    def share(self) -> float:
        """The share of the picture's pixels that are in `mask`."""
        return np.count_nonzero(self.mask) / self.mask.size

    @property
    def volume_m3(self) -> float | None:
        return self.box.volume if self.box else None

    def as_json(self) -> dict[str, Any]:
        found = {"class": self.name, "share": round(self.share, _DIGITS)}
        if not self.box:
            return found | dict.fromkeys(("volume_m3", "centre", "extent", "axes"))
        return found | {
            "volume_m3": round(self.box.volume, 6),
            "centre": self.box.centre.round(_DIGITS).tolist(),
            "extent": self.box.sides.round(_DIGITS).tolist(),
            "axes": self.box.axes.round(8).tolist(),
        }

    def __repr__(self) -> str:
        volume = f", {self.box.volume:.2f} m3" if self.box else ""
        return f"<SceneObject {self.name}, {self.share:.0%} of the picture{volume}>"


@dataclass(frozen=True, eq=False)
class Summary:
    """`picture` (HxWx3 uint8) is black outside `mask` (HxW bool), which is cut from the method's
    map, `saliency` (HxW uint8). `objects` come by their share of the picture, the largest first.

    `scene_type` is NYU's name for the room, with its `probability`. It is read from the whole
    picture, so it is the same for every method.
    """

    picture: np.ndarray
    mask: np.ndarray
    saliency: np.ndarray
    objects: list[SceneObject]
    scene_type: str
    probability: float

    def as_json(self) -> dict[str, Any]:
        """All but the pictures, as `./run summarise --json` prints it."""
        return {
            "scene_type": self.scene_type,
            "probability": round(self.probability, _DIGITS),
            "objects": [found.as_json() for found in self.objects],
        }

    def __repr__(self) -> str:
        names = ", ".join(found.name for found in self.objects) or "no objects"
        return f"<Summary {self.scene_type} ({self.probability:.0%}): {names}>"
