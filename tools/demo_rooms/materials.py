"""Procedural surfaces. Each paints points given in its part's own coordinates, in metres."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

GAMMA = 2.2
LATTICE = np.random.default_rng(0).uniform(-1, 1, (32, 32, 32))


@dataclass(frozen=True, eq=False)
class Material:
    """`paint` maps Nx3 points to Nx3 linear colours. A surface with `glow` shines by itself."""

    paint: Callable[[np.ndarray], np.ndarray]
    gloss: float = 0
    glow: float = 0
    is_glass: bool = False


def linear(colour: str) -> np.ndarray:
    return (np.array(list(bytes.fromhex(colour))) / 255) ** GAMMA


def noise(points: np.ndarray) -> np.ndarray:
    """Nx1 values in [-1, 1] that change over about one unit."""
    return map_coordinates(LATTICE, points.T % 31, order=1, prefilter=False)[:, None]


def blend(under: np.ndarray, over: str, where: np.ndarray) -> np.ndarray:
    return under + (linear(over) - under) * np.clip(where, 0, 1).reshape(-1, 1)


def plain(colour: str, gloss: float = 0, glow: float = 0) -> Material:
    return Material(lambda p: linear(colour) * (1 + 0.025 * noise(p * 9)), gloss, glow)


def fabric(colour: str) -> Material:
    return Material(lambda p: linear(colour) * (1 + 0.22 * noise(p * 130) + 0.1 * noise(p * 14)))


def striped(colour: str, other: str, per_metre: float) -> Material:
    cloth = fabric(colour).paint
    return Material(lambda p: blend(cloth(p), other, 0.85 * (p[:, 0] * per_metre % 1 < 0.35)))


def wood(colour: str) -> Material:
    def paint(p: np.ndarray) -> np.ndarray:
        grain = 0.2 * noise(p * (2.5, 60, 60)) + 0.15 * noise(p * (1.2, 14, 14))
        return linear(colour) * (1 + grain)

    return Material(paint, gloss=0.35)


def courses(
    base: Material, joint: str, size: tuple[float, float], stagger: float, seam: float
) -> Material:
    """Boards, tiles or bricks of `size`, each in its own shade, on a floor or a wall."""

    def paint(p: np.ndarray) -> np.ndarray:
        row, across = np.divmod(p[:, 1] + p[:, 2], size[1])
        column, along = np.divmod(p[:, 0] + row * stagger * size[0], size[0])
        cell = np.column_stack([row, column, row]) * 7
        colour = base.paint(p + cell) * (1 + 0.17 * noise(cell))
        return blend(colour, joint, 0.7 * (np.minimum(along, across) < seam))

    return Material(paint, base.gloss * 2)


def boards(colour: str) -> Material:
    return courses(wood(colour), "4a3626", (1.3, 0.14), 0.37, 0.004)


def tiles(colour: str) -> Material:
    return courses(plain(colour, gloss=0.4), "e8e2d6", (0.42, 0.42), 0, 0.01)


def bricks(colour: str) -> Material:
    return courses(fabric(colour), "d6cabb", (0.25, 0.085), 0.5, 0.011)


def woven(ground: str, figure: str, width: float, depth: float, repeat: float) -> Material:
    """A rug: a lattice of diamonds inside a border."""

    def paint(p: np.ndarray) -> np.ndarray:
        x, z = np.abs(p[:, 0]), np.abs(p[:, 2])
        inset = np.minimum(width / 2 - x, depth / 2 - z)
        diamond = np.abs(x / repeat % 1 - 0.5) + np.abs(z / repeat % 1 - 0.5)
        lattice = (np.abs(diamond - 0.5) < 0.045) | (diamond < 0.12)
        pattern = np.where(inset > 0.2, lattice, np.abs(inset - 0.12) < 0.04)
        return blend(linear(ground), figure, 0.85 * pattern) * (1 + 0.25 * noise(p * 80))

    return Material(paint)


def landscape(colours: tuple[str, ...], height: float, glow: float = 0) -> Material:
    """Ranges of hills under a sun, in the first colour."""

    def paint(p: np.ndarray) -> np.ndarray:
        x, y = p[:, 0] / height, p[:, 1] / height - 0.5
        colour = blend(linear("f3e6d0"), colours[0], np.hypot(x - 0.14, y - 0.24) < 0.12)
        for n, hill in enumerate(colours[1:]):
            ridge = 0.05 - 0.17 * n + 0.08 * np.sin(x * (5 + n) + 2.4 * n + 9 * height)
            colour = blend(colour, hill, y < ridge)
        return colour

    return Material(paint, glow=glow)


def abstract(colours: tuple[str, ...], height: float) -> Material:
    """Overlapping discs."""

    def paint(p: np.ndarray) -> np.ndarray:
        colour = linear("f1e9da")
        for n, disc in enumerate(colours):
            x, y = 0.13 * np.sin(2.3 * n + 9 * height), 0.72 - 0.15 * n
            inside = np.hypot(p[:, 0] / height - x, p[:, 1] / height - y) < 0.14 + 0.05 * (n % 2)
            colour = blend(colour, disc, 0.92 * inside)
        return colour

    return Material(paint)


def _garden(p: np.ndarray) -> np.ndarray:
    height = p[:, 1:2]
    sky = blend(linear("f2f7fb"), "9cc8f2", height - 0.5 + 0.4 * noise(p * (2, 6, 2)))
    crowns = 0.5 + 0.3 * noise(p * 2.6) + 0.1 * noise(p * 11) + 0.05 * noise(p * 33)
    return blend(sky, "86a86c", (crowns - height) * 14 * (crowns > height)) * (
        1 + 0.3 * noise(p * 21) * (crowns > height)
    )


PANE = Material(_garden, glow=2, is_glass=True)
WHITE = plain("f0ede6")
CHINA = plain("f6f4ef", gloss=0.8)
BLACK = plain("2b2c30", gloss=0.4)
BRASS = plain("c9a05a", gloss=1)
LINEN = fabric("efe9de")
SHADE = plain("ffcf94", glow=2.4)
