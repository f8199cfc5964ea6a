"""Writes a report item in any of its file formats."""

from pipeline.errors import InputError
from pipeline.reporting import Chart, Curves, Paragraph, ReportItem, Table
from pipeline.reporting.charts import render_chart
from pipeline.reporting.latex import paragraph_tex, table_tex
from pipeline.reporting.spreadsheets import curves_csv, table_csv, table_xlsx

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "tex": "application/x-tex; charset=utf-8",
    "txt": "text/plain; charset=utf-8",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "png": "image/png",
}


def write(item: ReportItem, extension: str) -> bytes:
    """Returns the item as a file. Raises InputError if it does not come in that format."""
    if extension not in item.formats:
        raise InputError(f"{item.title} comes as {', '.join(item.formats)}.")
    if isinstance(item, Table):
        return {"csv": table_csv, "xlsx": table_xlsx, "tex": table_tex}[extension](item)
    if isinstance(item, Paragraph):
        text = item.with_caveats(item.text)
        if extension == "tex":
            return paragraph_tex(text)
        return f"{text}\n".encode(errors="backslashreplace")
    if isinstance(item, Curves) and extension == "csv":
        return curves_csv(item)
    assert isinstance(item, Chart)
    return render_chart(item, extension)
