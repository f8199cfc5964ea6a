"""The queries of the dashboards, which pages and the API check alike."""

from rest_framework import serializers

from evaluation.papers.tables import SHIPPED
from evaluation.results.leaderboard import COLUMNS
from evaluation.runs.api import TruthChoice, id_list
from evaluation.runs.training import FOLDS, SPLIT
from pipeline.metrics.profiles import DEFAULT, PROFILES

TRAININGS = {SHIPPED: "As they ship", FOLDS: "Cross-validated here", SPLIT: "Fixed split here"}


def optional_id(help_text: str) -> serializers.IntegerField:
    return serializers.IntegerField(default=None, allow_null=True, help_text=help_text)


class LeaderboardChoice(TruthChoice):
    rating = optional_id("A rating study.")
    runs = id_list("Default: every listed run.")
    provisional = serializers.BooleanField(
        default=False, help_text="Use the scenes that still lack answers, not the complete ones."
    )
    sort = serializers.ChoiceField(
        list(COLUMNS), default=None, allow_null=True, help_text="The metric to rank and test by."
    )
    profile = serializers.ChoiceField(
        list(PROFILES),
        default=DEFAULT.key,
        help_text="Another than the default is scored when first asked for: wait for that job.",
    )


class BoardChoice(LeaderboardChoice):
    all = serializers.BooleanField(default=False, help_text="Every variant of F and E.")


class FigureChoice(BoardChoice):
    show = serializers.ChoiceField(["maps", "summaries"], default="maps")
    scenes = id_list("Default: five, from the easiest to the hardest.")


class ExplorerChoice(FigureChoice):
    order = serializers.ChoiceField(["worst", "best", "name"], default="worst")
    run = optional_id("Whose scores order the scenes. Default: the mean of all.")
    against = optional_id("Order by the gap between `run` and this one.")
    kind = serializers.CharField(default="", allow_blank=True, trim_whitespace=False)


class PaperChoice(TruthChoice):
    training = serializers.ChoiceField(list(TRAININGS.items()), default=SHIPPED)


class RunChoice(serializers.Serializer):
    run = optional_id("Whose summaries. Default: whole pictures.")
