"""The attention report: the paper's Figures 3 and 4, and the runs' scores against fixations."""

from typing import Any

from rest_framework import serializers

from annotation.scenes.filters import SceneFilter, SceneFilterSerializer
from evaluation.attention.analysis import analysis_of
from evaluation.attention.figures import Figures
from evaluation.attention.scores import score_table
from evaluation.attention.viewing_filter import ViewingFilter, choose_study, viewing_studies
from evaluation.results.statistics_cache import StatisticsCache
from pipeline.reporting import ReportItem


class AttentionChoice(SceneFilterSerializer):
    study = serializers.IntegerField(
        default=None, help_text="A gaze or pointer study. Default: the newest with answers."
    )


def items(cache: StatisticsCache, choice: dict[str, Any]) -> list[ReportItem]:
    """Returns the items that are ready for the chosen study and scenes."""
    study = choose_study(viewing_studies(cache.project), choice["study"])
    if study is None or not (selection := ViewingFilter(study, SceneFilter.of(choice))).scenes:
        return []
    found, scores = analysis_of(cache, selection), score_table(cache, selection)
    return [*(Figures(selection, found).all() if found else ()), *([scores] if scores else ())]
