"""Charts as files for print: on white, whatever the page's theme."""

from typing import Any

from pipeline.exhibits import Chart

WIDTH = 480
# 300 dots an inch at the size of the PDF, which counts 72.
PNG_PPI = 300
INK = "#30364a"
THEME: dict[str, Any] = {
    "background": "white",
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "view": {"stroke": None},
    "mark": {"color": INK},
    "axis": {"gridColor": "#e4e6ec", "labelFontSize": 11, "titleFontSize": 12, "labelLimit": 320},
    "legend": {"labelFontSize": 11, "labelLimit": 320, "symbolLimit": 0},
    "title": {"anchor": "start", "fontSize": 12},
}
# A chart that takes half of the site's page takes one column of a paper, at under half its size.
COLUMN_THEME = THEME | {
    "axis": THEME["axis"] | {"labelFontSize": 17, "titleFontSize": 18},
    "legend": THEME["legend"] | {"labelFontSize": 17, "orient": "bottom", "columns": 3},
    "title": THEME["title"] | {"fontSize": 18},
    "text": {"fontSize": 17},
}


def draw(chart: Chart, extension: str) -> bytes:
    import vl_convert  # holds a JavaScript engine, so it is loaded on first use

    # A paper gives its own caption, but a caveat must not get lost on the way there.
    spec = {"width": WIDTH, **chart.spec, **({"title": chart.caption} if chart.caveats else {})}
    theme = COLUMN_THEME if chart.spec.get("usermeta", {}).get("is_half") else THEME
    options: dict[str, Any] = {"config": theme, "allowed_base_urls": []}
    if extension == "svg":
        return vl_convert.vegalite_to_svg(spec, **options).encode()
    if extension == "pdf":
        return vl_convert.vegalite_to_pdf(spec, **options)
    return vl_convert.vegalite_to_png(spec, ppi=PNG_PPI, **options)
