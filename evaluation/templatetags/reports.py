"""Template tags that show report items and their download buttons."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from annotation.scenes.filters import NONE
from evaluation.dashboard.page import query_of
from pipeline.reporting import Cell, Column, ReportItem, Row, Table, number_in
from pipeline.stats.resampling import Estimate

register = template.Library()
FORMAT_NAMES = {"tex": "LaTeX", "txt": "Text"}
PLACE_CLASSES = {None: "", 1: "best", 2: "second"}


@register.inclusion_tag("reports/_downloads.html", takes_context=True)
def downloads(context: template.RequestContext, item: ReportItem) -> dict[str, Any]:
    """Shows a download button for each of the item's formats.

    The page's context gives the links' base URL as `files`, and their query as `files_query`.
    """
    query = f"?{context['files_query']}" if context["files_query"] else ""
    links = [
        (
            FORMAT_NAMES.get(extension, extension.upper()),
            f"{context['files']}{item.key}.{extension}{query}",
        )
        for extension in item.formats
    ]
    return {"title": item.title, "links": links}


@register.inclusion_tag("reports/_item.html", takes_context=True)
def report_item(
    context: template.RequestContext, item: ReportItem, others: Sequence[ReportItem] = ()
) -> dict[str, Any]:
    """Shows a table, chart or paragraph as a card, with its notes and downloads.

    Those of `others` that are part of it are offered as files.
    """
    shown = {
        "item": item,
        "files_of_parts": [downloads(context, each) for each in others if each.part_of == item.key],
        **downloads(context, item),
    }
    if isinstance(item, Table):
        is_sortable = item.key == "ranking" and "sorted_by" in context
        shown |= {
            "rows": table_rows(item, bool(context.get("is_waiting"))),
            "headings": list(_headings(item, context if is_sortable else None)),
            "groups": [(g, is_sortable and _link_to(g.label, context)) for g in item.groups],
            "is_sortable": is_sortable,
        }
    return shown


def _link_to(heading: str, page: template.RequestContext) -> str:
    """Returns the query of the ranking on the one dataset with this heading."""
    dataset = next(part.dataset for part in page["leaderboard"].parts if part.heading == heading)
    return query_of(
        dict(page.request.GET.lists()) | {"dataset": dataset or NONE, "sort_dataset": ""}
    )


def _headings(table: Table, page: template.RequestContext | None) -> Iterator[dict[str, Any]]:
    """Yields what the template needs of each column. On the ranking's `page`, headings sort."""
    starts, groups = {group.places.start for group in table.groups}, table.groups
    first: str | None = page["leaderboard"].sort_dataset if page else None
    if first not in [group.label for group in groups]:
        first = groups[0].label if groups else ""
    for place, (column, basis) in enumerate(zip(table.columns, table.bases, strict=True)):
        heading = {"column": column, "basis": basis, "opens": place in starts}
        if page and column.key:
            order = {"sort": column.key, "sort_dataset": column.group}
            heading["link"] = query_of(dict(page.request.GET.lists()) | order)
            heading["is_sorted"] = (column.key, column.group) == (page["sorted_by"], first)
        yield heading


@register.simple_tag
def swatch(colour: str, dash: str) -> str:
    """Shows a short line in a run's colour and dashes."""
    return format_html(
        '<svg class="swatch" viewBox="0 0 28 10" aria-hidden="true">'
        '<path d="M0 5h28" stroke="{}" stroke-dasharray="{}"/></svg>',
        colour,
        dash or "none",
    )


def table_rows(table: Table, is_waiting: bool) -> list[tuple[Row, str]]:
    """Returns each row with its cells as HTML. A template is ten times slower on large tables."""
    places, starts = table.places(), {group.places.start for group in table.groups}

    def cell(number: int, place: int, row: Row, column: Column) -> str:
        content, style = row.cells[place], PLACE_CLASSES[places.get((number, place))]
        if isinstance(content, str):
            return f'<td class="words">{escape(content)}</td>'
        shown = _number_html(content, column, row.marks(place), is_waiting)
        if place in starts:
            style = f"{style} opens".lstrip()
        return f'<td data-metric="{escape(column.key)}" class="{style}">{shown}</td>'

    return [
        (row, mark_safe("".join(cell(number, p, row, c) for p, c in enumerate(table.columns))))
        for number, row in enumerate(table.rows)
    ]


def _number_html(cell: Cell, column: Column, marks: str, is_waiting: bool) -> str:
    if (value := number_in(cell)) is None:
        return '<span class="muted">–</span>'
    shown = f'<span class="value">{escape(column.show(value))}</span>'
    if marks:
        shown += f"<sup>{marks}</sup>"
    if not isinstance(cell, Estimate):
        return shown
    interval = "on its way" if is_waiting else "no interval"
    if cell.low is not None and cell.high is not None:
        interval = f"{column.show(cell.low)} to {column.show(cell.high)}"
    return f'{shown}<span class="interval">{interval}</span>'
