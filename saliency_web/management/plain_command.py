"""What all of our commands have in common."""

from typing import Any, NoReturn

from django.core.management.base import BaseCommand, CommandParser

from pipeline.errors import InputError


class PlainCommand(BaseCommand):
    """Opens no database by itself. Wrong arguments fail in one line, like any other wrong input."""

    requires_system_checks = []

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        def refuse(message: str) -> NoReturn:
            raise InputError(f"{message} (see {subcommand} --help)")

        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.error = refuse  # type: ignore[method-assign]
        return parser
