"""The API for the leaderboard, its curves and its significance tests."""

from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import OwnedView
from evaluation.reports.assumptions import Assumptions
from evaluation.results.columns import SECONDS
from evaluation.results.leaderboard import Leaderboard, Row
from evaluation.results.matrix import Coverage
from evaluation.results.queries import LeaderboardChoice
from evaluation.results.statistics_cache import StatisticsCache, retry_stale_reads
from evaluation.scene_types.accuracy import Accuracy, ClassifierScores


class EstimateSerializer(serializers.Serializer):
    value = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(allow_null=True, help_text="Of the 95% interval.")
    high = serializers.FloatField(allow_null=True)
    n = serializers.IntegerField(help_text="Scenes; for MOS, votes.")


class CoverageSerializer(serializers.Serializer):
    scenes = serializers.ListField(child=serializers.CharField())
    left_out = serializers.SerializerMethodField(help_text="Scenes by reason.")

    def get_left_out(self, coverage: Coverage) -> dict[str, list[str]]:
        return {why: list(map(str, scenes)) for why, scenes in coverage.left_out.items()}


class RowSerializer(serializers.Serializer):
    run = serializers.IntegerField(source="run.pk")
    method = serializers.CharField(source="run.method")
    name = serializers.CharField(source="run.label")
    is_binary = serializers.BooleanField()
    is_overlap_unknown = serializers.BooleanField(source="run.is_overlap_unknown")
    trained_on = serializers.ListField(
        source="run.trained_on",
        child=serializers.CharField(),
        allow_null=True,
        help_text="The datasets that its uploader declared. Null: not declared.",
    )
    assumed = serializers.SerializerMethodField(
        help_text="How many scenes' maps rest on an assumed camera, depth unit or depth range."
    )
    figures = serializers.SerializerMethodField()
    seconds = EstimateSerializer(
        source="estimates.seconds", allow_null=True, help_text="The median time for one map."
    )

    def get_assumed(self, row: Row) -> dict[str, int]:
        return self.context["assumed"].counts(row.run)

    @extend_schema_field(serializers.DictField(child=EstimateSerializer()))
    def get_figures(self, row: Row) -> dict[str, Any]:
        """The scores by metric, without the run time, which differs when a run is repeated."""
        return {key: vars(found) for key, found in row.estimates.items() if key != SECONDS.key}


class MasksSerializer(serializers.Serializer):
    truth = serializers.CharField(source="source.key")
    protocol = serializers.CharField(source="profile.protocol")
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
    confusion = serializers.SerializerMethodField(help_text="Scenes by true, then predicted type.")

    def get_confusion(self, accuracy: Accuracy) -> dict[str, dict[str, int]]:
        counts: dict[str, dict[str, int]] = {}
        for (true, predicted), count in sorted(accuracy.confusion.items()):
            counts.setdefault(true, {})[predicted] = count
        return counts


class TypesSerializer(serializers.Serializer):
    classifier = serializers.CharField(source="classifier.name")
    coverage = CoverageSerializer()
    whole = AccuracySerializer(allow_null=True, help_text="On whole pictures.")
    chance = serializers.FloatField(
        allow_null=True, help_text="The accuracy of always answering the commonest type."
    )
    runs = serializers.SerializerMethodField()
    error = serializers.CharField(help_text="Why the classifier could not be trained.")

    @extend_schema_field(serializers.DictField(child=AccuracySerializer()))
    def get_runs(self, scores: ClassifierScores) -> dict[str, Any]:
        return {run.label: AccuracySerializer(found).data for run, found in scores.by_run.items()}


class DatasetResultsSerializer(serializers.Serializer):
    ranked_by = serializers.CharField()
    rows = serializers.SerializerMethodField()
    set_aside = serializers.SerializerMethodField(help_text="Why a run has no row.")
    masks = MasksSerializer(allow_null=True)
    opinion = OpinionSerializer(allow_null=True)
    types = TypesSerializer(many=True)

    @extend_schema_field(RowSerializer(many=True))
    def get_rows(self, leaderboard: Leaderboard) -> Any:
        context = {"assumed": Assumptions.of(leaderboard)}
        return RowSerializer(leaderboard.rows, many=True, context=context).data

    def get_set_aside(self, leaderboard: Leaderboard) -> dict[str, str]:
        return {
            run.label: why for run, why in (leaderboard.set_aside | leaderboard.lacking).items()
        }


class LeaderboardSerializer(DatasetResultsSerializer):
    datasets = serializers.SerializerMethodField(
        help_text="The same within each dataset, by its name. Empty if no scene has a dataset."
    )

    @extend_schema_field(serializers.DictField(child=DatasetResultsSerializer()))
    def get_datasets(self, leaderboard: Leaderboard) -> dict[str, Any]:
        parts = leaderboard.parts if leaderboard.is_split or leaderboard.dataset else []
        return {part.dataset: DatasetResultsSerializer(part).data for part in parts}


class CurvesSerializer(serializers.Serializer):
    dataset = serializers.CharField()
    run = serializers.IntegerField()
    curves = serializers.DictField(child=serializers.ListField(child=serializers.FloatField()))


class DifferenceSerializer(serializers.Serializer):
    dataset = serializers.CharField()
    first = serializers.IntegerField(help_text="A run.")
    second = serializers.IntegerField()
    gap = EstimateSerializer(help_text="The first run's score minus the second's.")
    p = serializers.FloatField()
    holm = serializers.FloatField(help_text="The p-value with Holm's correction over all pairs.")
    holds = serializers.BooleanField(
        source="is_significant", help_text="Whether the difference is significant."
    )


class LeaderboardView(OwnedView):
    def respond(self, read: Callable[[Leaderboard], Any]) -> Response:
        """Responds with `read(leaderboard)`. Unlike a page, it waits for slow statistics."""
        choice = self.validated(LeaderboardChoice) | {"all": True}
        return Response(
            retry_stale_reads(lambda: read(Leaderboard.of(StatisticsCache(self.subject), choice)))
        )


class Ranking(LeaderboardView):
    @extend_schema(parameters=[LeaderboardChoice], responses=LeaderboardSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Every run's scores, with their 95% intervals and the scenes that they are based on.

        With several datasets, `datasets` has the comparison within each. `rows` then pools them,
        and a run that lacks one has no pooled scores against the ground truth.
        """
        return self.respond(lambda leaderboard: LeaderboardSerializer(leaderboard).data)


class Curves(LeaderboardView):
    @extend_schema(parameters=[LeaderboardChoice], responses=CurvesSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Mean precision, recall, tpr, fpr, f, e, iou, dice and ber at the thresholds 0 to 255."""

        def read(leaderboard: Leaderboard) -> Any:
            curves = [
                {"dataset": part.dataset, "run": run.pk, "curves": found}
                for part in leaderboard.parts
                if part.masks and "f_max" in leaderboard.profile.metrics
                for run, found in part.masks.curves.items()
            ]
            return CurvesSerializer(curves, many=True).data

        return self.respond(read)


class Differences(LeaderboardView):
    @extend_schema(parameters=[LeaderboardChoice], responses=DifferenceSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Paired significance tests of every two runs in a dataset, in the metric `sort`."""

        def read(leaderboard: Leaderboard) -> Any:
            pairs = [
                vars(pair)
                | {
                    "dataset": part.dataset,
                    "first": tests.runs[pair.first].pk,
                    "second": tests.runs[pair.second].pk,
                    "is_significant": pair.is_significant,
                }
                for part in leaderboard.parts
                if (tests := part.tests(leaderboard.ranked_by))
                for pair in tests.differences or ()
            ]
            return DifferenceSerializer(pairs, many=True).data

        return self.respond(read)
