"""CSV and XLSX as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

from pipeline.errors import InputError
from pipeline.formats.pictures import Source, read_bytes
from pipeline.formats.workbooks import is_workbook, read_sheets

DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 30
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
COMMA_MAY_GROUP_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
# What an export puts before text that a spreadsheet would run as a formula.
FORMULA_GUARD = re.compile(r"^'(?=[=+@-])")

Record = tuple[int, list[str]]
# How much a row looks like the header; more is better.
Fit = Callable[[Record], tuple[int, ...]]


@dataclass(frozen=True)
class Row:
    """`number` counts from 1, as a spreadsheet does. `cells` has every column asked for."""

    number: int
    cells: dict[str, str]
    delimiter: str

    def error(self, cause: str) -> InputError:
        return InputError(f"row {self.number}: {cause}")

    def text(self, column: str) -> str:
        if not self.cells[column]:
            raise self.error(f"{column} is empty")
        return self.cells[column]

    def label(self, column: str, required: bool = False) -> str:
        """The cell, with any kind and run of spaces as one plain space."""
        return " ".join((self.text(column) if required else self.cells[column]).split())

    def decimal(self, column: str) -> float:
        text = self.text(column)
        if not NUMBER.fullmatch(text):
            raise self.error(f"{column} must be a number, not {text!r}")
        # Spreadsheets part cells by semicolons just where the comma is the decimal mark.
        if self.delimiter != ";" and COMMA_MAY_GROUP_THOUSANDS.fullmatch(text):
            raise self.error(f"{column} {text!r} can be read two ways: use a decimal point")
        return float(text.replace(",", "."))


@dataclass(frozen=True)
class Table:
    """`header` is as it was written, and `records` are the numbered rows under it."""

    header_number: int
    header: list[str]
    records: list[Record]
    delimiter: str

    @property
    def columns(self) -> list[str]:
        """In lower case, with an underscore for each space or hyphen."""
        return _columns(self.header)

    def rows(self, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
        columns, wanted = self.columns, [*required, *optional]
        if missing := [column for column in required if column not in columns]:
            raise InputError(
                f"no column is called {' or '.join(missing)}: "
                f"the header row must name {', '.join(required)}"
            )
        if repeated := [column for column in wanted if columns.count(column) > 1]:
            raise InputError(f"row {self.header_number}: two columns are called {repeated[0]}")
        width = max(place for place, column in enumerate(columns, 1) if column)
        rows = []
        for number, cells in self.records:
            named = dict(zip(columns, cells, strict=False))
            row = Row(number, {column: named.get(column, "") for column in wanted}, self.delimiter)
            # An unquoted decimal comma shifts the cells, and would otherwise drop a digit.
            if any(cells[width:]):
                raise row.error("there are more cells than the header has columns")
            rows.append(row)
        return rows


def read_table(source: Source, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows under the one that names every required column, without the blank ones.

    Headers match in any case, a space or hyphen standing for an underscore. Cells stay text,
    trimmed and in NFC; those of an absent optional column are empty.
    """
    return find_table(source, required, optional).rows(required, optional)


def find_table(source: Source, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """The table whose header names the most of these columns, which may be none."""

    def fit(record: Record) -> tuple[int, ...]:
        number, cells = record
        columns = set(_columns(cells)) - {""}
        return len(columns & {*required}), len(columns & {*optional}), len(columns), -number

    data = read_bytes(source)
    delimiter, records = (_best_sheet if is_workbook(data) else _best_split)(data, fit)
    if not any(any(cells) for _, cells in records):
        raise InputError("the file is empty")
    header_number, header = max(records[:HEADER_WITHIN_ROWS], key=fit)
    columns = _columns(header)
    body = [
        (number, cells)
        for number, cells in records[header_number:]
        if any(cells) and _columns(cells) != columns
    ]
    return Table(header_number, header, body, delimiter)


def require_one_spelling(rows: Iterable[Row], columns: Sequence[str]) -> None:
    """Refuses labels that only look alike, which would split one room or stimulus in two."""
    first_rows: dict[tuple[str, str], Row] = {}
    for row, column in product(rows, columns):
        label = row.label(column)
        plain = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", label)))
        first = first_rows.setdefault((column, plain.casefold()), row)
        if first.label(column) != label:
            raise row.error(
                f"{column} {label!r} looks like {first.label(column)!r} in row {first.number}: "
                "spell them alike, or more differently"
            )


def _best_split(data: bytes, fit: Fit) -> tuple[str, list[Record]]:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError('the file is not UTF-8 text: save it as "CSV UTF-8"') from None
    delimiter = max(DELIMITERS, key=lambda mark: _best_fit(_records(text, mark, False), fit))
    return delimiter, list(_records(text, delimiter, strict=True))


def _best_sheet(data: bytes, fit: Fit) -> tuple[str, list[Record]]:
    sheets = {
        name: list(enumerate(map(_tidy, rows), 1)) for name, rows in read_sheets(data).items()
    }
    named = {name: _best_fit(records, fit)[:1] for name, records in sheets.items()}
    best = [name for name in sheets if named[name] == max(named.values())]
    # Reading only the first would drop a second session's votes unnoticed.
    if len(best) > 1 and any(named[best[0]]):
        raise InputError(
            f"the sheets {best[0]!r} and {best[1]!r} both hold such a table: keep one, or join them"
        )
    return "", sheets[best[0]] if best else []


def _best_fit(records: Iterable[Record], fit: Fit) -> tuple[int, ...]:
    return max(map(fit, islice(records, HEADER_WITHIN_ROWS)), default=())


def _records(text: str, delimiter: str, strict: bool) -> Iterator[Record]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, _tidy(cells)
    except csv.Error as error:
        raise InputError(f"row {number + 1}: a quotation mark is out of place ({error})") from None


def _tidy(cells: list[str]) -> list[str]:
    return [FORMULA_GUARD.sub("", unicodedata.normalize("NFC", cell).strip()) for cell in cells]


def _columns(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.casefold()) for cell in cells]
