"""Every table, chart and paragraph of the dashboards, as data and as files."""

from collections.abc import Iterable
from typing import Any

from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.module_loading import import_string
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import APIException
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import VERSION, OwnedView
from evaluation.attention.report import AttentionChoice
from evaluation.reports.report import REPORTS
from evaluation.results.queries import FigureChoice, PaperChoice, RunChoice
from evaluation.results.statistics_cache import StatisticsCache
from pipeline.reporting import ReportItem, to_json
from pipeline.reporting.files import MEDIA_TYPES, write

QUERIES = [FigureChoice, AttentionChoice, PaperChoice, RunChoice]
file_schema = extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})


class StillWorking(APIException):
    status_code = 409
    default_detail = "A worker is still on these figures. Ask again once the jobs have ended."


class ReportSerializer(serializers.Serializer):
    is_whole = serializers.BooleanField(help_text="False while a worker is making more exhibits.")
    exhibits = serializers.ListField(child=serializers.DictField())


def send_file(content: bytes, name: str, extension: str) -> HttpResponse:
    response = HttpResponse(content, content_type=MEDIA_TYPES[extension])
    response["Content-Disposition"] = content_disposition_header(True, f"{name}.{extension}") or ""
    response["Cache-Control"] = "private, no-cache"
    return response


def send_exhibit(exhibits: Iterable[ReportItem], name: str, extension: str) -> HttpResponse:
    by_key = {exhibit.key: exhibit for exhibit in exhibits}
    if name not in by_key:
        raise Http404(f"Choose from {', '.join(by_key)}." if by_key else "There are no figures.")
    return send_file(write(by_key[name], extension), name, extension)


class ReportView(OwnedView):
    def exhibits(self) -> tuple[list[ReportItem], bool]:
        if (report := REPORTS.get(self.kwargs["report"])) is None:
            raise Http404(f"Choose a report from {', '.join(REPORTS)}.")
        cache = StatisticsCache(self.subject)
        return report.so_far(
            cache, self.validated(import_string(report.choice))
        ), not cache.deferred


class ReportData(ReportView):
    @extend_schema(parameters=QUERIES, responses=ReportSerializer)
    def get(self, request: Request, pk: int, report: str) -> Response:
        """The tables, charts and paragraphs of one page. It takes that page's query."""
        exhibits, is_whole = self.exhibits()
        return Response({"is_whole": is_whole, "exhibits": list(map(to_json, exhibits))})


class ReportFile(ReportView):
    @extend_schema(operation_id="report_file", parameters=[*QUERIES, VERSION])
    @file_schema
    def get(self, request: Request, pk: int, report: str, name: str, extension: str) -> Any:
        """One exhibit by its key: a table as csv, xlsx or tex, a chart as svg, pdf or png."""
        exhibits, is_whole = self.exhibits()
        if not is_whole and name not in {exhibit.key for exhibit in exhibits}:
            raise StillWorking
        return send_exhibit(exhibits, name, extension)
