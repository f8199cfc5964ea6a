"""The cells of an Excel workbook, as text."""

import io
import warnings
import zipfile
from contextlib import closing

import openpyxl

from pipeline.errors import InputError

ZIP_START = b"PK\x03\x04"
# Both the old .xls and a workbook with a password.
COMPOUND_FILE_START = b"\xd0\xcf\x11\xe0"
MAX_UNPACKED_BYTES = 500 * 10**6

# It warns of styles and extensions that it drops, and none of those is read here.
warnings.filterwarnings("ignore", module=r"openpyxl\.")


def is_workbook(data: bytes) -> bool:
    return data.startswith((ZIP_START, COMPOUND_FILE_START))


def read_sheets(data: bytes) -> dict[str, list[list[str]]]:
    """Each visible sheet's rows from the first on, by its name. A formula gives its result."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"the workbook holds more than {MAX_UNPACKED_BYTES // 10**6} MB")
        opened = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        with closing(opened) as workbook:
            sheets = {}
            for sheet in workbook.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some programs state too small a size
                    sheets[sheet.title] = [list(map(_text, row)) for row in sheet.values]
            return sheets
    except InputError:
        raise
    except Exception:  # openpyxl has no error of its own for a damaged part
        raise InputError(
            'the file is not an XLSX workbook, or is damaged or locked: save it as "CSV UTF-8"'
        ) from None


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # as many digits as a spreadsheet shows
    return "" if value is None else str(value)
