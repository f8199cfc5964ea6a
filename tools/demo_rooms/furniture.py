"""Furniture. Each piece stands centred on the origin and faces +z."""

import numpy as np

from tools.demo_rooms import props
from tools.demo_rooms.materials import BLACK, BRASS, LINEN, Material, fabric, plain, striped, wood
from tools.demo_rooms.room import Palette
from tools.demo_rooms.shapes import Solid, around, at, blob, box, corners, rod

TABLE_TOP = 0.75


def legs(material: Material, width: float, height: float, depth: float) -> Solid:
    return corners(rod(material, 0.016, height, 0.027), width / 2 - 0.06, depth / 2 - 0.06)


def spread(count: int, width: float) -> np.ndarray:
    """The centres of `count` equal slots."""
    return (np.arange(count) + 0.5) * width / count - width / 2


def cushion(material: Material, width: float = 0.42, height: float = 0.42) -> Solid:
    return at(blob(material, width, height, 0.17, squareness=2.4), tilt=-22)


def bed(p: Palette, width: float, headboard: Material) -> Solid:
    """A bed, 2.1 m long."""
    solid = legs(wood(p.wood), width, 0.15, 2) + at(box(wood(p.wood), width, 0.16, 2.05), y=0.14)
    solid += at(box(LINEN, width - 0.06, 0.24, 1.98, 0.07), y=0.28)
    solid += at(box(fabric(p.cloth), width + 0.06, 0.34, 1.45, 0.1), 0, 0.25, 0.33)
    solid += at(box(LINEN, width + 0.09, 0.33, 0.3, 0.09), 0, 0.285, -0.3)
    solid += at(box(striped(p.accent, "efe6d6", 7), width + 0.1, 0.41, 0.5, 0.1), 0, 0.2, 0.62)
    for x in spread(6, width + 0.1):
        solid += at(box(headboard, (width + 0.16) / 6, 1.05, 0.1, 0.04), x, 0.15, -1)
    for x, colour in zip(spread(round(width / 0.8), width), p.inks, strict=False):
        solid += at(cushion(LINEN, 0.68, 0.46), x, 0.5, -0.72)
        solid += at(cushion(fabric(colour), 0.42, 0.34), x * 0.8, 0.52, -0.54)
    return solid


def sofa(p: Palette, seats: int, colour: str) -> Solid:
    cloth, width = fabric(colour), 0.62 * seats
    solid = legs(wood(p.wood), width + 0.25, 0.16, 0.8)
    solid += at(box(cloth, width + 0.1, 0.16, 0.82, 0.04), y=0.15)
    solid += at(box(cloth, width + 0.2, 0.62, 0.16, 0.06), 0, 0.15, -0.35)
    for side in (-1, 1):
        solid += at(box(cloth, 0.17, 0.47, 0.86, 0.07), side * (width / 2 + 0.08), 0.15)
    for x in spread(seats, width):
        solid += at(box(cloth, 0.62, 0.16, 0.7, 0.06), x, 0.3, 0.1)
        solid += at(box(cloth, 0.61, 0.46, 0.19, 0.09), x, 0.44, -0.17, tilt=-12)
    if seats == 1:
        return solid + at(cushion(LINEN, 0.42, 0.3), 0, 0.45, 0.02)
    solid += at(cushion(fabric(p.accent)), 0.22 - width / 2, 0.45, 0.08, 22)
    return solid + at(cushion(striped("efe6d6", p.second, 13)), width / 2 - 0.22, 0.45, 0.08, -20)


def cabinet(p: Palette, size: tuple[float, float], grid: tuple[int, int], front: str) -> Solid:
    """A cabinet of `size` (width, height), with a `grid` (columns, rows) of doors or drawers."""
    (width, height), (columns, rows) = size, grid
    solid = legs(wood(p.wood), width, 0.15, 0.42)
    solid += at(box(wood(p.wood), width, height - 0.14, 0.42, 0.012), y=0.14)
    wide, high = (width - 0.04) / columns, (height - 0.18) / rows
    door = box(plain(front, gloss=0.3), wide - 0.014, high - 0.014, 0.03)
    door += at(blob(BRASS, 0.035, 0.035, 0.035), 0, high / 2 - 0.02, 0.03)
    for x in spread(columns, width - 0.04):
        for row in range(rows):
            solid += at(door, x, 0.167 + row * high, 0.21)
    return solid


def table(p: Palette, width: float, depth: float, height: float = TABLE_TOP) -> Solid:
    timber = wood(p.wood)
    apron = at(box(timber, width - 0.14, 0.06, depth - 0.14), y=height - 0.09)
    top = at(box(timber, width, 0.04, depth, 0.015), y=height - 0.04)
    return legs(timber, width - 0.04, height - 0.03, depth - 0.04) + apron + top


def round_table(p: Palette, radius: float, height: float = TABLE_TOP) -> Solid:
    leg = at(rod(wood(p.wood), 0.016, height - 0.01, 0.028), z=radius * 0.75, tilt=-13)
    return around(leg, 4) + at(rod(wood(p.wood), radius, 0.035), y=height - 0.035)


def chair(p: Palette, colour: str) -> Solid:
    timber = wood(p.wood)
    back = at(box(fabric(colour), 0.43, 0.22, 0.05, 0.025), y=0.24)
    for x in (-0.16, 0.16):
        back += at(rod(timber, 0.016, 0.42), x, 0, -0.025)
    seat = at(box(fabric(colour), 0.45, 0.07, 0.45, 0.035), y=0.41)
    return legs(timber, 0.46, 0.42, 0.46) + seat + at(back, 0, 0.42, -0.17, tilt=-9)


def swivel_chair(colour: str) -> Solid:
    spoke = at(box(BLACK, 0.04, 0.03, 0.3, 0.012), 0, 0.06, 0.15)
    solid = around(spoke + at(blob(BLACK, 0.05, 0.06, 0.06), z=0.28), 5)
    solid += at(rod(BLACK, 0.026, 0.36), y=0.07)
    solid += at(box(fabric(colour), 0.5, 0.09, 0.48, 0.045), y=0.42)
    solid += at(box(BLACK, 0.07, 0.38, 0.025), 0, 0.41, -0.25, tilt=-8)
    solid += at(blob(fabric(colour), 0.46, 0.48, 0.11, 2), 0, 0.56, -0.22, tilt=-8)
    for x in (-0.27, 0.27):
        solid += at(rod(BLACK, 0.013, 0.22), x, 0.45)
        solid += at(box(BLACK, 0.05, 0.03, 0.28, 0.014), x, 0.66)
    return solid


def bookcase(p: Palette, width: float, shelves: int) -> Solid:
    timber, height = wood(p.wood), shelves * 0.37 + 0.08
    solid = at(box(timber, width, height, 0.02), z=-0.14)
    solid += at(box(timber, width, 0.03, 0.3), y=height - 0.03)
    for side in (-1, 1):
        solid += at(box(timber, 0.03, height, 0.3), side * width / 2)
    for n in range(shelves):
        side, y = (-1) ** n, 0.08 + n * 0.37
        solid += at(box(timber, width, 0.03, 0.3), y=y - 0.03)
        solid += at(props.books(p, width - 0.36, seed=n + round(width * 50)), side * 0.16, y, 0.03)
        ornament = props.vase(p.inks[n % 2], 0.24) if n % 3 else props.plant("f0ede6", 0.3)
        solid += at(ornament, -side * (width / 2 - 0.18), y, 0.04)
    return solid


def pouf(colour: str) -> Solid:
    return box(fabric(colour), 0.5, 0.36, 0.5, 0.15)
