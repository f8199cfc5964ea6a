"""The options that settle what depth files leave open, for every command that reads scenes."""

from argparse import ArgumentParser
from typing import Any

from pipeline.formats.depth import DepthOptions


def add_depth_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--depth-scale",
        type=float,
        metavar="UNITS",
        help="units per metre of 16-bit depth (default: 1000, if that gives a plausible room)",
    )
    parser.add_argument(
        "--near", choices=("bright", "dark"), help="what is near in 8-bit depth, which needs this"
    )


def depth_options(options: dict[str, Any]) -> DepthOptions:
    return DepthOptions(scale=options["depth_scale"], near=options["near"])
