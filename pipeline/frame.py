"""What a method sees of a scene. Arrays are indexed by row, then column."""

from dataclasses import dataclass

import numpy as np

from pipeline.errors import InputError

KINECT_FOCAL_PER_WIDTH = 525 / 640


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, in zero-based pixels."""

    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def assumed(cls, width: int, height: int) -> "Intrinsics":
        """A Kinect's field of view along the longer side, for scenes that bring no camera."""
        focal = KINECT_FOCAL_PER_WIDTH * max(width, height)
        return cls(focal, focal, (width - 1) / 2, (height - 1) / 2)

    def resized(self, old: tuple[int, ...], new: tuple[int, ...]) -> "Intrinsics":
        """Returns the camera for the same view at another size. Shapes are rows, then columns."""
        down, across = new[0] / old[0], new[1] / old[1]
        cx, cy = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        return Intrinsics(self.fx * across, self.fy * down, cx, cy)


@dataclass(frozen=True, eq=False)
class Frame:
    """A scene's picture, depth and camera: the input of every method.

    `rgb` is HxWx3 uint8. `depth` is HxW float32 metres along the optical axis, NaN where missing,
    or None for a scene without depth. Relative depth has been spread over an assumed range.
    """

    rgb: np.ndarray
    depth: np.ndarray | None
    intrinsics: Intrinsics

    @property
    def shape(self) -> tuple[int, int]:
        return self.rgb.shape[0], self.rgb.shape[1]

    @property
    def has_depth(self) -> bool:
        return self.depth is not None and bool(np.isfinite(self.depth).any())

    def require_depth(self) -> np.ndarray:
        if self.depth is None or not self.has_depth:
            raise InputError("this method needs depth, and the scene has none")
        return self.depth
