"""Serializers that validate the query parameters of the dashboard's pages and of their API."""

from rest_framework import serializers

from annotation.scenes.filters import SceneFilterSerializer
from evaluation.papers.tables import EXISTING, SHIPPED
from evaluation.results.columns import COLUMNS
from evaluation.results.leaderboard import NOTHING
from evaluation.runs.api import TruthChoice, id_list
from evaluation.runs.training import FOLDS, SPLIT
from pipeline.metrics.profiles import DEFAULT, PROFILES
from pipeline.reporting import OPTIONAL_PARTS

TRAININGS = {
    EXISTING: "This project's runs",
    SHIPPED: "Shipped models",
    FOLDS: "Cross-validated here",
    SPLIT: "Fixed split here",
}


def optional_id(help_text: str) -> serializers.IntegerField:
    return serializers.IntegerField(default=None, allow_null=True, help_text=help_text)


class ScoringChoice(TruthChoice, SceneFilterSerializer):
    """Chooses what runs are judged against, on which scenes and by whose conventions."""

    rating = optional_id("A rating study.")
    provisional = serializers.BooleanField(
        default=False, help_text="Use the scenes that still lack answers, not the complete ones."
    )
    profile = serializers.ChoiceField(
        list(PROFILES),
        default=DEFAULT.key,
        help_text="Another than the default is scored when first asked for: wait for that job.",
    )


class LeaderboardChoice(ScoringChoice):
    """Adds the runs to compare, and their order."""

    runs = id_list("Default: every listed run.")
    sort = serializers.ChoiceField(
        list(COLUMNS), default=None, allow_null=True, help_text="The metric to rank and test by."
    )


class BoardChoice(LeaderboardChoice):
    """Adds the parameters that only the dashboard's pages have."""

    columns = serializers.ListField(
        child=serializers.ChoiceField([(key, metric.label) for key, metric in COLUMNS.items()]),
        default=list,
        help_text="The ranking's columns. Default: AUC, adaptive F and E, S, MAE and MOS.",
    )
    all = serializers.BooleanField(default=False, help_text="Without `columns`: every column.")
    hide = serializers.ListField(
        child=serializers.ChoiceField([*OPTIONAL_PARTS, NOTHING]),
        default=list,
        help_text="What to leave out of the ranking. Default: with several datasets, intervals.",
    )
    sort_dataset = serializers.CharField(
        default=None,
        allow_null=True,
        trim_whitespace=False,
        help_text="The dataset whose scores order the rows. Default: the first.",
    )


class LegendChoice(serializers.Serializer):
    """Chooses what a chart's file leaves out."""

    unticked = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        default=list,
        help_text="The names of runs to leave out of a chart that has a legend of runs.",
    )


class FigureChoice(BoardChoice):
    """Adds what the figure of scenes by methods shows."""

    show = serializers.ChoiceField(["maps", "summaries"], default="maps")
    scenes = id_list("Default: five, from the easiest to the hardest.")


class ExplorerChoice(FigureChoice):
    """Adds how the gallery of scenes is ordered."""

    order = serializers.ChoiceField(["worst", "best", "name"], default="worst")
    run = optional_id("Whose scores order the scenes. Default: the mean of all.")
    against = optional_id("Order by the gap between `run` and this one.")


class PaperChoice(ScoringChoice):
    """Adds the training behind a paper's tables."""

    training = serializers.ChoiceField(list(TRAININGS.items()), default=EXISTING)


class RunChoice(SceneFilterSerializer):
    """Chooses the run whose summaries the scene classifiers are judged on."""

    run = optional_id("Whose summaries. Default: whole pictures.")
