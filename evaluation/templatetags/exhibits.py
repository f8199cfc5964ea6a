"""Shows any exhibit with its downloads."""

from html import escape
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from pipeline.reporting import Cell, Column, ReportItem, Row, Table, number_in
from pipeline.stats.resampling import Estimate

register = template.Library()
FORMAT_NAMES = {"tex": "LaTeX", "txt": "Text"}


@register.inclusion_tag("exhibits/downloads.html", takes_context=True)
def downloads(context: template.RequestContext, shown: ReportItem) -> dict[str, Any]:
    """The page's `files` is the address under which they lie, and `files_query` its choices."""
    query = context["files_query"]
    links = [
        (
            FORMAT_NAMES.get(extension, extension.upper()),
            f"{context['files']}{shown.key}.{extension}{'?' * bool(query)}{query}",
        )
        for extension in shown.formats
    ]
    return {"title": shown.title, "links": links}


@register.inclusion_tag("exhibits/exhibit.html", takes_context=True)
def exhibit(context: template.RequestContext, shown: ReportItem) -> dict[str, Any]:
    rows = table_rows(shown, bool(context.get("is_waiting"))) if isinstance(shown, Table) else []
    sorted_by = context.get("sorted_by") if shown.key == "ranking" else None
    page = {"request": context.request, "sorted_by": sorted_by}
    return {"shown": shown, "rows": rows, **page, **downloads(context, shown)}


@register.simple_tag
def swatch(colour: str, dash: str) -> str:
    return format_html(
        '<svg class="swatch" viewBox="0 0 28 10" aria-hidden="true">'
        '<path d="M0 5h28" stroke="{}" stroke-dasharray="{}"/></svg>',
        colour,
        dash or "none",
    )


def table_rows(table: Table, is_waiting: bool) -> list[tuple[Row, str]]:
    """Each row with its cells as HTML. A template takes ten times as long over a thousand cells."""
    best = table.best_cells()

    def cell(number: int, place: int, row: Row, column: Column) -> str:
        content, style = row.cells[place], "best" * ((number, place) in best)
        if isinstance(content, str):
            return f'<td class="words">{escape(content)}</td>'
        shown = _figure(content, column, place in row.flagged, is_waiting)
        return f'<td data-metric="{escape(column.key)}" class="{style}">{shown}</td>'

    return [
        (row, mark_safe("".join(cell(number, p, row, c) for p, c in enumerate(table.columns))))
        for number, row in enumerate(table.rows)
    ]


def _figure(cell: Cell, column: Column, is_flagged: bool, is_waiting: bool) -> str:
    if (value := number_in(cell)) is None:
        return '<span class="muted">–</span>'
    shown = f'<span class="value">{escape(column.show(value))}</span>' + "<sup>†</sup>" * is_flagged
    if not isinstance(cell, Estimate):
        return shown
    interval = "on its way" if is_waiting else "no interval"
    if cell.low is not None and cell.high is not None:
        interval = f"{column.show(cell.low)} to {column.show(cell.high)}"
    return f'{shown}<span class="interval">{interval}</span>'
