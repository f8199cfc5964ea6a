"""Which writer makes which file of an exhibit."""

from pipeline.errors import InputError
from pipeline.reporting import Chart, Paragraph, ReportItem, Table
from pipeline.reporting.drawings import draw
from pipeline.reporting.latex import paragraph_tex, table_tex
from pipeline.reporting.spreadsheets import table_csv, table_xlsx

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "tex": "application/x-tex; charset=utf-8",
    "txt": "text/plain; charset=utf-8",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "png": "image/png",
}


def write(exhibit: ReportItem, extension: str) -> bytes:
    if extension not in exhibit.formats:
        raise InputError(f"{exhibit.title} comes as {', '.join(exhibit.formats)}.")
    if isinstance(exhibit, Table):
        return {"csv": table_csv, "xlsx": table_xlsx, "tex": table_tex}[extension](exhibit)
    if isinstance(exhibit, Paragraph):
        text = exhibit.with_caveats(exhibit.text)
        if extension == "tex":
            return paragraph_tex(text)
        return f"{text}\n".encode(errors="backslashreplace")
    assert isinstance(exhibit, Chart)
    return draw(exhibit, extension)
