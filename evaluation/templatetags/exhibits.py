"""Shows any exhibit with its downloads."""

from typing import Any

from django import template

from pipeline.exhibits import Cell, Column, Exhibit, Table, number_in
from pipeline.metrics.resampling import Estimate

register = template.Library()
FORMAT_NAMES = {"tex": "LaTeX", "txt": "Text"}


@register.inclusion_tag("exhibits/downloads.html", takes_context=True)
def downloads(context: template.RequestContext, shown: Exhibit) -> dict[str, Any]:
    """The page's `files` is the address under which they lie, and `files_query` its choices."""
    query = context.get("files_query", context.request.GET.urlencode())
    links = [
        (
            FORMAT_NAMES.get(extension, extension.upper()),
            f"{context['files']}{shown.key}.{extension}{'?' * bool(query)}{query}",
        )
        for extension in shown.formats
    ]
    return {"title": shown.title, "links": links}


@register.inclusion_tag("exhibits/exhibit.html", takes_context=True)
def exhibit(context: template.RequestContext, shown: Exhibit) -> dict[str, Any]:
    rows = table_rows(shown, bool(context.get("is_waiting"))) if isinstance(shown, Table) else []
    sorted_by = context.get("sorted_by") if shown.key == "ranking" else None
    page = {"request": context.request, "sorted_by": sorted_by}
    return {"shown": shown, "rows": rows, **page, **downloads(context, shown)}


def table_rows(table: Table, is_waiting: bool) -> list[dict[str, Any]]:
    best = table.best_cells()
    return [
        {
            "row": row,
            "cells": [
                {
                    "column": column,
                    "is_best": (number, place) in best,
                    "is_flagged": place in row.flagged,
                    "is_text": isinstance(cell, str),
                    **_texts(cell, column, is_waiting),
                }
                for place, (cell, column) in enumerate(zip(row.cells, table.columns, strict=True))
            ],
        }
        for number, row in enumerate(table.rows)
    ]


def _texts(cell: Cell, column: Column, is_waiting: bool) -> dict[str, str]:
    if (value := number_in(cell)) is None:
        return {"text": cell if isinstance(cell, str) else ""}
    if not isinstance(cell, Estimate):
        return {"text": column.show(value)}
    interval = "on its way" if is_waiting else "no interval"
    if cell.low is not None and cell.high is not None:
        interval = f"{column.show(cell.low)} to {column.show(cell.high)}"
    return {"text": column.show(value), "interval": interval}
