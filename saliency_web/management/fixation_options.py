"""The options of `score` that say how to read a file of fixations."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from pipeline.attention.screen import ORIGINS, PLACEMENTS, Screen
from pipeline.errors import InputError
from saliency_web.management.plain_command import add_column_option, chosen_columns

NAMES = ("sigma", "pictures", "column", "scene", "screen", "placement", "box", "origin")


def add_fixation_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("with --fixations")
    group.add_argument(
        "--sigma",
        type=_sigma,
        metavar="PIXELS",
        help="of the density's blur (default: a thirtieth of each picture's longer side)",
    )
    group.add_argument(
        "--pictures",
        type=Path,
        metavar="DIR",
        help="the scenes themselves, if the maps are of another size",
    )
    add_column_option(group, "x=FixationX; participant=:file or scene=:file takes each file's name")
    group.add_argument("--scene", metavar="NAME", help="if all the fixations are on this scene")
    group.add_argument(
        "--screen", type=_size, metavar="WxH", help="if x and y are on a screen of this size"
    )
    group.add_argument(
        "--placement",
        choices=[name for name in PLACEMENTS if name not in ("picture", "box")],
        help="of the picture on the screen: as large as fits, pixel for pixel, or stretched",
    )
    group.add_argument(
        "--box",
        type=float,
        nargs=4,
        metavar=("LEFT", "TOP", "WIDTH", "HEIGHT"),
        help="where the picture lay on the screen, in place of --placement",
    )
    group.add_argument("--origin", choices=ORIGINS, help="of x and y (default: top-left)")


def fixation_options(options: dict[str, Any]) -> dict[str, Any]:
    """Converts the command's options to the keyword arguments of `pair_fixations`."""
    if options["box"] and options["placement"]:
        raise InputError("give --box or --placement, not both")
    if options["screen"] and not (options["box"] or options["placement"]):
        raise InputError("--screen needs --placement or --box, to say where the picture lay on it")
    placement = "box" if options["box"] else options["placement"] or "picture"
    size, box = options["screen"] or (None, None), options["box"] or ()
    return {
        "columns": chosen_columns(options),
        "scene": options["scene"],
        "screen": Screen(placement, options["origin"] or "top-left", *size, *box),
        "sigma": options["sigma"],
        "pictures": options["pictures"],
    }


def refuse_fixation_options(options: dict[str, Any]) -> None:
    """Raises InputError if any option is set that applies only with --fixations."""
    if used := [name for name in NAMES if options[name]]:
        raise InputError(f"--{used[0]} goes with --fixations, not with --truth")


def _sigma(text: str) -> float:
    try:
        if 0.5 <= float(text) <= 500:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number of pixels from 0.5 to 500")


def _size(text: str) -> tuple[float, float]:
    try:
        width, height = map(float, text.lower().split("x"))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not like 1920x1080") from None
    return width, height
