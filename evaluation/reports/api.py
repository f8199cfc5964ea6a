"""Every table, chart and paragraph of the dashboards, as data and as files."""

from collections.abc import Collection, Iterable
from typing import Any

from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import APIException
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import VERSION, OwnedView
from evaluation.attention.report import AttentionChoice
from evaluation.reports.catalogue import REPORTS
from evaluation.results.queries import FigureChoice, LegendChoice, PaperChoice, RunChoice
from evaluation.results.statistics_cache import StatisticsCache
from pipeline.reporting import ReportItem, to_json
from pipeline.reporting.curves import without_runs
from pipeline.reporting.files import MEDIA_TYPES, write

# Between them, these have the query parameters of every report.
QUERIES = [FigureChoice, AttentionChoice, PaperChoice, RunChoice]
file_schema = extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})


class StillComputing(APIException):
    status_code = 409
    default_detail = (
        "A worker is still computing these results. Ask again once the jobs have ended."
    )


class ReportSerializer(serializers.Serializer):
    is_whole = serializers.BooleanField(help_text="False while a worker is computing more items.")
    exhibits = serializers.ListField(child=serializers.DictField())


def send_file(content: bytes, name: str, extension: str) -> HttpResponse:
    """Returns `content` as a download called name.extension."""
    response = HttpResponse(content, content_type=MEDIA_TYPES[extension])
    response["Content-Disposition"] = content_disposition_header(True, f"{name}.{extension}") or ""
    response["Cache-Control"] = "private, no-cache"
    return response


def send_item(
    items: Iterable[ReportItem], name: str, extension: str, unticked: Collection[str]
) -> HttpResponse:
    """Returns the item with the key `name` as a download, or raises Http404.

    `unticked` are the labels of runs to leave out of a chart.
    """
    by_key = {item.key: item for item in items}
    if name not in by_key:
        raise Http404(f"Choose from {', '.join(by_key)}." if by_key else "There are no results.")
    item = without_runs(by_key[name], unticked) if unticked else by_key[name]
    return send_file(write(item, extension), name, extension)


class ReportView(OwnedView):
    """The base of the views that serve the report named in the address."""

    def items(self, *more: type[serializers.Serializer]) -> tuple[list[ReportItem], bool]:
        """Returns the report's items that are ready, and whether those are all of them.

        `more` has the query parameters that the view takes beside the report's.
        """
        if (report := REPORTS.get(self.kwargs["report"])) is None:
            raise Http404(f"Choose a report from {', '.join(REPORTS)}.")
        cache = StatisticsCache(self.subject)
        validated = self.validated(type("Query", (report.query, *more), {}))
        choice = {name: validated[name] for name in validated.keys() & report.query().fields}
        return report.ready_items(cache, choice), not cache.deferred


class ReportData(ReportView):
    @extend_schema(parameters=QUERIES, responses=ReportSerializer)
    def get(self, request: Request, pk: int, report: str) -> Response:
        """Returns a report's tables, charts and paragraphs. It takes the query of its page."""
        items, is_whole = self.items()
        return Response({"is_whole": is_whole, "exhibits": list(map(to_json, items))})


class ReportFile(ReportView):
    @extend_schema(operation_id="report_file", parameters=[*QUERIES, LegendChoice, VERSION])
    @file_schema
    def get(self, request: Request, pk: int, report: str, name: str, extension: str) -> Any:
        """Downloads one item of a report, by its key.

        A table comes as csv, xlsx or tex, a chart as svg, pdf or png, and a paragraph as txt or
        tex. Curves come as csv too.
        """
        items, is_whole = self.items(LegendChoice)
        if not is_whole and name not in {item.key for item in items}:
            raise StillComputing
        return send_item(items, name, extension, request.query_params.getlist("unticked"))
