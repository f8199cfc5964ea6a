"""Reads fixations from an eye tracker's tables, and from a data set's binary fixation maps."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from pipeline.errors import InputError
from pipeline.formats.folders import is_clutter, some_of
from pipeline.formats.pictures import read_grey
from pipeline.formats.tables import (
    COMMA_MAY_GROUP_THOUSANDS,
    NO_VALUE,
    NUMBER,
    Labels,
    Row,
    Table,
    cell,
    find_table,
    with_endings,
)
from pipeline.formats.workbooks import Record

PLACES = (
    "current fix {}", "fixation {}", "fix {}", "fixation point {}", "mapped fixation point {}",
    "fixation position {}", "fpog {}", "location {}", "position {}", "pos {}", "{} position",
    "{} pos",
)  # fmt: skip
# Each column, and its other usual titles.
COLUMNS = {
    "participant": [
        *with_endings("participant", "subject", "subj", "viewer", "observer"),
        *("recording session label", *with_endings("user", "recording")),
    ],
    "scene": [
        *with_endings("scene", "image", "img", "stimulus", "picture", "presented media", "media"),
        *("presented stimulus name", "image file", "file name"),
    ],
    "x": [title.format("x") for title in PLACES],
    "y": [title.format("y") for title in PLACES],
    "onset": [
        *("current fix start", "fixation start", "fix start", "fixation onset", "fpogs", "start"),
        *("start time", "start timestamp", "event start trial time", "recording timestamp"),
        "timestamp",
    ],
    "duration": [
        *("current fix duration", "fixation duration", "fix duration", "fix dur", "fpogd", "dur"),
        *("gaze event duration", "eye movement event duration", "event duration"),
    ],
}
# `event` tells fixations from saccades and blinks, and `source` gaze from a pointer.
OTHER_COLUMNS = {
    "event": ["event type", "eye movement type", "gaze event type", "category"],
    "source": [],
}
NUMBERS = ("x", "y", "onset", "duration")
# In place of a column, where each participant or scene has a file of its own.
FILE_NAME = ":file"
TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls")
FIXATION = re.compile(r"(fix|fixations?|visual intake)[ _]?(?P<eye>l|r|left|right|)", re.I)
# A lone "fixation" may be the cross between trials.
EYE_EVENT = re.compile(r"sacc|blink|unclassified|eyes ?not ?found|fix(ation)?[ _]?[lr]", re.I)
NORMALISED = re.compile(r"[\[(](normali[sz]ed|mcs ?norm)[\])]$", re.I)
NOT_PIXELS = re.compile(r"[\[(](.* )?(mm|cm|deg(rees?)?|dva|°|%)[\])]$", re.I)
# Of a binary map's marked pixels, so many may lie inside a patch of others.
LARGEST_SOLID_SHARE = 0.05


@dataclass
class FixationRows:
    """The fixations that were read, as parallel lists with an entry for each.

    `values` has x, y, onset and duration, in the file's units, and NaN for an absent column. `lost`
    counts the rows without x or y, and `other_events` the saccades, blinks and the like. `sources`
    has the values of any `source` column. `notes` say what was assumed.
    """

    participants: list[str] = field(default_factory=list)
    scenes: list[str] = field(default_factory=list)
    values: list[list[float]] = field(default_factory=list)
    lost: int = 0
    other_events: int = 0
    has_viewers: bool = True
    are_normalised: bool = False
    sources: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def files_in(folder: Path) -> list[Path]:
    """Returns the files at any depth under the folder, without hidden and system files."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(map(is_clutter, path.relative_to(folder).parts))
    ]


def open_table(file: Path, chosen: Mapping[str, str]) -> Table:
    """Opens a table of fixations. `chosen` gives the file's own title for any of COLUMNS."""
    titles = {column: title for column, title in chosen.items() if title != FILE_NAME}
    if wrong := chosen.keys() - titles.keys() - {"participant", "scene"}:
        raise InputError(f"a file's name can stand for participant or scene, not {min(wrong)}")
    table = find_table(file, COLUMNS | OTHER_COLUMNS, titles)
    places = {c: found for c, found in table.places.items() if chosen.get(c) != FILE_NAME}
    return replace(table, places=places)


def read_fixations(
    files: Sequence[Path],
    chosen: Mapping[str, str],
    required: Sequence[str] = tuple(COLUMNS),
    *,
    scene: str | None = None,
    scenes: Collection[str] = (),
) -> FixationRows:
    """Reads the files' fixations. `chosen` gives the files' own title for any of COLUMNS.

    All rows are on `scene` if it is given. If a file names no scene and there is only one of
    `scenes`, its rows are on that one.
    """
    found = FixationRows()
    for file in files:
        labels = {column: file.stem for column, title in chosen.items() if title == FILE_NAME}
        if scene:
            labels["scene"] = scene
        try:
            table, rows = _placed_rows(found, open_table(file, chosen), required)
            if rows and "scene" not in labels and "scene" not in table.places:
                labels["scene"] = _only_scene(table, scenes)
                found.notes.append(f"No column names a scene: all were put on {labels['scene']}")
            if rows:
                table.require([column for column in required if column not in labels])
                _add_rows(found, table, rows, labels, file.stem)
        except InputError as error:
            raise InputError(f"{file.name}: {error}") from None
    if not found.values:
        raise InputError(f"{some_of([file.name for file in files])}: there are no fixations")
    found.notes = list(dict.fromkeys(found.notes))
    return found


def read_fixation_map(file: Path) -> tuple[np.ndarray | None, tuple[int, int]]:
    """Returns the centres of the marked pixels (Nx2, x and y), and the map's height and width.

    The points are None if the map holds patches, as a blurred density or a mask does.
    """
    grey = read_grey(file)
    # JPEG leaves faint rings round each point. A dark map holds 1, or counts.
    marked = (grey > (127 if grey.max() > 127 else 0)).astype(np.uint8)
    solid = cv2.erode(marked, np.ones((3, 3), np.uint8))
    is_binary = solid.sum() <= LARGEST_SOLID_SHARE * marked.sum()
    return np.argwhere(marked)[:, ::-1] + 0.5 if is_binary else None, (len(grey), grey.shape[1])


def _placed_rows(
    found: FixationRows, table: Table, required: Sequence[str]
) -> tuple[Table, list[Row]]:
    """Returns the table without its empty or unusable columns, and the rows that have x and y."""
    for axis in sorted({"x", "y"} & table.places.keys() - table.chosen.keys()):
        if NOT_PIXELS.search(title := table.title(axis)):
            raise InputError(
                f"{title!r} is not in pixels: choose other columns for x and y (--column), or "
                "choose these and give the screen's size in their unit"
            )
    optional = [c for c in (*COLUMNS, "source") if c in table.places and c not in ("x", "y")]
    rows = []
    for row in table.rows(["x", "y"], optional, _fixation_records(found, table)):
        if any(row.cells[axis].casefold() in NO_VALUE for axis in "xy"):
            found.lost += 1
        else:
            rows.append(row)
    places = dict(table.places)
    for column in {*optional} - {*table.chosen} if rows else ():
        is_empty = all(row.cells[column].casefold() in NO_VALUE for row in rows)
        is_time = column in NUMBERS and column not in required
        if is_empty or (is_time and not NUMBER.fullmatch(rows[0].cells[column])):
            del places[column]
    return replace(table, places=places), _with_decimal_mark(rows)


def _fixation_records(found: FixationRows, table: Table) -> Iterator[Record]:
    """Yields the records. If a column names the events, only one eye's fixations are kept."""
    place = table.places["event"][0] if "event" in table.places else None
    if place is None or not any(EYE_EVENT.match(cell(c, place)) for _, c in table.records):
        yield from table.records
        return
    eyes: dict[tuple[str, ...], str] = {}
    for number, cells in table.records:
        viewer = tuple(cell(cells, at) for at in table.places.get("participant", ()))
        event = FIXATION.fullmatch(cell(cells, place))
        if event and eyes.setdefault(viewer, event["eye"]) == event["eye"]:
            yield number, cells
        else:
            found.other_events += 1


def _only_scene(table: Table, scenes: Collection[str]) -> str:
    """Returns the project's only scene, for a table that has no column of scenes.

    Raises if a cell mentions that scene, since the column then exists under an unusual title.
    """
    if len(scenes) == 1:
        (name,) = scenes
        mention = re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", re.I)
        texts = (text for _, cells in table.records for text in cells)
        if not any(mention.search(t) and not re.fullmatch(r"-?\d+[.,]\d+", t) for t in texts):
            return name
    raise InputError(
        f"no column is called scene: say which of {table.some_titles} to use "
        "(--column scene=TITLE), or name the one scene that the whole file is on (--scene NAME)"
    )


def _add_rows(
    found: FixationRows, table: Table, rows: list[Row], labels: Mapping[str, str], stem: str
) -> None:
    """Adds the rows to `found`. `labels` has any participant or scene that is the whole file's."""
    viewers, has_viewers = Labels("participant"), "participant" in table.places
    named = {row.label("scene") for row in rows} - {""} if "scene" in table.places else set()
    if "scene" in labels and len(named) > 1:
        raise InputError(
            f"it is not all on one scene: {table.title('scene')} has {some_of(sorted(named), 3)}"
        )
    for row in rows:
        scene = row.label("scene") if named else labels.get("scene", "")
        found.participants.append(viewers.label(row) if has_viewers else stem)
        found.scenes.append(labels.get("scene", scene) if scene else "")
        found.values.append(_numbers(row, table))
        found.sources |= {row.cells.get("source", "").casefold()} & {"gaze", "pointer"}
    found.has_viewers &= has_viewers or "participant" in labels
    found.are_normalised |= bool(NORMALISED.search(table.title("x")))
    found.notes += table.renamed(column for column in COLUMNS if column not in labels)


def _numbers(row: Row, table: Table) -> list[float]:
    values = [row.decimal(name) if name in table.places else math.nan for name in NUMBERS]
    if any(map(math.isinf, values)):
        raise row.error("a number is too large")
    if values[3] < 0:
        raise row.error("duration is below 0")
    return values


def _with_decimal_mark(rows: list[Row]) -> list[Row]:
    """Reads commas such as that in 512,250 as decimal marks, if another number clearly has one."""
    numbers = (row.cells.get(column, "") for row in rows for column in NUMBERS)
    if not any(
        "," in text and NUMBER.fullmatch(text) and not COMMA_MAY_GROUP_THOUSANDS.fullmatch(text)
        for text in numbers
    ):
        return rows
    for row, column in product(rows, NUMBERS):
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text := row.cells.get(column, "")):
            raise row.error(f"{column} {text!r} can be read two ways among decimal commas")
    return [replace(row, delimiter=";") for row in rows]
