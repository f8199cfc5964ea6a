from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse

from annotation.access import fetch
from annotation.models import GroundTruth, Participant, Project
from annotation.views.base import project_page
from evaluation.api.figures import LeaderboardChoice
from evaluation.charts import curve_charts
from evaluation.comparison import compare
from evaluation.coverage import missing_map
from evaluation.leaderboard import (
    COLUMNS,
    HEADLINES,
    KEPT,
    MOS,
    Leaderboard,
    Row,
    leaderboard,
    standing,
)
from evaluation.views.choices import chosen
from pipeline.metrics.dataset import METRICS, Metric
from pipeline.metrics.intervals import Estimate

SCENES_SHOWN = 3
# Below this many groups, resampled intervals tend to be too narrow.
FEW_GROUPS = 30


@dataclass(frozen=True)
class Cell:
    metric: Metric
    estimate: Estimate | None
    is_best: bool
    is_handicapped: bool


def dashboard(request: HttpRequest, pk: int) -> HttpResponse:
    project = fetch(Project, request, pk)
    board = leaderboard(project, **chosen(request, LeaderboardChoice))
    source = board.masks.source if board.masks else None
    columns = _columns(board, everything="all" in request.GET)
    examples = board.masks.coverage.scenes if board.masks else []
    return project_page(
        request,
        "dashboard/dashboard.html",
        project,
        section="dashboard",
        board=board,
        source=source,
        listed=project.runs.filter(is_listed=True),
        columns=[(metric, _count(board, metric)) for metric in columns],
        rows=_rows(board, columns),
        charts=curve_charts(board.masks) if board.masks and board.masks.by_run else {},
        comparisons=compare(
            board.outputs, (examples or board.outputs.scenes)[:SCENES_SHOWN], source
        ),
        has_both_states=source
        and source.count(GroundTruth.State.PROVISIONAL)
        and source.count(GroundTruth.State.COMPLETE),
        has_figures=any(row.estimates for row in board.rows),
        has_binary=any(row.is_binary for row in board.rows),
        lacks_common_scene=_lacks_common_scene(board),
        few_groups=FEW_GROUPS,
        visitors=_visitors(project),
    )


def _lacks_common_scene(board: Leaderboard) -> bool:
    runs = [row.run for row in board.rows]
    return len(runs) > 1 and all(missing_map(board.outputs, runs, s) for s in board.outputs.scenes)


def _columns(board: Leaderboard, everything: bool) -> list[Metric]:
    filled = {key for row in board.rows for key in row.estimates}
    return [
        metric
        for key, metric in COLUMNS.items()
        if key in (*HEADLINES, board.ranked_by)
        or (key in filled and (everything or key not in METRICS))
    ]


def _count(board: Leaderboard, metric: Metric) -> str:
    if metric is MOS and board.opinion and board.opinion.by_run:
        return f"n = {len(board.opinion.coverage.scenes)}"
    counts = [row.estimates[metric.key].n for row in board.rows if metric.key in row.estimates]
    return f"n = {counts[0]}" if counts else ""


def _rows(board: Leaderboard, columns: list[Metric]) -> list[dict[str, Any]]:
    def place(row: Row, metric: Metric) -> int | None:
        """Equal figures share a place."""
        if (value := row.value(metric.key)) is None:
            return None
        others = (standing(other.value(metric.key), metric) for other in board.rows)
        return 1 + sum(other < standing(value, metric) for other in others)

    def cell(row: Row, metric: Metric) -> Cell:
        is_best = metric is not KEPT and len(board.rows) > 1 and place(row, metric) == 1
        is_handicapped = row.is_binary and metric.handicaps_binary
        return Cell(metric, row.estimates.get(metric.key), is_best, is_handicapped)

    return [
        {
            "run": row.run,
            "place": place(row, COLUMNS[board.ranked_by]),
            "is_binary": row.is_binary,
            "cells": [cell(row, metric) for metric in columns],
        }
        for row in board.rows
    ]


def _visitors(project: Project) -> dict[str, Participant]:
    """The demo's links for trying each kind of task."""
    if not project.is_demo:
        return {}
    people = Participant.objects.filter(study__project=project, is_simulated=False)
    return {person.study.kind: person for person in people.select_related("study").order_by("-id")}
