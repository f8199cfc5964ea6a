"""A room: x runs from the left wall, z from the back wall, y up from the floor."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipeline.frame import Intrinsics
from tools.demo_rooms.materials import WHITE, Material, plain
from tools.demo_rooms.shapes import Solid, at, box, unit_length

SHIPPED = Path(__file__).parents[2] / "saliency_web" / "demo" / "rooms"
WIDTH, HEIGHT = 640, 480
CAMERA = Intrinsics.assumed(WIDTH, HEIGHT)
CEILING = 2.7
LENGTH = 6.0

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Palette:
    wall: str
    back_wall: Material
    floor: Material
    wood: str
    cloth: str
    accent: str
    second: str

    @property
    def inks(self) -> tuple[str, ...]:
        return self.accent, self.second, self.cloth, "34404c"


@dataclass(frozen=True)
class Room:
    """`pieces` pairs labels with solids. `sun` points towards the sun."""

    palette: Palette
    width: float
    eye: Vector
    target: Vector
    sun: Vector
    pieces: list[tuple[str, Solid]]

    def shell(self) -> Solid:
        def wall(material: Material, length: float) -> Solid:
            return at(box(material, length + 1, CEILING, 0.1), z=-0.05) + box(
                WHITE, length, 0.11, 0.04
            )

        side, middle = wall(plain(self.palette.wall), LENGTH), self.width / 2
        return (
            at(box(self.palette.floor, self.width + 1, 0.1, LENGTH + 1), middle, -0.1, LENGTH / 2)
            + at(box(WHITE, self.width + 1, 0.1, LENGTH + 1), middle, CEILING, LENGTH / 2)
            + at(wall(self.palette.back_wall, self.width), middle)
            + at(side, middle, 0, LENGTH, 180)
            + at(side, 0, 0, LENGTH / 2, 90)
            + at(side, self.width, 0, LENGTH / 2, -90)
        )

    def axes(self) -> np.ndarray:
        """The camera's right, down and forward, as rows."""
        forward = unit_length(np.subtract(self.target, self.eye))
        right = unit_length(np.cross(forward, (0, 1, 0)))
        return np.array([right, np.cross(forward, right), forward])

    def sight_lines(self, per_pixel: int = 1) -> np.ndarray:
        """Directions that advance one metre of depth, `per_pixel` each way through each pixel."""
        v, u = (np.indices((HEIGHT * per_pixel, WIDTH * per_pixel)) + 0.5) / per_pixel - 0.5
        lines = np.dstack([(u - CAMERA.cx) / CAMERA.fx, (v - CAMERA.cy) / CAMERA.fy, 1 + 0 * u])
        return (lines @ self.axes()).astype(np.float32)
