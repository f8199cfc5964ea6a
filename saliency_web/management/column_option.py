"""`--column`, for every command that reads a table."""

from argparse import ArgumentTypeError, _ActionsContainer
from typing import Any

from pipeline.errors import InputError


def add_column_option(parser: _ActionsContainer, example: str) -> None:
    parser.add_argument(
        "--column",
        type=_column,
        action="append",
        metavar="OURS=THEIRS",
        help=f"the table's own title for a column, such as {example}",
    )


def chosen_columns(options: dict[str, Any]) -> dict[str, str]:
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
