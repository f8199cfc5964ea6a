"""The demo's dining rooms."""

from tools.demo_rooms import furniture, props
from tools.demo_rooms.furniture import TABLE_TOP
from tools.demo_rooms.materials import boards, plain, striped, tiles
from tools.demo_rooms.room import Palette, Room
from tools.demo_rooms.shapes import Solid, at


def seat(p: Palette, x: float, z: float, turn: float) -> list[tuple[str, Solid]]:
    """A chair and a plate on either side of a point on the table's edge."""
    return [
        ("chair", at(at(furniture.chair(p, p.cloth), z=-0.17), x, 0, z, turn)),
        ("plate", at(at(props.place_setting(p.second), z=0.2), x, TABLE_TOP, z, turn)),
    ]


def farmhouse() -> Room:
    p = Palette("efe7d8", plain("ead9b9"), tiles("bd7c5a"), "a87847", "4a6f8f", "d9a036", "9db0a0")
    pieces = [
        ("dining table", at(furniture.table(p, 1.9, 0.95), 2.1, 0, 1.75)),
        ("fruit bowl", at(props.fruit_bowl(), 2.1, TABLE_TOP, 1.75)),
        ("cabinet", at(furniture.cabinet(p, (1.6, 0.9), (3, 1), "7f9a8c"), 1.9, 0, 0.25)),
        ("vase", at(props.vase(p.cloth, 0.36), 1.35, 0.9, 0.25)),
        ("plant", at(props.plant("f0ede6", 0.45), 2.45, 0.9, 0.25)),
        ("picture", at(props.picture(p, 0.95, 0.62), 1.9, 1.3)),
        ("lamp", at(props.pendant("34404c"), 2.1, 1.85, 1.75)),
        ("window", at(props.window(1.5, 1.35, "f0ebe0"), 0, 0.85, 1.5, 90)),
    ]
    for x in (1.68, 2.52):
        pieces += seat(p, x, 1.275, 0) + seat(p, x, 2.225, 180)
    return Room(p, 4.6, (4.0, 1.65, 3.9), (1.8, 0.9, 1.25), (-1, 0.5, -0.1), pieces)


def nook() -> Room:
    paper = striped("c9d8dc", "eef0ea", 7)
    p = Palette("e9ece8", paper, boards("d2b48a"), "c79b66", "dba637", "d9614c", "5f8d9c")
    pieces = [
        ("dining table", at(furniture.round_table(p, 0.62), 2.3, 0, 1.55)),
        ("flowers", at(props.flowers(p.accent), 2.3, TABLE_TOP, 1.55)),
        ("window", at(props.window(1.4, 1.35, "6f97a5"), 2.1, 0.88)),
        ("rug", at(props.rug("7395a0", "e9e4d6", 2.3, 2.2, 0.3), 2.3, 0, 1.6)),
        ("cabinet", at(furniture.cabinet(p, (1.2, 0.85), (2, 3), "f0ede6"), 3.85, 0, 1.5, -90)),
        ("lamp", at(props.table_lamp(p.second), 3.87, 0.85, 1.2)),
        ("fruit bowl", at(props.fruit_bowl(), 3.85, 0.85, 1.75)),
        ("picture", at(props.picture(p, 0.55, 0.72), 4.1, 1.25, 1.7, -90)),
        ("plant", at(props.plant("c9784f", 1.3), 3.6, 0, 0.5)),
    ]
    for x, z, turn in ((2.3, 0.93, 0), (1.68, 1.55, 90), (2.3, 2.17, 180), (2.92, 1.55, -90)):
        pieces += seat(p, x, z, turn)
    return Room(p, 4.1, (0.9, 1.6, 3.8), (2.6, 0.85, 1.2), (-0.3, 0.8, -1), pieces)


def supper() -> Room:
    p = Palette("e8dfd2", plain("a5563f"), boards("b89872"), "6b4630", "d8ccb4", "dca446", "47675f")
    pieces = [
        ("dining table", at(furniture.table(p, 1.0, 2.0), 2.2, 0, 1.85)),
        ("flowers", at(props.flowers(p.accent), 2.2, TABLE_TOP, 1.55)),
        ("fruit bowl", at(props.fruit_bowl(), 2.2, TABLE_TOP, 2.5)),
        ("lamp", at(props.pendant("c9a05a"), 2.2, 1.8, 1.35)),
        ("lamp", at(props.pendant("c9a05a"), 2.2, 1.8, 2.2)),
        ("picture", at(props.picture(p, 0.7, 0.92), 3.0, 1.1)),
        ("bookcase", at(furniture.bookcase(p, 0.8, 5), 1.1, 0, 0.18)),
        ("plant", at(props.plant("f0ede6", 1.5), 3.75, 0, 0.55)),
        ("window", at(props.window(1.7, 1.4, "d8ccb4"), 4.3, 0.8, 1.9, -90)),
        ("rug", at(props.rug("56706a", "d8ccb4", 2.4, 2.9, 0.45), 2.2, 0, 1.9)),
        *seat(p, 2.2, 0.85, 0),
    ]
    for z in (1.5, 2.25):
        pieces += seat(p, 1.7, z, 90) + seat(p, 2.7, z, -90)
    return Room(p, 4.3, (1.3, 1.6, 4.75), (2.4, 0.9, 1.4), (1, 0.5, 0.05), pieces)


LAYOUTS = (farmhouse, nook, supper)
