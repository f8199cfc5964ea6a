"""The demo's living rooms."""

from tools.demo_rooms import furniture, props
from tools.demo_rooms.materials import boards, bricks, plain
from tools.demo_rooms.room import Palette, Room
from tools.demo_rooms.shapes import at


def teal() -> Room:
    p = Palette("ece6da", plain("e9dfcd"), boards("bf9464"), "9c6a40", "2f7780", "e2a72e", "c8603f")
    pieces = [
        ("sofa", at(furniture.sofa(p, 3, p.cloth), 2.25, 0, 0.52)),
        ("armchair", at(furniture.sofa(p, 1, "d39a35"), 0.85, 0, 1.85, 70)),
        ("coffee table", at(furniture.table(p, 1.1, 0.58, 0.4), 2.3, 0, 1.75)),
        ("books", at(props.book_pile(p), 2.05, 0.4, 1.78)),
        ("flowers", at(props.flowers(p.second), 2.6, 0.4, 1.75)),
        ("rug", at(props.rug("e0d5bf", "8c7b68", 2.8, 2.0), 2.2, 0, 1.75)),
        ("picture", at(props.picture(p, 1.35, 0.8), 2.25, 1.2)),
        ("lamp", at(props.floor_lamp(), 3.65, 0, 0.35)),
        ("plant", at(props.plant("f0ede6", 1.55), 0.6, 0, 0.55)),
        ("window", at(props.window(1.6, 1.4, "e5dccb"), 0, 0.8, 1.8, 90)),
    ]
    return Room(p, 4.8, (3.4, 1.4, 4.4), (1.95, 0.85, 0.8), (-1, 0.55, 0.15), pieces)


def loft() -> Room:
    p = Palette(
        "e6e1d8", bricks("a9634a"), boards("9a7a5c"), "6e4c33", "8c949c", "d9882f", "4f7a6a"
    )
    pieces = [
        ("sofa", at(furniture.sofa(p, 3, p.cloth), 4.05, 0, 1.9, -90)),
        ("cabinet", at(furniture.cabinet(p, (1.6, 0.52), (3, 1), "d9d2c3"), 2.3, 0, 0.26)),
        ("television", at(props.screen(p, 1.15), 2.3, 0.52, 0.25)),
        ("coffee table", at(furniture.round_table(p, 0.45, 0.42), 2.75, 0, 1.9)),
        ("fruit bowl", at(props.fruit_bowl(), 2.8, 0.42, 1.85)),
        ("mug", at(props.mug(p.second), 2.55, 0.42, 2.05)),
        ("rug", at(props.rug("3f5668", "d8cdb6", 2.3, 2.3, 0.33), 2.8, 0, 2.0)),
        ("lamp", at(props.floor_lamp(), 4.15, 0, 0.45)),
        ("plant", at(props.plant("34363a", 1.2), 3.5, 0, 0.45)),
        ("window", at(props.window(1.6, 1.25, "d9d2c3"), 4.65, 1.0, 1.9, -90)),
        ("pouf", at(furniture.pouf(p.accent), 1.7, 0, 1.5)),
    ]
    return Room(p, 4.65, (1.2, 1.45, 4.3), (3.1, 0.8, 1.0), (1, 0.8, 0.2), pieces)


def garden() -> Room:
    p = Palette("c5d0c0", plain("d5ddd0"), boards("d4b78e"), "bd8f5c", "b9573c", "e8c26a", "3f6a70")
    pieces = [
        ("sofa", at(furniture.sofa(p, 2, p.cloth), 0.55, 0, 1.75, 90)),
        ("armchair", at(furniture.sofa(p, 1, p.second), 2.75, 0, 0.95, -25)),
        ("window", at(props.window(1.65, 1.5, "f0ebe0"), 2.3, 0.75)),
        ("bookcase", at(furniture.bookcase(p, 0.85, 5), 0.6, 0, 0.18)),
        ("coffee table", at(furniture.table(p, 0.55, 0.95, 0.4), 1.65, 0, 1.9)),
        ("plant", at(props.plant("f0ede6", 0.34), 1.65, 0.4, 1.7)),
        ("books", at(props.book_pile(p), 1.66, 0.4, 2.12, 60)),
        ("rug", at(props.rug("e6dcc6", "bd7a5a", 2.4, 2.0, 0.5), 1.9, 0, 1.9)),
        ("picture", at(props.picture(p, 0.55, 0.75), 0, 1.2, 1.4, 90)),
        ("picture", at(props.picture(p, 0.55, 0.76), 0, 1.2, 2.1, 90)),
        ("plant", at(props.plant("c9784f", 1.0), 1.6, 0, 0.5)),
    ]
    return Room(p, 4.6, (3.3, 1.45, 4.35), (1.35, 0.85, 0.9), (0.15, 0.7, -1), pieces)


LAYOUTS = (teal, loft, garden)
