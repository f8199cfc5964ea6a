"""Report items: tables, charts and paragraphs as plain data, for pages, files and snapshots.

files.py writes an item in any of its formats, using spreadsheets.py, latex.py and charts.py.
datasets.py builds the table of methods by datasets and curves.py the curves, for the dashboard and
the `score` command alike. chart_specs.py has the charts' Vega-Lite.
"""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from typing import Any, ClassVar, Literal

from pipeline.stats.resampling import Estimate

Cell = str | int | float | Estimate | None
# What can be left out of a table for a paper. Its caveats cannot.
OPTIONAL_PARTS = {"intervals": "Intervals", "badges": "Badges", "notes": "Notes"}


@dataclass(frozen=True, kw_only=True)
class ReportItem:
    """The base of tables, charts and paragraphs.

    `key` identifies the item in addresses and file names. `caveats` are labels such as "Simulated",
    which are shown wherever its title is. `part_of` is the key of an item that shows the same
    thing: a page then offers this one only as files, beside that item.
    """

    kind: ClassVar[str]
    formats: ClassVar[tuple[str, ...]]

    key: str
    title: str
    about: str = ""
    caveats: Sequence[str] = ()
    notes: Sequence[str] = ()
    part_of: str = ""

    @property
    def caption(self) -> str:
        return self.with_caveats(self.title)

    def with_caveats(self, words: str) -> str:
        return f"{words} ({', '.join(self.caveats)})" if self.caveats else words


@dataclass(frozen=True)
class Column:
    """A table's column.

    `best` says whether the highest or the lowest value is set in bold. `basis` is the sample size
    under the heading, such as "n = 18". Neighbours with the same `group` stand under that heading.
    """

    label: str
    digits: int = 3
    best: Literal["high", "low", ""] = ""
    basis: str = ""
    help: str = ""
    key: str = ""
    # True for p-values, of which the smallest are shown as "< 0.0001".
    is_chance: bool = False
    # False where naming a best would mislead, as when some rows have no score yet.
    marks_best: bool = True
    group: str = ""

    @property
    def full_label(self) -> str:
        return f"{self.group} {self.label}" if self.group else self.label

    def show(self, number: float) -> str:
        """Formats a number with this column's digits."""
        if self.is_chance and number < 10**-self.digits:
            return f"< {10**-self.digits:.{self.digits}f}"
        return str(number) if isinstance(number, int) else f"{number:z.{self.digits}f}"


@dataclass(frozen=True)
class Row:
    """A table's row.

    `flagged` has the indices of the cells that get a dagger and a footnote, and `trained` of those
    that get a double dagger, because the method was trained on that dataset.
    """

    label: str
    cells: Sequence[Cell]
    colour: str = ""
    dash: str = ""
    link: str = ""
    badges: Sequence[str] = ()
    flagged: Sequence[int] = ()
    # False for a reference, such as human agreement, which is never marked as the best.
    competes: bool = True
    # What the table's notes say of this row, for spreadsheets, whose rows are read alone.
    notes: Sequence[str] = ()
    trained: Sequence[int] = ()

    def marks(self, place: int) -> str:
        """Returns the footnote marks of a cell."""
        return ("†" if place in self.flagged else "") + ("‡" if place in self.trained else "")


@dataclass(frozen=True)
class ColumnGroup:
    """The heading over some columns. `basis` is their sample size, if they all have the same."""

    label: str
    places: range
    basis: str


@dataclass(frozen=True, kw_only=True)
class Table(ReportItem):
    kind = "table"
    formats = ("csv", "xlsx", "tex")

    columns: Sequence[Column]
    rows: Sequence[Row]
    heading: str = "Method"
    marks_second: bool = False

    @property
    def groups(self) -> list[ColumnGroup]:
        """The headings over the columns, or none if no column is in a group."""
        groups, start = [], 0
        for label, members in groupby(self.columns, lambda column: column.group):
            bases = [column.basis for column in members]
            shared = bases[0] if len(set(bases)) == 1 else ""
            groups.append(ColumnGroup(label, range(start, start + len(bases)), shared))
            start += len(bases)
        return groups if any(group.label for group in groups) else []

    @property
    def bases(self) -> list[str]:
        """What stands under each column's heading: its basis, unless its group's heading has it."""
        stated = {place for group in self.groups if group.basis for place in group.places}
        return ["" if n in stated else column.basis for n, column in enumerate(self.columns)]

    def places(self) -> dict[tuple[int, int], int]:
        """Returns 1 for the best cells and 2 for the second best, by (row, column).

        Ties are judged after rounding, so cells that read the same are marked the same.
        """
        found: dict[tuple[int, int], int] = {}
        for place, column in enumerate(self.columns):
            rivals = {
                number: float(column.show(value))
                for number, row in enumerate(self.rows if column.best and column.marks_best else ())
                if row.competes and (value := number_in(row.cells[place])) is not None
            }
            if len(rivals) > 1:
                ordered = sorted(set(rivals.values()), reverse=column.best == "high")
                marked = ordered[: 2 if self.marks_second else 1]
                found |= {(n, place): marked.index(v) + 1 for n, v in rivals.items() if v in marked}
        return found

    def without(self, parts: Collection[str]) -> "Table":
        """Returns the table without these OPTIONAL_PARTS. Daggers go with the badges."""
        rows, columns, notes = self.rows, self.columns, self.notes
        if "intervals" in parts:
            rows = [replace(row, cells=list(map(_value_alone, row.cells))) for row in rows]
        if "badges" in parts:
            rows = [replace(row, badges=(), flagged=()) for row in rows]
            notes = [note for note in notes if not note.startswith("†")]
        if "notes" in parts:
            rows = [replace(row, notes=()) for row in rows]
            columns = [replace(column, basis="") for column in columns]
            notes = [note for note in notes if note.startswith(("†", "‡"))]
        return replace(self, rows=rows, columns=columns, notes=notes)


@dataclass(frozen=True, kw_only=True)
class Chart(ReportItem):
    """A chart. `spec` is Vega-Lite with its data inline, and a `height` in pixels."""

    kind = "chart"
    formats: ClassVar[tuple[str, ...]] = ("svg", "pdf", "png")

    spec: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Curves(Chart):
    """A chart whose data comes as CSV too. `points` has each run's unrounded columns, by name."""

    formats = (*Chart.formats, "csv")

    points: dict[str, dict[str, list[float]]]


@dataclass(frozen=True, kw_only=True)
class Paragraph(ReportItem):
    kind = "paragraph"
    formats = ("txt", "tex")

    text: str


def number_in(cell: Cell) -> float | None:
    """Returns a cell's number, or None if the cell is text or empty."""
    if isinstance(cell, Estimate):
        return cell.value
    return None if isinstance(cell, str) else cell


def dagger_note(rows: Sequence[Row]) -> list[str]:
    """Returns the footnotes that explain the daggers, if any row has one."""
    notes = []
    if any(row.flagged for row in rows):
        notes.append("† A binary map has a single threshold, which lowers this score.")
    if any(row.trained for row in rows):
        notes.append("‡ The method was trained on this dataset, so it may have seen these scenes.")
    return notes


def _value_alone(cell: Cell) -> Cell:
    return cell.value if isinstance(cell, Estimate) else cell


def to_json(item: ReportItem) -> dict[str, Any]:
    return {"kind": item.kind, **asdict(item)}


def from_json(stored: dict[str, Any]) -> ReportItem:
    """Rebuilds an item from `to_json`. Old snapshots store this, so a new field needs a default."""
    fields = dict(stored)
    kind = {kind.kind: kind for kind in ReportItem.__subclasses__()}[fields.pop("kind")]
    if kind is Table:
        fields["columns"] = [Column(**column) for column in fields["columns"]]
        fields["rows"] = [
            Row(**row | {"cells": [Estimate(**c) if type(c) is dict else c for c in row["cells"]]})
            for row in fields["rows"]
        ]
    return (Curves if "points" in fields else kind)(**fields)
