"""The demo's bedrooms."""

from tools.demo_rooms import furniture, props
from tools.demo_rooms.materials import boards, fabric, plain, wood
from tools.demo_rooms.room import Palette, Room
from tools.demo_rooms.shapes import at


def sage() -> Room:
    p = Palette("ebe5d8", plain("8fa58e"), boards("c9a173"), "b5814f", "e3d9c6", "c9623c", "dba844")
    pieces = [
        ("bed", at(furniture.bed(p, 1.6, fabric("b9a68c")), 2.3, 0, 1.08)),
        ("rug", at(props.rug("5d7570", "e8dfcc", 2.7, 1.9), 2.3, 0, 1.9)),
        ("window", at(props.window(1.5, 1.35, "efe9de"), 0, 0.85, 1.55, 90)),
        ("picture", at(props.picture(p, 1.15, 0.66), 2.3, 1.42)),
        ("plant", at(props.plant("c9784f", 1.35), 0.48, 0, 0.5)),
    ]
    for x in (1.12, 3.48):
        pieces += [
            ("nightstand", at(furniture.cabinet(p, (0.5, 0.55), (1, 2), "efe9de"), x, 0, 0.25)),
            ("lamp", at(props.table_lamp(p.accent), x, 0.55, 0.24)),
        ]
    return Room(p, 4.6, (3.7, 1.5, 4.2), (1.85, 0.85, 0.7), (-1, 0.62, 0.25), pieces)


def midnight() -> Room:
    p = Palette("e6e2dc", plain("3f5670"), boards("a87c55"), "8a5a38", "d9a441", "40607f", "c76f55")
    pieces = [
        ("bed", at(furniture.bed(p, 1.7, fabric("c9c4ba")), 2.0, 0, 1.08)),
        ("rug", at(props.rug("ddd5c5", "7d8794", 2.6, 2.0, 0.3), 2.1, 0, 2.0)),
        ("nightstand", at(furniture.cabinet(p, (0.5, 0.52), (1, 1), "8a5a38"), 0.78, 0, 0.25)),
        ("lamp", at(props.table_lamp("f0ede6"), 0.78, 0.52, 0.24)),
        ("wardrobe", at(furniture.cabinet(p, (1.05, 2.0), (2, 1), "e4ddcf"), 3.72, 0, 0.25)),
        ("window", at(props.window(1.3, 1.35, "b9c3cc"), 4.4, 0.85, 1.75, -90)),
        ("picture", at(props.picture(p, 0.52, 0.7), 1.66, 1.42)),
        ("picture", at(props.picture(p, 0.52, 0.71), 2.34, 1.42)),
        ("pouf", at(furniture.pouf(p.second), 3.45, 0, 1.9, 20)),
    ]
    return Room(p, 4.4, (0.7, 1.55, 4.1), (2.5, 0.85, 0.7), (1, 0.55, 0.3), pieces)


def blush() -> Room:
    p = Palette("e3bfae", plain("f0e8dc"), boards("dcc29b"), "cfa674", "5f9296", "e0a13e", "cf7a68")
    pieces = [
        ("bed", at(furniture.bed(p, 1.15, wood(p.wood)), 1.08, 0, 1.15, 90)),
        ("window", at(props.window(1.5, 1.3, "d9a58f"), 2.0, 0.95)),
        ("rug", at(props.rug("c98572", "f0e6d4", 2.0, 1.2, 0.27), 1.7, 0, 2.45)),
        ("cabinet", at(furniture.cabinet(p, (0.85, 0.95), (2, 3), "f0ede6"), 3.6, 0, 0.25)),
        ("flowers", at(props.flowers(p.accent), 3.42, 0.95, 0.25)),
        ("books", at(props.book_pile(p), 3.78, 0.95, 0.27)),
        ("nightstand", at(furniture.round_table(p, 0.25, 0.52), 0.32, 0, 2.1)),
        ("lamp", at(props.table_lamp(p.cloth), 0.3, 0.52, 2.1)),
        ("picture", at(props.picture(p, 0.85, 0.58), 0, 1.42, 1.15, 90)),
        ("plant", at(props.plant("f0ede6", 0.9), 2.7, 0, 0.5)),
    ]
    return Room(p, 4.4, (3.2, 1.5, 4.3), (1.55, 0.85, 0.8), (0.35, 0.75, -1), pieces)


LAYOUTS = (sage, midnight, blush)
