"""The options that say where scenes are and how to read them, for `import` and `predict`."""

import tempfile
import zipfile
from argparse import ArgumentParser, ArgumentTypeError, _ArgumentGroup
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

from pipeline.errors import InputError
from pipeline.formats.archive import bare_name, is_archive, unpack_named
from pipeline.formats.datasets import checked_name
from pipeline.formats.depth import DepthOptions, Near
from pipeline.formats.options import (
    ColourMapped,
    DepthKind,
    ImportOptions,
    OtherSize,
    UnknownCamera,
    extensions_in,
)
from pipeline.formats.pictures import MaskValues
from pipeline.formats.problems import file_errors
from saliency_web.management.plain_command import add_column_option, chosen_columns


def add_scene_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        type=Path,
        help="a folder, a ZIP or TAR file, NYU's MAT file, a cloud, a table of paths",
    )
    parser.add_argument("--manifest", type=Path, help="a table to use in place of scenes.csv")
    add_column_option(parser, "group=Room")
    parser.add_argument(
        "--dataset",
        type=_dataset,
        metavar="NAME",
        help='puts all scenes in this dataset, or with "" in none (default: by their folders)',
    )
    group = parser.add_argument_group("what the files may leave open")
    group.add_argument(
        "--depth-scale",
        type=_scale,
        action="append",
        metavar="[SET=]UNITS",
        help="units per metre (default: millimetres or metres, if that gives ordinary rooms)",
    )
    group.add_argument(
        "--near",
        type=_near,
        action="append",
        metavar="[SET=]bright|dark",
        help="what is near in relative depth, which needs this: bright for disparity",
    )
    choices = {
        "--colour-mapped": (ColourMapped, "what becomes of depth in false colours"),
        "--other-size": (OtherSize, "what becomes of depth of another size than its picture"),
        "--depth-kind": (DepthKind, "where a data set brings both"),
        "--unknown-camera": (UnknownCamera, "for Hypersim's depth without its table of cameras"),
    }
    for flag, (kind, meaning) in choices.items():
        group.add_argument(flag, choices=get_args(kind), help=meaning)
    group.add_argument(
        "--prefer", default="", metavar="EXTENSIONS", help="which of two files with one name to use"
    )
    group.add_argument("--skip-bad", action="store_true", help="leave out files with problems")
    add_mask_option(group)


def add_mask_option(parser: ArgumentParser | _ArgumentGroup) -> None:
    parser.add_argument(
        "--masks",
        choices=get_args(MaskValues),
        help="what the values of masks are, where they do not tell: class indices or grey levels",
    )


def import_options(options: dict[str, Any]) -> ImportOptions:
    """Converts the command's options to ImportOptions."""
    scales, nears = (dict(options[name] or []) for name in ("depth_scale", "near"))
    names = sorted({*scales, *nears} - {""})
    return ImportOptions(
        scale=scales.get(""),
        near=nears.get(""),
        sets={name: DepthOptions(scales.get(name), nears.get(name)) for name in names},
        prefer=extensions_in(options["prefer"]),
        masks=options["masks"],
        dataset=options["dataset"],
        columns=chosen_columns(options),
        **{
            name: options[name]
            for name in ("colour_mapped", "other_size", "depth_kind", "unknown_camera", "skip_bad")
        },
    )


def name_of_source(source: Path) -> str:
    """Returns the name of a folder, or of a file without its extension."""
    return bare_name(source.name) if source.is_file() else source.resolve().name


@contextmanager
def unpacked(source: Path) -> Iterator[Path]:
    """Yields `source`, or a temporary folder with its contents if it is a ZIP or TAR file."""
    if not source.is_file() or not (is_archive(source.name) or _is_unnamed_zip(source)):
        yield source
        return
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / bare_name(source.name)  # a scene can be named after its folder
        folder.mkdir()
        with file_errors(source):
            unpack_named(source.name, source, folder)
        yield folder


def _is_unnamed_zip(file: Path) -> bool:
    return file.suffix.casefold() != ".xlsx" and zipfile.is_zipfile(file)


def _dataset(text: str) -> str:
    try:
        return checked_name(text)
    except InputError as error:
        raise ArgumentTypeError(str(error)) from None


def _scale(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        return name, float(value)
    except ValueError:
        raise ArgumentTypeError(f"{value!r} is not a number") from None


def _near(text: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if value not in get_args(Near):
        raise ArgumentTypeError(f"choose bright or dark, not {value!r}")
    return name, value
