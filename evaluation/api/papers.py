from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import OwnedView
from annotation.models import Project
from evaluation.api.figures import CoverageSerializer, EstimateSerializer
from evaluation.api.runs import TruthChoice
from evaluation.papers.catalogue import REPRODUCTIONS
from evaluation.papers.tables import SHIPPED, Choice, Reproduction
from evaluation.training import FOLDS, SPLIT
from evaluation.truth_sources import source_named

TRAININGS = {SHIPPED: "As they ship", FOLDS: "Cross-validated here", SPLIT: "Fixed split here"}


class PaperChoice(TruthChoice):
    training = serializers.ChoiceField(list(TRAININGS.items()), default=SHIPPED)


class LineSerializer(serializers.Serializer):
    name = serializers.CharField(source="label")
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


def paper_choice(project: Project, given: dict[str, Any]) -> Choice:
    return Choice(project, source_named(project, given["truth"]), given["training"])


class PaperTable(OwnedView):
    def reproduction(self) -> Reproduction:
        if self.kwargs["table"] not in REPRODUCTIONS:
            raise Http404(f"Choose a table from {', '.join(REPRODUCTIONS)}.")
        return REPRODUCTIONS[self.kwargs["table"]]

    @extend_schema(parameters=[PaperChoice], responses=TableSerializer)
    def get(self, request: Request, pk: int, table: str) -> Response:
        """A paper's table, such as desingh-table-1, with this project's figures."""
        reproduction = self.reproduction()
        found = reproduction.read(paper_choice(self.subject, self.given(PaperChoice)))
        return Response(TableSerializer(vars(reproduction) | vars(found)).data)

    @extend_schema(request=PaperChoice, responses={202: None})
    def post(self, request: Request, pk: int, table: str) -> Response:
        """Starts the work that the table lacks."""
        self.reproduction().produce(paper_choice(self.subject, self.given(PaperChoice)))
        return Response(status=202)
