"""The attention report: the paper's Figures 3 and 4, and the runs' scores against fixations."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rest_framework import serializers

from annotation.scenes.filters import SceneFilter, SceneFilterSerializer
from annotation.studies.participants.identities import public_name
from evaluation.attention.analysis import analysis_of
from evaluation.attention.figures import Figures
from evaluation.attention.scores import score_table
from evaluation.attention.viewing_filter import ViewingFilter, choose_study, viewing_studies
from evaluation.models import Run
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.statistics_cache import StatisticsCache
from pipeline.reporting import ReportItem


class AttentionChoice(SceneFilterSerializer):
    study = serializers.IntegerField(
        default=None, help_text="A gaze or pointer study. Default: the newest with answers."
    )


def items(cache: StatisticsCache, choice: dict[str, Any]) -> list[ReportItem]:
    """Returns the items that are ready for the chosen study and scenes."""
    study = choose_study(viewing_studies(cache.project), choice["study"])
    return _items(cache, ViewingFilter(study, SceneFilter.of(choice))) if study else []


def leaderboard_items(leaderboard: Leaderboard) -> Iterator[ReportItem]:
    """Yields every study's items, on a leaderboard's scenes and with only its runs.

    With several studies, each item's title names its study and its key ends in the study's number.
    """
    studies = reversed(viewing_studies(leaderboard.project))
    viewed = [
        found for s in studies if (found := ViewingFilter(s, leaderboard.scene_filter)).scenes
    ]
    for number, selection in enumerate(viewed, 1):
        name = public_name(selection.study)
        for item in _items(leaderboard.cache, selection, leaderboard.chosen):
            named = replace(item, key=f"{item.key}-{number}", title=f"{name}: {item.title}")
            yield named if len(viewed) > 1 else item


def _items(
    cache: StatisticsCache, selection: ViewingFilter, runs: list[Run] | None = None
) -> list[ReportItem]:
    if not selection.scenes:
        return []
    if runs is None:
        runs = list(cache.project.runs.filter(is_listed=True).prefetch_related("trained_models"))
    found, scores = analysis_of(cache, selection), score_table(cache, selection, runs)
    return [*(Figures(selection, found).all() if found else ()), *([scores] if scores else ())]
