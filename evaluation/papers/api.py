"""The API for reading a paper's table, and for starting the work that it needs."""

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import OwnedView
from evaluation.papers.report import REPRODUCTIONS
from evaluation.papers.tables import Reproduction, paper_choice
from evaluation.results.api import CoverageSerializer, EstimateSerializer
from evaluation.results.queries import PaperChoice
from evaluation.results.statistics_cache import StatisticsCache, retry_stale_reads


class LineSerializer(serializers.Serializer):
    name = serializers.CharField(source="label")
    dataset = serializers.CharField(help_text="Empty if the table has one group of columns.")
    badges = serializers.ListField(child=serializers.CharField())
    is_trained = serializers.BooleanField(help_text="Declared trained on this dataset.")
    cells = serializers.ListField(child=EstimateSerializer(allow_null=True))
    published = serializers.ListField(child=serializers.FloatField(allow_null=True))


class TableSerializer(serializers.Serializer):
    title = serializers.CharField()
    columns = serializers.ListField(child=serializers.CharField())
    published_on = serializers.CharField()
    lines = LineSerializer(many=True)
    coverage = CoverageSerializer(allow_null=True)
    lacks = serializers.CharField(help_text="What a POST would add.")
    notes = serializers.ListField(child=serializers.CharField())
    hints = serializers.ListField(
        child=serializers.CharField(), help_text="What to do about those."
    )
    caveats = serializers.ListField(child=serializers.CharField())


class PaperTable(OwnedView):
    def reproduction(self) -> Reproduction:
        if self.kwargs["table"] not in REPRODUCTIONS:
            raise Http404(f"Choose a table from {', '.join(REPRODUCTIONS)}.")
        return REPRODUCTIONS[self.kwargs["table"]]

    @extend_schema(parameters=[PaperChoice], responses=TableSerializer)
    def get(self, request: Request, pk: int, table: str) -> Response:
        """Returns a paper's table, such as desingh-table-1, with this project's scores."""
        reproduction = self.reproduction()
        choice = paper_choice(StatisticsCache(self.subject), self.validated(PaperChoice))
        found = retry_stale_reads(lambda: reproduction.read(choice))
        more = {"columns": [c.label for c in reproduction.columns], "coverage": found.coverage}
        return Response(TableSerializer(vars(reproduction) | vars(found) | more).data)

    @extend_schema(request=PaperChoice, responses={202: None})
    def post(self, request: Request, pk: int, table: str) -> Response:
        """Starts the work that the table lacks."""
        self.reproduction().produce(
            paper_choice(StatisticsCache(self.subject), self.validated(PaperChoice))
        )
        return Response(status=202)
