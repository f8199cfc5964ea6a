"""Charts as files for print: on white, whatever the page's theme."""

import threading
from collections.abc import Sequence
from typing import Any

from pipeline import isolation
from pipeline.formats.packing import xml_text
from pipeline.reporting import Chart

WIDTH = 480
# 300 dots an inch at the size of the PDF, which counts 72.
PNG_PPI = 300
INK = "#30364a"
THEME: dict[str, Any] = {
    "background": "white",
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "view": {"stroke": None},
    "mark": {"color": INK},
    "axis": {"gridColor": "#e4e6ec", "labelFontSize": 11, "titleFontSize": 12, "labelLimit": 0},
    "legend": {"labelFontSize": 11, "labelLimit": 0, "symbolLimit": 0},
    "title": {"anchor": "start", "fontSize": 12},
}
# A chart that takes half of the site's page takes one column of a paper, at under half its size.
COLUMN_THEME = THEME | {
    "axis": THEME["axis"] | {"labelFontSize": 17, "titleFontSize": 18},
    "legend": THEME["legend"] | {"labelFontSize": 17, "orient": "bottom"},
    "title": THEME["title"] | {"fontSize": 18},
    "text": {"fontSize": 17},
}
# How many letters of a legend fit under such a chart, and how many a line's symbol takes.
LEGEND_LETTERS, SYMBOL_LETTERS = 60, 6
TIME_LIMIT_SECONDS = 120
# One chart at a time, so that many requests share one child process and its memory.
_renderer = threading.Lock()


def render_chart(chart: Chart, extension: str) -> bytes:
    """Returns the chart as an SVG, PDF or PNG file. Raises ChildProcessError on failure.

    The renderer runs in a child process, because its faults abort the process that loaded it.
    """
    # A paper gives its own caption, but a caveat must not get lost on the way there.
    spec = {"width": WIDTH, **chart.spec, **({"title": chart.caption} if chart.caveats else {})}
    meta = chart.spec.get("usermeta", {})
    theme = _column_theme(meta.get("legend", ())) if meta.get("is_half") else THEME
    try:
        with _renderer:
            return isolation.call(
                _render, _with_xml_text(spec), theme, extension, seconds=TIME_LIMIT_SECONDS
            )
    except isolation.Fault as fault:
        cause = str(fault).partition("\n")[0]
        raise ChildProcessError(f"The chart renderer failed: {cause}.") from fault


def _column_theme(legend: Sequence[dict[str, str]]) -> dict[str, Any]:
    """Returns COLUMN_THEME with as many columns in its legend as the longest label allows."""
    longest = max((len(entry["label"]) for entry in legend), default=0)
    columns = min(3, max(1, LEGEND_LETTERS // (longest + SYMBOL_LETTERS)))
    return COLUMN_THEME | {"legend": COLUMN_THEME["legend"] | {"columns": columns}}


def _with_xml_text(value: Any) -> Any:
    """Cleans all text of what XML forbids, since every format is made from SVG."""
    if isinstance(value, dict):
        return {_with_xml_text(key): _with_xml_text(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_xml_text(item) for item in value]
    return xml_text(value) if isinstance(value, str) else value


def _render(spec: dict[str, Any], theme: dict[str, Any], extension: str) -> bytes:
    import vl_convert  # only the child process may load it

    options: dict[str, Any] = {"config": theme, "allowed_base_urls": []}
    if extension == "svg":
        return vl_convert.vegalite_to_svg(spec, **options).encode()
    if extension == "pdf":
        return vl_convert.vegalite_to_pdf(spec, **options)
    return vl_convert.vegalite_to_png(spec, ppi=PNG_PPI, **options)
