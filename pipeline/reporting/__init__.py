"""Report items: tables, charts and paragraphs as plain data, for pages, files and snapshots.

files.py writes an item in any of its formats, using spreadsheets.py, latex.py and charts.py.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Literal

from pipeline.stats.resampling import Estimate

Cell = str | int | float | Estimate | None


@dataclass(frozen=True, kw_only=True)
class ReportItem:
    """The base of tables, charts and paragraphs.

    `key` identifies the item in addresses and file names. `caveats` are labels such as "Simulated",
    which are shown wherever its title is.
    """

    kind: ClassVar[str]
    formats: ClassVar[tuple[str, ...]]

    key: str
    title: str
    about: str = ""
    caveats: Sequence[str] = ()
    notes: Sequence[str] = ()

    @property
    def caption(self) -> str:
        return self.with_caveats(self.title)

    def with_caveats(self, words: str) -> str:
        return f"{words} ({', '.join(self.caveats)})" if self.caveats else words


@dataclass(frozen=True)
class Column:
    """A table's column.

    `best` says whether the highest or the lowest value is set in bold. `basis` is the sample size
    under the heading, such as "n = 18".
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

    def show(self, number: float) -> str:
        """Formats a number with this column's digits."""
        if self.is_chance and number < 10**-self.digits:
            return f"< {10**-self.digits:.{self.digits}f}"
        return str(number) if isinstance(number, int) else f"{number:z.{self.digits}f}"


@dataclass(frozen=True)
class Row:
    """A table's row. `flagged` has the indices of the cells that get a dagger and a footnote."""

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


@dataclass(frozen=True, kw_only=True)
class Table(ReportItem):
    kind = "table"
    formats = ("csv", "xlsx", "tex")

    columns: Sequence[Column]
    rows: Sequence[Row]
    heading: str = "Method"

    def best_cells(self) -> set[tuple[int, int]]:
        """Returns the (row, column) of each column's best cells. Ties are judged after rounding."""
        cells = set()
        for place, column in enumerate(self.columns):
            rivals = {
                number: float(column.show(value))
                for number, row in enumerate(self.rows if column.best and column.marks_best else ())
                if row.competes and (value := number_in(row.cells[place])) is not None
            }
            if len(rivals) > 1:
                best = (max if column.best == "high" else min)(rivals.values())
                cells |= {(number, place) for number, value in rivals.items() if value == best}
        return cells


@dataclass(frozen=True, kw_only=True)
class Chart(ReportItem):
    """A chart. `spec` is Vega-Lite with its data inline, and a `height` in pixels."""

    kind = "chart"
    formats = ("svg", "pdf", "png")

    spec: dict[str, Any]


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
    return kind(**fields)
