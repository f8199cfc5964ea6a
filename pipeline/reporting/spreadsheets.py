"""Tables as CSV and XLSX, unrounded. What users typed never becomes a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from pipeline.formats.packing import xml_text
from pipeline.reporting import Cell, Table
from pipeline.stats.resampling import Estimate

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
PARTS = {"value": "", "low": " 95% low", "high": " 95% high", "n": " n"}


def as_text(value: object) -> object:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(value, str) and (
        value.startswith(FORMULA_STARTS) or value.lstrip().startswith(FORMULA_STARTS)
    )
    return f"'{value}" if is_formula else value


def csv_of(rows: Iterable[Sequence[object]]) -> bytes:
    """Returns the rows as CSV, with the byte order mark that Excel needs to read UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def table_csv(table: Table) -> bytes:
    """Returns the table as CSV. That has no place for a title, so each row carries the caveats."""
    return csv_of(_lines(table, _layout(table), table.caveats))


def table_xlsx(table: Table) -> bytes:
    """Returns a workbook with the table on one sheet, and its title and notes on another."""
    from openpyxl import Workbook  # slow to import, and seldom needed
    from openpyxl.cell.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book, layout, best = Workbook(write_only=True), _layout(table), table.best_cells()
    sheet, about = book.create_sheet("Scores"), book.create_sheet("About")
    bold = Font(bold=True)

    def cell(value: object, is_bold: bool = False, digits: int | None = None) -> object:
        made = WriteOnlyCell(sheet)
        if isinstance(value, str):
            made.value = xml_text(value)
            made.data_type = "s"
        elif isinstance(value, int | float):
            made.value = value
            if isinstance(value, float) and digits:
                made.number_format = f"0.{'0' * digits}"
        if is_bold:
            made.font = bold
        return made

    sheet.freeze_panes = "B2"
    header, *lines = _lines(table, layout, table.caveats)
    for number, label in enumerate(header, 1):
        width = max(len(str(label)) + 3, 32 if number == 1 else 10)
        sheet.column_dimensions[get_column_letter(number)].width = width
    sheet.append([cell(label, True) for label in header])
    for number, (label, *values) in enumerate(lines):
        shown = [
            cell(value, part == "value" and (number, place) in best, table.columns[place].digits)
            for value, (place, part) in zip(values, layout, strict=False)
        ]
        sheet.append([cell(label), *shown, *map(cell, values[len(layout) :])])
    for line in filter(None, (table.caption, table.about, *table.notes)):
        about.append([cell(line)])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _layout(table: Table) -> list[tuple[int, str]]:
    """Returns (table column, part) for each column of the file. An estimate has four parts."""
    return [
        (place, part)
        for place in range(len(table.columns))
        for part in PARTS
        if part == "value" or any(isinstance(row.cells[place], Estimate) for row in table.rows)
    ]


def _lines(
    table: Table, layout: list[tuple[int, str]], caveats: Sequence[str]
) -> Iterator[list[object]]:
    has_notes = bool(caveats) or any(row.badges or row.notes for row in table.rows)
    labels = [table.columns[place].label + PARTS[part] for place, part in layout]
    yield [table.heading, *labels, *(["Notes"] if has_notes else [])]
    for row in table.rows:
        values = [_part(row.cells[place], part) for place, part in layout]
        if has_notes:
            values.append("; ".join([*row.badges, *row.notes, *caveats]))
        yield [row.label, *values]


def _part(cell: Cell, part: str) -> object:
    if isinstance(cell, Estimate):
        return getattr(cell, part)
    return cell if part == "value" else None
