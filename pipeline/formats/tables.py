"""Reads CSV and XLSX tables as people, spreadsheets and other programs save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice

import chardet

from pipeline.errors import InputError
from pipeline.formats.folders import some_of
from pipeline.formats.pictures import Source, read_bytes
from pipeline.formats.spellings import spelling_key
from pipeline.formats.workbooks import Reader, Record, is_workbook, read_sheets

DELIMITERS = ",;\t|"
# Given more code pages to choose from, a detector misreads short Western files.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
OTHER_FORMATS = {
    rb"MATLAB \d": "a MAT file",
    rb"\xd0\xcf\x11\xe0": "an old XLS workbook, or one with a password",
    rb"\x93NUMPY": "a NumPy file",
    rb'\s*(\[\s*)?\{\s*"': "JSON",
}
HEADER_WITHIN_ROWS = 100
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
COMMA_MAY_GROUP_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
# What an export puts before text that a spreadsheet would run as a formula.
FORMULA_GUARDS = ("'=", "'+", "'@", "'-")
# What programs and people write in place of a value.
NO_VALUE = frozenset(("", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none"))
UNIT = re.compile(r"\s*[\[(][^\[(]*[\])]$|[ _](px|pixels|s|sec|ms|us|µs|μs|ns)$")
TITLES_SHOWN = 12

# How much a row looks like the header; more is better.
Fit = Callable[[Record], tuple[int, ...]]
# For each of our columns, the file's columns that hold it, counted from 0.
Places = dict[str, tuple[int, ...]]


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a table. `number` counts from 1, and `cells` has every column asked for."""

    number: int
    cells: dict[str, str]
    delimiter: str

    def error(self, cause: str) -> InputError:
        """Returns an InputError that names this row."""
        return InputError(f"row {self.number}: {cause}")

    def text(self, column: str) -> str:
        """Returns the cell. Raises if it is empty."""
        if not self.cells[column]:
            raise self.error(f"{column} is empty")
        return self.cells[column]

    def label(self, column: str, required: bool = False) -> str:
        """Returns the cell, with each run of white space as one plain space."""
        return " ".join((self.text(column) if required else self.cells[column]).split())

    def decimal(self, column: str) -> float:
        """Returns the cell as a number, with a decimal point or comma. Raises if ambiguous."""
        text = self.text(column)
        if not NUMBER.fullmatch(text):
            raise self.error(f"{column} must be a number, not {text!r}")
        # Spreadsheets separate cells with semicolons exactly where the comma is the decimal mark.
        if self.delimiter != ";" and COMMA_MAY_GROUP_THOUSANDS.fullmatch(text):
            raise self.error(f"{column} {text!r} can be read two ways: use a decimal point")
        return float(text.replace(",", "."))


@dataclass(frozen=True)
class Table:
    """A table whose header has been found.

    `header` is as it was written. `places` says where each of our columns was found, and `chosen`
    has the titles that the user gave for any of them.
    """

    header_number: int
    header: list[str]
    places: Places
    chosen: Mapping[str, str]
    read: Reader
    delimiter: str

    @property
    def titles(self) -> list[str]:
        return [title for title in self.header if title]

    @property
    def some_titles(self) -> str:
        return some_of(self.titles, TITLES_SHOWN)

    @property
    def records(self) -> Iterator[Record]:
        """The rows under the header, without repeats of it. Read their cells with `cell`."""
        first = next(place for place, title in enumerate(self.header) if title)
        start, titles = _plain(self.header[first]), list(map(_plain, self.titles))
        for number, cells in self.read():
            if number > self.header_number and (
                _plain(cell(cells, first)) != start
                or [_plain(text) for text in cells if text.strip()] != titles
            ):
                yield number, cells

    def title(self, column: str) -> str:
        """Returns the file's own title for one of our columns."""
        return "+".join(self.header[place] for place in self.places[column])

    def renamed(self, columns: Iterable[str]) -> list[str]:
        """Returns a note on the columns that were recognised by another title, if there are any."""
        guessed = [
            f"{column} from {self.title(column)!r}"
            for column in columns
            if column in self.places
            and column not in self.chosen
            and _plain(self.title(column)) != column
        ]
        return [f"Columns read: {', '.join(guessed)}"] if guessed else []

    def lacking(self, title: str) -> InputError:
        """Returns the error for a title that the table does not have."""
        return InputError(f"no column is called {title!r}: the columns are {self.some_titles}")

    def require(self, required: Sequence[str]) -> None:
        """Raises unless the required columns, and those that the user chose, were all found."""
        if unknown := [title for ours, title in self.chosen.items() if ours not in self.places]:
            raise self.lacking(unknown[0])
        if missing := [column for column in required if column not in self.places]:
            raise InputError(
                f"no column is called {' or '.join(missing)}: say which of {self.some_titles} "
                f"to use (--column {missing[0]}=TITLE)"
            )
        chosen = [self.places[column] for column in self.chosen]
        if len(set(chosen)) < len(chosen):
            raise InputError("one column is chosen for two things")

    def require_distinct(self, places: Iterable[int]) -> None:
        """Raises if another column has the same title as one at these places."""
        keys = list(map(_plain, self.header))
        for place in places:
            if keys[place] and keys.count(keys[place]) > 1:
                raise InputError(f"row {self.header_number}: two columns are called {keys[place]}")

    def rows(
        self,
        required: Sequence[str],
        optional: Sequence[str] = (),
        records: Iterable[Record] | None = None,
    ) -> Iterator[Row]:
        """Yields all records, or those given, as Rows. An absent optional column is empty."""
        self.require(required)
        wanted = {column: self.places.get(column, ()) for column in (*required, *optional)}
        self.require_distinct(place for places in wanted.values() for place in places)
        width = max(place for place, title in enumerate(self.header, 1) if title)
        for number, cells in self.records if records is None else records:
            named = {column: _joined(cells, places) for column, places in wanted.items()}
            row = Row(number, named, self.delimiter)
            # An unquoted decimal comma shifts the cells, and would otherwise drop a digit.
            if self.delimiter and "".join(cells[width:]).strip():
                raise row.error("there are more cells than the header has columns")
            yield row


class Labels:
    """Reads a column's labels, and refuses those that only look alike, which would split one
    viewer or stimulus in two.
    """

    def __init__(self, column: str) -> None:
        self._column = column
        self._labels: dict[str, str] = {}
        self._first: dict[str, tuple[str, int]] = {}

    def label(self, row: Row) -> str:
        """Returns the row's label, as `Row.label` does. Equal labels share one string."""
        written = row.cells[self._column]
        if written not in self._labels:
            label = row.label(self._column, required=True)
            first, number = self._first.setdefault(spelling_key(label), (label, row.number))
            if first != label:
                raise row.error(
                    f"{self._column} {label!r} looks like {first!r} in row {number}: "
                    "spell them alike, or more differently"
                )
            self._labels[written] = label
        return self._labels[written]


def read_table(source: Source, columns: Sequence[str]) -> list[Row]:
    """Returns the rows of a table that must have columns with these titles."""
    return list(find_table(source, dict.fromkeys(columns, ())).rows(columns))


def find_table(
    source: Source, usual: Mapping[str, Sequence[str]], chosen: Mapping[str, str] | None = None
) -> Table:
    """Opens the table with the sheet, delimiter and header row that find most of our columns.

    `usual` has each of our columns and its other usual titles, the likeliest first. `chosen` gives
    the file's own title for any of them. In either, `A+B` joins the cells of two columns.
    """
    chosen = chosen or {}
    if unknown := chosen.keys() - usual.keys():
        raise InputError(f"{min(unknown)} is not one of {', '.join(usual)}")

    usual_keys = {
        column: [[_loose(part) for part in title.split("+")] for title in (column, *titles)]
        for column, titles in usual.items()
    }

    def fit(record: Record) -> tuple[int, ...]:
        number, cells = record
        places = _find_places(cells, usual_keys, chosen)
        width = max(place for place, text in enumerate(cells) if text.strip())
        return len(places.keys() & chosen.keys()), len(places), width, -number

    data = read_bytes(source)
    delimiter, read = (_best_sheet if is_workbook(data) else _best_split)(data, fit)
    if not (first := list(islice(read(), HEADER_WITHIN_ROWS))):
        raise InputError("the file is empty")
    number, cells = max(first, key=fit)
    header = [cell(cells, place) for place in range(len(cells))]
    return Table(number, header, _find_places(header, usual_keys, chosen), chosen, read, delimiter)


def with_endings(*words: str) -> list[str]:
    """Returns each word alone and with "name", "id" and "no", as titles in order of preference."""
    return [word + ending for ending in ("", " name", " id", " no") for word in words]


def cell(cells: list[str], place: int) -> str:
    """Returns one cell of a record, trimmed and in NFC. A short row's missing cells are empty."""
    if place >= len(cells):
        return ""
    text = unicodedata.normalize("NFC", cells[place]).strip()
    return text[1:] if text.startswith(FORMULA_GUARDS) else text


def place_of(header: Sequence[str], title: str) -> int | None:
    """Returns the index of a title, ignoring case. Spaces and hyphens match underscores."""
    keys = list(map(_plain, header))
    return keys.index(_plain(title)) if _plain(title) in keys else None


def _joined(cells: list[str], places: tuple[int, ...]) -> str:
    if len(places) == 1:
        return cell(cells, places[0])
    parts = [cell(cells, place) for place in places]
    return "/".join(parts) if any(parts) else ""


def _find_places(
    header: Sequence[str], usual: Mapping[str, list[list[str]]], chosen: Mapping[str, str]
) -> Places:
    """Finds our columns: by the user's choices first, then our own titles, then the usual ones.

    `usual` has each column's titles, as the `_loose` keys of their parts.
    """
    exact: dict[str, int] = {}
    loose: dict[str, int] = {}
    for place, title in enumerate(header):
        if title:
            exact.setdefault(_plain(title), place)
            loose.setdefault(_loose(title), place)
    found: Places = {}

    def take(column: str, keys: Sequence[str], among: Mapping[str, int]) -> None:
        if column not in found and all(key in among for key in keys):
            places = tuple(among[key] for key in keys)
            if column in chosen or places not in found.values():
                found[column] = places

    for column, title in chosen.items():
        take(column, [_plain(title)], exact)
        take(column, [_plain(part) for part in title.split("+")], exact)
    others = [column for column in usual if column not in chosen]
    for column in others:
        take(column, [column], exact)
    for column in others:
        for keys in usual[column]:
            if keys[0] in loose:  # seldom true, and hundreds of rows are tried as the header
                take(column, keys, loose)
    return found


@lru_cache(4096)
def _plain(title: str) -> str:
    text = unicodedata.normalize("NFC", title).replace("\ufeff", "").strip().casefold()
    return re.sub(r"[\s-]+", "_", text)


@lru_cache(4096)
def _loose(title: str) -> str:
    """Keeps only letters and digits, without a unit: `Point X [px]` gives `pointx`."""
    return re.sub(r"[\W_]", "", UNIT.sub("", title.strip().casefold()))


def _best_split(data: bytes, fit: Fit) -> tuple[str, Reader]:
    for start, kind in OTHER_FORMATS.items():
        if re.match(start, data[:200]):
            raise InputError(f"this is {kind}, which is not read: save its table as CSV or XLSX")
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)
    if not (encoding := found["encoding"]):
        raise InputError(
            "the file is not text, as it holds NUL or other control characters: "
            "save the table as CSV or XLSX"
        )
    split = partial(_records, data, encoding)
    delimiter = max(DELIMITERS, key=lambda mark: _best_fit(split(mark, strict=False), fit))
    return delimiter, partial(split, delimiter, strict=True)


def _best_sheet(data: bytes, fit: Fit) -> tuple[str, Reader]:
    sheets = read_sheets(data)
    named = {name: _best_fit(read(), fit)[:2] for name, read in sheets.items()}
    best = [name for name in sheets if named[name] == max(named.values())]
    # Reading only the first would drop a second session's votes unnoticed.
    if len(best) > 1 and named[best[0]]:
        raise InputError(
            f"the sheets {best[0]!r} and {best[1]!r} both hold such a table: keep one, or join them"
        )
    return "", sheets[best[0]] if best else lambda: iter(())


def _best_fit(records: Iterable[Record], fit: Fit) -> tuple[int, ...]:
    return max(map(fit, islice(records, HEADER_WITHIN_ROWS)), default=())


def _records(data: bytes, encoding: str, delimiter: str, strict: bool) -> Iterator[Record]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            if "\0" in (text := "".join(cells)):
                raise InputError(f"row {number} holds a NUL character: save the table again")
            if text.strip():
                yield number, cells
    except csv.Error:
        raise InputError(
            f"row {number + 1}: a quotation mark is out of place, or a cell is far too long"
        ) from None
    except UnicodeError:
        raise InputError('the text is in an unusual encoding: save it as "CSV UTF-8"') from None
