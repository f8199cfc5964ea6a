"""The base class of our commands, and the argument types and options that several share."""

import os
from argparse import SUPPRESS, ArgumentTypeError, _ActionsContainer
from pathlib import Path
from typing import Any, NoReturn

from django.core.management.base import BaseCommand, CommandParser

from pipeline.errors import InputError
from saliency_web.management.overview import as_typed


class PlainCommand(BaseCommand):
    """A command that opens no database unasked, and reports wrong arguments in one line."""

    requires_system_checks = []

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        subcommand = as_typed(subcommand)

        def refuse(message: str) -> NoReturn:
            raise InputError(f"{message} (see {subcommand} --help)")

        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.prog = subcommand
        parser.error = refuse  # type: ignore[method-assign]
        return parser

    def add_base_argument(self, parser: CommandParser, *args: Any, **kwargs: Any) -> None:
        """Hides Django's own options, which would be most of the help. They still work."""
        super().add_base_argument(parser, *args, **kwargs | {"help": SUPPRESS})


def file_or_folder(text: str) -> Path:
    """Parses a path. One that ends in a slash must be a folder, since Path drops the slash."""
    if text.endswith(os.sep) and not Path(text).is_dir():
        raise ArgumentTypeError(f"there is no folder {text}")
    return Path(text)


def add_set_option(parser: _ActionsContainer) -> None:
    """Adds --set, with which users give a method's parameters."""
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter of the method; may be repeated",
    )


def chosen_parameters(options: dict[str, Any]) -> dict[str, str]:
    """Returns the --set options by name."""
    chosen = {}
    for setting in options["set"]:
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not {setting!r}")
        chosen[name.strip()] = value
    return chosen


def add_column_option(parser: _ActionsContainer, example: str) -> None:
    """Adds --column, with which users name the columns of a table."""
    parser.add_argument(
        "--column",
        type=_column,
        action="append",
        metavar="OURS=THEIRS",
        help=f"the table's own title for a column, such as {example}",
    )


def chosen_columns(options: dict[str, Any]) -> dict[str, str]:
    """Returns the --column options as {our name: the table's title}."""
    chosen: dict[str, str] = {}
    for ours, theirs in options["column"] or ():
        if chosen.setdefault(ours, theirs) != theirs:
            raise InputError(f"--column gives {ours} twice: as {chosen[ours]} and as {theirs}")
    return chosen


def _column(text: str) -> tuple[str, str]:
    ours, _, theirs = text.partition("=")
    if not theirs.strip():
        raise ArgumentTypeError(f"{text!r} is not like OURS=THEIRS")
    return ours.strip().casefold(), theirs
