"""The demo's offices."""

from tools.demo_rooms import furniture, props
from tools.demo_rooms.furniture import TABLE_TOP
from tools.demo_rooms.materials import boards, bricks, plain, tiles
from tools.demo_rooms.room import Palette, Room
from tools.demo_rooms.shapes import at


def study() -> Room:
    p = Palette("e9e3d6", plain("4c6f63"), boards("b58a5e"), "a8733f", "c9793a", "e0b04a", "a9483a")
    pieces = [
        ("desk", at(furniture.table(p, 1.6, 0.72), 1.4, 0, 0.42)),
        ("computer", at(props.computer(p), 1.35, TABLE_TOP, 0.28)),
        ("lamp", at(props.table_lamp("f0ede6"), 0.8, TABLE_TOP, 0.26)),
        ("books", at(props.book_pile(p), 1.98, TABLE_TOP, 0.42)),
        ("office chair", at(furniture.swivel_chair(p.cloth), 1.15, 0, 1.25, 125)),
        ("bookcase", at(furniture.bookcase(p, 1.0, 5), 2.9, 0, 0.18)),
        ("picture", at(props.picture(p, 0.75, 0.5), 1.2, 1.45)),
        ("clock", at(props.clock(), 1.95, 1.72)),
        ("window", at(props.window(1.2, 1.3, "e9e0cd"), 0, 0.9, 1.35, 90)),
        ("rug", at(props.rug("9c4f3f", "e3d3b4", 2.2, 1.4, 0.28), 1.6, 0, 1.55)),
    ]
    return Room(p, 4.2, (2.75, 1.45, 3.5), (1.6, 0.95, 0.4), (-1, 0.75, 0.2), pieces)


def studio() -> Room:
    p = Palette("e8e8e4", bricks("e2ddd3"), tiles("9fa4a6"), "d3b183", "356c9c", "ef8a3c", "58a08c")
    pieces = [
        ("window", at(props.window(1.6, 1.35, "a9bccb"), 4.5, 0.85, 1.7, -90)),
        ("plant", at(props.plant(p.accent, 1.4), 4.0, 0, 0.55)),
        ("picture", at(props.picture(p, 0.5, 0.66), 1.2, 1.4)),
        ("picture", at(props.picture(p, 0.95, 0.66), 2.1, 1.4)),
        ("clock", at(props.clock(), 3.1, 1.75)),
    ]
    for x, colour, turn in ((1.4, p.cloth, 200), (2.85, p.accent, 235)):
        pieces += [
            ("desk", at(furniture.table(p, 1.38, 0.72), x, 0, 0.44)),
            ("computer", at(props.computer(p), x - 0.05, TABLE_TOP, 0.3)),
            ("mug", at(props.mug(colour), x + 0.48, TABLE_TOP, 0.5)),
            ("office chair", at(furniture.swivel_chair(colour), x + 0.1, 0, 1.25, turn)),
        ]
    return Room(p, 4.5, (1.1, 1.55, 3.75), (2.55, 0.9, 0.5), (1, 0.6, 0.1), pieces)


def library() -> Room:
    p = Palette("dcc9a4", plain("e5d6b8"), boards("8d6544"), "74492e", "3d6652", "c4533a", "d9ab52")
    pieces = [
        ("desk", at(furniture.table(p, 1.7, 0.8), 2.0, 0, 1.75)),
        ("computer", at(props.computer(p), 1.55, TABLE_TOP, 1.6, 20)),
        ("books", at(props.book_pile(p), 2.25, TABLE_TOP, 1.8)),
        ("plant", at(props.plant("f0ede6", 0.36), 2.65, TABLE_TOP, 1.55)),
        ("office chair", at(furniture.swivel_chair(p.cloth), 1.35, 0, 2.5, 130)),
        ("bookcase", at(furniture.bookcase(p, 0.95, 6), 0.6, 0, 0.18)),
        ("bookcase", at(furniture.bookcase(p, 0.9, 6), 1.56, 0, 0.18)),
        ("window", at(props.window(1.1, 1.35, "a9553f"), 3.0, 0.9)),
        ("cabinet", at(furniture.cabinet(p, (1.0, 0.8), (2, 2), p.cloth), 0.25, 0, 1.5, 90)),
        ("lamp", at(props.table_lamp(p.second), 0.25, 0.8, 1.4)),
        ("rug", at(props.rug("cdbf9f", "56705f", 2.6, 2.1), 1.95, 0, 2.05)),
    ]
    return Room(p, 4.4, (3.2, 1.6, 4.55), (1.7, 0.9, 1.1), (0.45, 0.62, -1), pieces)


LAYOUTS = (study, studio, library)
