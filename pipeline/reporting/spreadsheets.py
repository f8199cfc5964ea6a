"""Tables as CSV and XLSX, unrounded. What users typed never becomes a formula."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import zip_longest
from typing import Any

from pipeline.errors import InputError
from pipeline.formats.packing import xml_text
from pipeline.reporting import Cell, Curves, Table
from pipeline.stats.resampling import Estimate

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
PARTS = {"value": "", "low": " 95% low", "high": " 95% high", "n": " n"}
# A worksheet has 2**20 rows, of which the headings take up to two.
MOST_XLSX_ROWS = 2**20 - 2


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
    from xlsxwriter import Workbook  # slow to import, and seldom needed

    if len(table.rows) > MOST_XLSX_ROWS:
        raise InputError(f"A worksheet cannot hold {len(table.rows):,} rows: download the CSV.")
    file, layout, places = io.BytesIO(), _layout(table), table.places()
    header = _header(table, layout, [column.label for column in table.columns])
    longest = max([29, *(len(row.label) for row in table.rows)])
    top = 2 if table.groups else 1
    # In this mode each row goes to disk as the next begins, so rows are written in order.
    with Workbook(file, {"constant_memory": True}) as book:
        sheet, about = book.add_worksheet("Scores"), book.add_worksheet("About")

        @cache
        def style(place: int | None = None, digits: int = 0) -> Any:
            number = {"num_format": f"0.{'0' * digits}"} if digits else {}
            return book.add_format({"bold": place == 1, "underline": place == 2, **number})

        sheet.freeze_panes(top, 1)
        first, centred = 1, book.add_format({"bold": True, "align": "center"})
        for group in table.groups:
            span = sum(place in group.places for place, _ in layout)
            if span > 1:
                sheet.merge_range(0, first, 0, first + span - 1, "", centred)
            _write_cell(sheet, 0, first, group.label, centred)
            first += span
        for column, label in enumerate(header):
            width = max(len(str(label)) + 3, 10 if column else longest + 3)
            sheet.set_column(column, column, width)
            _write_cell(sheet, top - 1, column, label, style(1))
        for row, line in enumerate(_lines(table, layout)):
            styles = [
                style(
                    places.get((row, place)) if part == "value" else None,
                    table.columns[place].digits if isinstance(value, float) else 0,
                )
                for value, (place, part) in zip(line[1:], layout, strict=False)
            ]
            for column, (value, own) in enumerate(zip_longest(line, [None, *styles])):
                _write_cell(sheet, top + row, column, value, own)
        for row, text in enumerate(filter(None, (table.caption, table.about, *table.notes))):
            _write_cell(about, row, 0, text)
    return file.getvalue()


def _write_cell(sheet: Any, row: int, column: int, value: object, style: Any = None) -> None:
    if isinstance(value, int | float) and math.isfinite(value):
        sheet.write_number(row, column, value, style)
    elif isinstance(value, str) and (text := xml_text(value)):
        if text.startswith("<r>"):  # XlsxWriter would take it for the markup of rich text
            sheet.write_rich_string(row, column, "<", "r", text[2:], *filter(None, [style]))
        else:
            sheet.write_string(row, column, text, style)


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
