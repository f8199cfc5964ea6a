"""Reads the cells of an Excel workbook as text."""

import io
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from pipeline.errors import InputError

ZIP_START = b"PK\x03\x04"
MAX_UNPACKED_BYTES = 500 * 10**6
MAX_COLUMNS = 16_384

# A row's number, from 1, and its cells.
Record = tuple[int, list[str]]
# Each call reads the rows again from the first, so that a large table is never held whole.
Reader = Callable[[], Iterator[Record]]

# It warns of styles and extensions that it drops, and none of those is read here.
warnings.filterwarnings("ignore", module=r"openpyxl\.")


def is_workbook(data: bytes) -> bool:
    return data.startswith(ZIP_START)


def read_sheets(data: bytes) -> dict[str, Reader]:
    """Returns a reader of each visible sheet's non-empty rows. A formula gives its result."""
    import openpyxl  # slow to load, and most tables are CSV

    with _refusing_damage():
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"the workbook holds more than {MAX_UNPACKED_BYTES // 10**6} MB")
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    return {sheet.title: partial(_records, sheet) for sheet in visible}


def _records(sheet: Any) -> Iterator[Record]:
    from openpyxl.worksheet._reader import WorkSheetParser

    # openpyxl's public rows are padded up to the last formatted cell, and to the last such row.
    with _refusing_damage(), sheet._get_source() as source:
        book = sheet.parent
        parser = WorkSheetParser(
            source, sheet._shared_strings, True, book.epoch, book._date_formats
        )
        for number, found in parser.parse():
            filled = {c["column"]: text for c in found if (text := _text(c["value"])).strip()}
            if filled:
                cells = [""] * min(max(filled), MAX_COLUMNS)
                for column, text in filled.items():
                    cells[column - 1] = text
                yield number, cells


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception:  # openpyxl has no error of its own for a damaged part
        raise InputError(
            "the file is not an XLSX workbook, or is damaged: save it as XLSX or CSV"
        ) from None


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # as many digits as a spreadsheet shows
    return "" if value is None else str(value)
