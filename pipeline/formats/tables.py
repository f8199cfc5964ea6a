"""CSV as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

from pipeline.errors import InputError
from pipeline.formats.pictures import Source, read_bytes

DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 30
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
COMMA_MAY_GROUP_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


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


def read_table(source: Source, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows under the first one that names every required column, without the blank ones.

    Headers match in any case, a space or hyphen standing for an underscore. Cells stay text,
    trimmed and in NFC; those of an absent optional column are empty.
    """
    try:
        text = unicodedata.normalize("NFC", read_bytes(source).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError('the file is not UTF-8 text: save it as "CSV UTF-8"') from None
    delimiter, header_number, header = _find_header(text, required)
    wanted = [*required, *optional]
    if repeated := [column for column in wanted if header.count(column) > 1]:
        raise InputError(f"row {header_number}: two columns are called {repeated[0]}")
    width = max(place for place, title in enumerate(header, 1) if title)
    rows = []
    for number, cells in _records(text, delimiter, strict=True):
        if number <= header_number or not any(cells) or _titles(cells) == header:
            continue
        named = dict(zip(header, cells, strict=False))
        row = Row(number, {column: named.get(column, "") for column in wanted}, delimiter)
        # An unquoted decimal comma shifts the cells, and would otherwise drop a digit.
        if any(cells[width:]):
            raise row.error("there are more cells than the header has columns")
        rows.append(row)
    return rows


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


def _find_header(text: str, required: Sequence[str]) -> tuple[str, int, list[str]]:
    candidates = [
        (delimiter, number, _titles(cells))
        for delimiter in DELIMITERS
        for number, cells in islice(_records(text, delimiter, strict=False), HEADER_WITHIN_ROWS)
    ]
    if not candidates:
        raise InputError("the file is empty")
    best = max(candidates, key=lambda found: (len(set(required) & set(found[2])), -found[1]))
    if missing := [column for column in required if column not in best[2]]:
        raise InputError(
            f"no column is called {' or '.join(missing)}: "
            f"the header row must name {', '.join(required)}"
        )
    return best


def _records(text: str, delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"row {number + 1}: a quotation mark is out of place ({error})") from None


def _titles(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.casefold()) for cell in cells]
