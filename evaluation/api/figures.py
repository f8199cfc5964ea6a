"""The dashboard's figures, as data."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import OwnedView
from evaluation.api.runs import TruthChoice, id_list
from evaluation.coverage import Coverage
from evaluation.leaderboard import COLUMNS, Leaderboard, leaderboard
from evaluation.scene_types.figures import Accuracy, TypeFigures
from pipeline.metrics.dataset import PROTOCOL


class LeaderboardChoice(TruthChoice):
    rating = serializers.IntegerField(default=None, allow_null=True, help_text="A rating study.")
    runs = id_list("Default: every listed run.")
    provisional = serializers.BooleanField(
        default=False, help_text="Use the scenes that still lack answers, not the complete ones."
    )
    sort = serializers.ChoiceField(list(COLUMNS), default=None, allow_null=True)


class EstimateSerializer(serializers.Serializer):
    value = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(allow_null=True, help_text="Of the 95% interval.")
    high = serializers.FloatField(allow_null=True)
    n = serializers.IntegerField(help_text="Scenes; for MOS, votes.")


class CoverageSerializer(serializers.Serializer):
    scenes = serializers.ListField(child=serializers.CharField())
    left_out = serializers.SerializerMethodField(help_text="Scenes by reason.")

    def get_left_out(self, coverage: Coverage) -> dict[str, list[str]]:
        return {why: [scene.name for scene in scenes] for why, scenes in coverage.left_out.items()}


class RowSerializer(serializers.Serializer):
    run = serializers.IntegerField(source="run.pk")
    method = serializers.CharField(source="run.method")
    name = serializers.CharField(source="run.label")
    is_binary = serializers.BooleanField()
    is_overlap_unknown = serializers.BooleanField(source="run.is_overlap_unknown")
    figures = serializers.DictField(source="estimates", child=EstimateSerializer())


class MasksSerializer(serializers.Serializer):
    truth = serializers.CharField(source="source.key")
    protocol = serializers.CharField(default=PROTOCOL)
    is_provisional = serializers.BooleanField()
    is_simulated = serializers.BooleanField(source="source.is_simulated")
    empty_masks = serializers.IntegerField()
    coverage = CoverageSerializer()


class OpinionSerializer(serializers.Serializer):
    rating = serializers.IntegerField(source="study.pk")
    is_simulated = serializers.BooleanField(source="study.has_simulated_answers")
    viewers = serializers.IntegerField()
    coverage = CoverageSerializer()


class AccuracySerializer(serializers.Serializer):
    accuracy = EstimateSerializer(source="right")
    kept = EstimateSerializer()
    confusion = serializers.SerializerMethodField(help_text="Scenes by true, then guessed type.")

    def get_confusion(self, accuracy: Accuracy) -> dict[str, dict[str, int]]:
        counts: dict[str, dict[str, int]] = {}
        for (true, guessed), count in sorted(accuracy.confusion.items()):
            counts.setdefault(true, {})[guessed] = count
        return counts


class TypesSerializer(serializers.Serializer):
    classifier = serializers.CharField(source="classifier.name")
    coverage = CoverageSerializer()
    whole = AccuracySerializer(allow_null=True, help_text="On whole pictures.")
    runs = serializers.SerializerMethodField()
    error = serializers.CharField(help_text="Why the classifier could not be trained.")

    @extend_schema_field(serializers.DictField(child=AccuracySerializer()))
    def get_runs(self, figures: TypeFigures) -> dict[str, Any]:
        return {run.label: AccuracySerializer(found).data for run, found in figures.by_run.items()}


class LeaderboardSerializer(serializers.Serializer):
    ranked_by = serializers.CharField()
    rows = RowSerializer(many=True)
    set_aside = serializers.SerializerMethodField(help_text="Why a run has no row.")
    masks = MasksSerializer(allow_null=True)
    opinion = OpinionSerializer(allow_null=True)
    types = TypesSerializer(many=True)

    def get_set_aside(self, board: Leaderboard) -> dict[str, str]:
        return {run.label: reason for run, reason in board.set_aside.items()}


class CurvesSerializer(serializers.Serializer):
    run = serializers.IntegerField()
    curves = serializers.DictField(child=serializers.ListField(child=serializers.FloatField()))


class Ranking(OwnedView):
    @extend_schema(parameters=[LeaderboardChoice], responses=LeaderboardSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Every run's figures, with their intervals and the scenes that they rest on."""
        board = leaderboard(self.subject, **self.given(LeaderboardChoice))
        return Response(LeaderboardSerializer(board).data)


class Curves(OwnedView):
    @extend_schema(parameters=[LeaderboardChoice], responses=CurvesSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Mean precision, recall, tpr, fpr, f and e at the thresholds 0 to 255."""
        masks = leaderboard(self.subject, **self.given(LeaderboardChoice)).masks
        by_run = masks.by_run if masks else {}
        curves = [{"run": run.pk, "curves": found.curves} for run, found in by_run.items()]
        return Response(CurvesSerializer(curves, many=True).data)
