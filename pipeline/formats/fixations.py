"""An eye tracker's table of fixations, as its rows give them."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pipeline.errors import InputError
from pipeline.formats.folders import some_of
from pipeline.formats.pictures import Source
from pipeline.formats.tables import (
    COMMA_MAY_GROUP_THOUSANDS,
    Row,
    Table,
    find_table,
    require_one_spelling,
)

# Each column, and the other names by which it is known without being told.
COLUMNS = {
    "participant": ("subject", "viewer", "observer", "recording_session_label"),
    "scene": ("image", "stimulus", "picture"),
    "x": ("current_fix_x",),
    "y": ("current_fix_y",),
    "onset": ("onset_ms", "current_fix_start"),
    "duration": ("duration_ms", "current_fix_duration"),
}
# In place of a column, where each participant has a file of their own.
FILE_NAME = ":file"
# What trackers write where they lost the eye.
NO_VALUE = ("", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none")


@dataclass
class FixationRows:
    """`values` has x, y, onset and duration, in the file's units, and NaN for an absent column.

    `lost` counts the rows without a place. `sources` is what a `source` column says they are.
    """

    participants: list[str] = field(default_factory=list)
    scenes: list[str] = field(default_factory=list)
    values: list[list[float]] = field(default_factory=list)
    lost: int = 0
    sources: set[str] = field(default_factory=set)


def open_table(source: Source, chosen: Mapping[str, str]) -> Table:
    known = [name for column, others in COLUMNS.items() for name in (column, *others)]
    table = find_table(source, [_plain(name) for name in chosen.values()] or ["x", "y"], known)
    for number, cells in [(table.header_number, table.header), *table.records]:
        if "\0" in "".join(cells):
            raise InputError(f'row {number} holds a NUL character: save the file as "CSV UTF-8"')
    return table


def choose_columns(table: Table, chosen: Mapping[str, str]) -> dict[str, str]:
    """For each of COLUMNS that it has, the table's own column."""
    if unknown := chosen.keys() - COLUMNS.keys():
        raise InputError(f"{min(unknown)} is not one of {', '.join(COLUMNS)}")
    found = {column: _plain(name) for column, name in chosen.items()}
    for column, others in COLUMNS.items():
        free = set(table.columns) - set(found.values())
        candidates = [column] if column in free else [name for name in others if name in free]
        if column not in found and len(candidates) == 1:
            found[column] = candidates[0]
    return found


def read_fixations(
    files: Sequence[Path], chosen: Mapping[str, str], required: Sequence[str] = tuple(COLUMNS)
) -> FixationRows:
    """`chosen` names the file's own column for any of COLUMNS."""
    found = FixationRows()
    for file in files:
        try:
            _add_rows(found, open_table(file, chosen), chosen, required, file.stem)
        except InputError as error:
            raise InputError(f"{file.name}: {error}") from None
    if not found.values:
        raise InputError(f"{some_of([file.name for file in files])}: there are no fixations")
    return found


def _add_rows(
    found: FixationRows, table: Table, chosen: Mapping[str, str], required: Sequence[str], stem: str
) -> None:
    columns = choose_columns(table, chosen)
    if missing := [column for column in required if column not in columns]:
        raise InputError(
            f"no column is called {' or '.join(missing)}: "
            f"say which of {some_of([name for name in table.header if name], 12)} to use"
        )
    if len(set(columns.values())) < len(columns):
        raise InputError("one column is chosen for two things")
    is_own_file = columns.get("participant") == FILE_NAME
    if is_own_file:
        del columns["participant"]
    rows = _with_decimal_mark(table.rows(list(columns.values()), ["source"]), columns)
    placed = [r for r in rows if not any(r.cells[columns[c]].casefold() in NO_VALUE for c in "xy")]
    found.lost += len(rows) - len(placed)
    viewer = columns.get("participant")
    if viewer:
        require_one_spelling(placed, [viewer])
    for row in placed:
        found.participants.append(row.label(viewer, required=True) if viewer else stem)
        found.scenes.append(row.label(columns["scene"]))
        found.values.append(_numbers(row, columns))
        found.sources |= {row.cells["source"].casefold()} & {"gaze", "pointer"}


def _numbers(row: Row, columns: Mapping[str, str]) -> list[float]:
    names = ("x", "y", "onset", "duration")
    values = [row.decimal(columns[name]) if name in columns else math.nan for name in names]
    if any(map(math.isinf, values)):
        raise row.error("a number is too large")
    if values[3] < 0:
        raise row.error(f"{columns['duration']} is below 0")
    return values


def _with_decimal_mark(rows: list[Row], columns: Mapping[str, str]) -> list[Row]:
    """One plain decimal comma in a column of places settles how to read 512,250 there."""
    places = (row.cells[columns[axis]] for row in rows for axis in "xy")
    if any("," in cell and not COMMA_MAY_GROUP_THOUSANDS.fullmatch(cell) for cell in places):
        return [replace(row, delimiter=";") for row in rows]
    return rows


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().casefold())
