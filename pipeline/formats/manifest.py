"""`scenes.csv`: each scene's group, scene type and camera."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from pipeline.formats.pictures import Source
from pipeline.formats.tables import Row, read_table, require_one_spelling
from pipeline.frame import Intrinsics

CAMERA_COLUMNS = ("fx", "fy", "cx", "cy")


@dataclass(frozen=True)
class Details:
    group: str = ""
    scene_type: str = ""
    intrinsics: Intrinsics | None = None


def read_manifest(source: Source, names: Collection[str]) -> dict[str, Details]:
    """The details of those `names` (in lower case) that have a row.

    The table may list more scenes, or fewer. Both at once is a misspelling, which would take a
    scene out of its group unnoticed.
    """
    numbered: dict[str, list[str]] = {}
    for name in filter(str.isdecimal, names):
        numbered.setdefault(name.lstrip("0"), []).append(name)
    rows: dict[str, Row] = {}
    strays = []
    for row in read_table(source, ("name",), ("group", "scene_type", *CAMERA_COLUMNS)):
        meant = _scene_meant(row, names, numbered)
        if meant is None:
            strays.append(row)
        elif (first := rows.setdefault(meant, row)) is not row:
            raise row.error(f"{row.text('name')!r} is already in row {first.number}")
    if strays and (unlisted := [name for name in names if name not in rows]):
        raise strays[0].error(
            f"no picture is called {strays[0].text('name')!r}, and {unlisted[0]!r} has no row"
        )
    require_one_spelling(rows.values(), ("group", "scene_type"))
    return {
        name: Details(row.label("group"), row.label("scene_type"), _camera(row))
        for name, row in rows.items()
    }


def _scene_meant(row: Row, names: Collection[str], numbered: dict[str, list[str]]) -> str | None:
    written = row.text("name").casefold()
    for name in (written, PurePosixPath(written).stem):
        if name in names:
            return name
    # A spreadsheet turns 0026 into 26.
    padded = numbered.get(written.lstrip("0"), [])
    if len(padded) > 1:
        raise row.error(f"{written!r} could be {' or '.join(padded)}: write the name in full")
    return padded[0] if padded else None


def _camera(row: Row) -> Intrinsics | None:
    if not any(row.cells[column] for column in CAMERA_COLUMNS):
        return None
    if not all(row.cells[column] for column in CAMERA_COLUMNS):
        raise row.error("give all of fx, fy, cx and cy, or none")
    values = [row.decimal(column) for column in CAMERA_COLUMNS]
    if not all(0 < value < math.inf for value in values):
        raise row.error("fx, fy, cx and cy must be above 0")
    return Intrinsics(*values)
