"""Tables as CSV and XLSX, unrounded. What users typed never becomes a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pipeline.formats.packing import xml_text
from pipeline.reporting import Cell, Curves, Table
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
    """Returns the table as CSV. That has no place for a title, so each row carries the caveats.

    It has one row of headings, in which a column's group comes first: "DUTS MAE".
    """
    layout = _layout(table)
    labels = [column.full_label for column in table.columns]
    return csv_of([_header(table, layout, labels), *_lines(table, layout)])


def curves_csv(chart: Curves) -> bytes:
    """Returns a row for each run and threshold."""
    names = next(iter(chart.points.values()), {})
    notes = ["; ".join(chart.caveats)] if chart.caveats else []
    rows = (
        [run, *values, *notes]
        for run, columns in chart.points.items()
        for values in zip(*columns.values(), strict=True)
    )
    return csv_of([["Method", *names, *(["Notes"] if notes else [])], *rows])


def table_xlsx(table: Table) -> bytes:
    """Returns a workbook with the table on one sheet, and its title and notes on another."""
    from openpyxl import Workbook  # slow to import, and seldom needed
    from openpyxl.cell.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    book, layout, places = Workbook(write_only=True), _layout(table), table.places()
    sheet, about = book.create_sheet("Scores"), book.create_sheet("About")
    fonts = {1: Font(bold=True), 2: Font(underline="single")}

    def cell(value: object, font: int | None = None, digits: int | None = None) -> Any:
        made = WriteOnlyCell(sheet)
        if isinstance(value, str):
            made.value = xml_text(value)
            made.data_type = "s"
        elif isinstance(value, int | float):
            made.value = value
            if isinstance(value, float) and digits:
                made.number_format = f"0.{'0' * digits}"
        if font:
            made.font = fonts[font]
        return made

    sheet.freeze_panes = "B3" if table.groups else "B2"
    header = _header(table, layout, [column.label for column in table.columns])
    longest = max([29, *(len(row.label) for row in table.rows)])
    for number, label in enumerate(header, 1):
        width = max(len(str(label)) + 3, longest + 3 if number == 1 else 10)
        sheet.column_dimensions[get_column_letter(number)].width = width
    if table.groups:
        headings: list[object] = [None]
        for group in table.groups:
            span, heading = sum(place in group.places for place, _ in layout), cell(group.label, 1)
            first, last = (get_column_letter(len(headings) + n) for n in (1, span))
            sheet.merged_cells.add(f"{first}1:{last}1")
            heading.alignment = Alignment(horizontal="center")
            headings += [heading, *[None] * (span - 1)]
        sheet.append(headings)
    sheet.append([cell(label, 1) for label in header])
    for number, (label, *values) in enumerate(_lines(table, layout)):
        shown = [
            cell(
                value,
                places.get((number, place)) if part == "value" else None,
                table.columns[place].digits,
            )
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


def _has_notes(table: Table) -> bool:
    return bool(table.caveats) or any(row.badges or row.notes or row.trained for row in table.rows)


def _header(table: Table, layout: list[tuple[int, str]], labels: list[str]) -> list[object]:
    parts = [labels[place] + PARTS[part] for place, part in layout]
    return [table.heading, *parts, *(["Notes"] if _has_notes(table) else [])]


def _lines(table: Table, layout: list[tuple[int, str]]) -> Iterator[list[object]]:
    has_notes = _has_notes(table)
    for row in table.rows:
        values = [_part(row.cells[place], part) for place, part in layout]
        if has_notes:
            seen = {table.columns[place].group or "this dataset": None for place in row.trained}
            trained = [f"trained on {dataset}" for dataset in seen]
            notes = dict.fromkeys([*row.badges, *trained, *row.notes, *table.caveats])
            values.append("; ".join(notes))
        yield [row.label, *values]


def _part(cell: Cell, part: str) -> object:
    if isinstance(cell, Estimate):
        return getattr(cell, part)
    return cell if part == "value" else None
