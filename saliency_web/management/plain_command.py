"""What all of our commands have in common."""

import os
from argparse import SUPPRESS, ArgumentTypeError
from pathlib import Path
from typing import Any, NoReturn

from django.core.management.base import BaseCommand, CommandParser

from pipeline.errors import InputError
from saliency_web.management.overview import as_typed


class PlainCommand(BaseCommand):
    """Opens no database by itself. Wrong arguments fail in one line, like any other wrong input."""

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
        """Django's own options work, but would be most of the help."""
        super().add_base_argument(parser, *args, **kwargs | {"help": SUPPRESS})


def file_or_folder(text: str) -> Path:
    """A Path forgets its last slash, and would name a file where a folder was meant."""
    if text.endswith(os.sep) and not Path(text).is_dir():
        raise ArgumentTypeError(f"there is no folder {text}")
    return Path(text)
