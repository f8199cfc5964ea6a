"""What stands on furniture, hangs on walls or lies on the floor. Fronts face +z."""

import numpy as np

from tools.demo_rooms import materials
from tools.demo_rooms.materials import BLACK, BRASS, CHINA, SHADE, WHITE, Material, plain
from tools.demo_rooms.room import Palette
from tools.demo_rooms.shapes import Solid, around, at, blob, box, lathe, rod, sheet

GOLDEN_ANGLE = 137.5
LEAVES = [plain(green, gloss=0.4) for green in ("3f7a3f", "568f45", "2f6540")]


def window(width: float, height: float, curtain: str) -> Solid:
    """A window whose sill is at the origin."""
    solid = box(materials.PANE, width, height, 0.02) + box(WHITE, width + 0.16, 0.04, 0.18)
    for x in np.linspace(-width / 2, width / 2, round(width / 0.55) + 1):
        solid += at(box(WHITE, 0.05, height, 0.06), x)
    for rail in (height * 0.62, height):
        solid += at(box(WHITE, width + 0.05, 0.045, 0.058), y=rail)
    y, x = np.meshgrid([height + 0.17, height - 2.25], np.linspace(-0.18, 0.18, 60))
    drape = sheet(materials.fabric(curtain), np.dstack([x, y, 0.13 + 0.03 * np.sin(x * 68)]))
    solid += at(drape, -width / 2 - 0.14) + at(drape, width / 2 + 0.14)
    return solid + at(box(BLACK, width + 0.8, 0.025, 0.025, 0.012), 0, height + 0.17, 0.13)


def picture(p: Palette, width: float, height: float) -> Solid:
    art = materials.landscape if width > height else materials.abstract
    canvas = at(box(art(p.inks, height - 0.14), width - 0.14, height - 0.14, 0.06), y=0.07)
    mount = at(box(WHITE, width - 0.04, height - 0.04, 0.055), y=0.02)
    return box(materials.wood("5a4230"), width, height, 0.05) + mount + canvas


def clock() -> Solid:
    face = rod(BLACK, 0.18, 0.03) + rod(WHITE, 0.162, 0.034)
    face += around(at(box(BLACK, 0.01, 0.036, 0.03), z=0.135), 12)
    for length, turn in ((0.09, 235), (0.13, 120)):
        face += at(at(box(BLACK, 0.012, 0.04, length), z=length / 2), turn=turn)
    return at(face, tilt=90)


def rug(ground: str, figure: str, width: float, depth: float, repeat: float = 0.4) -> Solid:
    return box(materials.woven(ground, figure, width, depth, repeat), width, 0.014, depth)


def vase(colour: str, height: float) -> Solid:
    rise = np.linspace(0, 1, 14)
    radius = 0.2 + 0.11 * np.sin(rise * 5.6)
    return lathe(plain(colour, gloss=1), *zip(radius * height, rise * height, strict=True))


def flowers(colour: str) -> Solid:
    solid = vase("f0ede6", 0.2)
    for n in range(11):
        length = 0.26 - 0.006 * n
        stem = rod(LEAVES[1], 0.003, length) + at(blob(plain(colour), 0.05, 0.06, 0.05), y=length)
        solid += at(stem, y=0.14, turn=n * GOLDEN_ANGLE, tilt=6 + 3 * n)
    return solid


def plant(pot: str, height: float) -> Solid:
    solid = rod(plain(pot, gloss=0.4), 0.1 * height, 0.26 * height, 0.135 * height)
    solid += rod(plain("3a2c22"), 0.05 * height, 0.263 * height, 0.12 * height)
    for n in range(30):
        length = height * (0.62 - 0.016 * n)
        leaf = blob(LEAVES[n % 3], 0.115 * height, 0.22 * height, 0.008 * height)
        stem = rod(LEAVES[2], 0.004 * height, length) + at(leaf, y=length * 0.97, tilt=18 + n * 1.4)
        solid += at(stem, y=0.22 * height, turn=n * GOLDEN_ANGLE, tilt=3 + 0.7 * n)
    return solid


def table_lamp(colour: str) -> Solid:
    return vase(colour, 0.27) + lathe(SHADE, (0.15, 0.26), (0.105, 0.46))


def floor_lamp() -> Solid:
    stand = rod(BLACK, 0.15, 0.025) + rod(BRASS, 0.012, 1.36)
    return stand + lathe(SHADE, (0.22, 1.35), (0.16, 1.65))


def pendant(colour: str) -> Solid:
    """A lamp that hangs from above, with its rim at the origin."""
    arc = np.linspace(0, np.pi / 2, 9)
    dome = lathe(plain(colour, gloss=1), *zip(0.2 * np.cos(arc), 0.18 * np.sin(arc), strict=True))
    return dome + at(rod(BLACK, 0.005, 1.2), y=0.17) + at(blob(SHADE, 0.11, 0.11, 0.11), y=-0.05)


def books(p: Palette, width: float, seed: int) -> Solid:
    """A row of upright books."""
    rng = np.random.default_rng(seed)
    covers = [plain(colour) for colour in (*p.inks, "e9e0cd", "e9e0cd", "a8553c")]
    edges = np.cumsum(rng.uniform(0.6, 1.5, round(width / 0.04)))
    edges = np.r_[0, edges] / edges[-1] * width - width / 2
    solid = []
    for left, thick in zip(edges, np.diff(edges), strict=False):
        book = box(covers[rng.integers(len(covers))], thick - 0.002, rng.uniform(0.19, 0.29), 0.18)
        solid += at(book, left + thick / 2, 0, rng.uniform(0, 0.025))
    return solid


def book_pile(p: Palette) -> Solid:
    solid = []
    for n, colour in enumerate(p.inks[2::-1]):
        solid += at(box(plain(colour), 0.27 - 0.02 * n, 0.028, 0.19), y=0.028 * n, turn=14 * n)
    return solid


def mug(colour: str) -> Solid:
    return lathe(plain(colour, gloss=1), (0.036, 0), (0.043, 0.095), (0.038, 0.095), (0, 0.01))


def fruit_bowl() -> Solid:
    solid = lathe(CHINA, (0.05, 0), (0.11, 0.025), (0.15, 0.08))
    for n, colour in enumerate(("e8861c", "c43425", "9ab838", "e8861c", "e9c534")):
        fruit = blob(plain(colour, gloss=0.5), 0.08, 0.08, 0.08)
        solid += at(at(fruit, 0, 0.04, 0.07), turn=72 * n)
    return solid + at(blob(plain("c43425", gloss=0.5), 0.08, 0.08, 0.08), y=0.085)


def place_setting(colour: str) -> Solid:
    plate = lathe(CHINA, (0, 0.008), (0.08, 0.008), (0.125, 0.025))
    return rod(materials.fabric(colour), 0.16, 0.005) + plate + at(mug("f0ede6"), 0.2, 0, -0.1)


def screen(p: Palette, width: float) -> Solid:
    height = width * 0.58
    image: Material = materials.landscape(("f5a742", "7fb2cf", "3f7ba3", p.inks[3]), height, 0.9)
    panel = box(BLACK, width, height, 0.03)
    panel += at(box(image, width - 0.03, height - 0.03, 0.01), 0, 0.015, 0.012)
    stand = box(BLACK, width * 0.4, 0.015, 0.18) + at(box(BLACK, 0.06, 0.2, 0.02), z=-0.02)
    return stand + at(panel, y=0.11)


def computer(p: Palette) -> Solid:
    keys = materials.courses(WHITE, "707074", (0.024, 0.024), 0.4, 0.005)
    mouse = at(box(WHITE, 0.06, 0.03, 0.1, 0.03), 0.3, 0, 0.3)
    return screen(p, 0.62) + at(box(keys, 0.38, 0.016, 0.13), z=0.3) + mouse
