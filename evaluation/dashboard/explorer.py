"""Puts a project's scenes in order of where methods fail, or of where two of them differ."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from evaluation.dashboard.links import explains_choices
from evaluation.dashboard.page import Context, board_page, query_of
from evaluation.dashboard.views import metric_choice
from evaluation.models import Run
from evaluation.reports.catalogue import RANKING, Choice
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.mask_scores import scene_subsets
from evaluation.results.queries import ExplorerChoice
from pipeline.errors import ChoiceError
from pipeline.metrics.dataset import Metric


@dataclass(frozen=True)
class Order:
    """`places` are in the matrix. `values` has what each of its scenes is ordered by."""

    places: np.ndarray
    values: np.ndarray
    run: Run | None
    against: Run | None


def order_scenes(
    board: Leaderboard, metric: Metric, order: str, run: int | None, against: int | None
) -> Order:
    """By one run's score, the mean of all, or the gap to another. Unscored scenes come last."""
    matrix = board.matrix
    first = board.run_named(run, "run", matrix.entries)
    second = board.run_named(against, "against", matrix.entries)
    table = matrix.table([first] if first else board.runs, metric.key)
    values = table.mean(axis=1) if table.shape[1] else np.full(len(table), np.nan)
    if second:
        values = values - matrix.entries[second][metric.key]
    rising = (order == "worst") == metric.higher_is_better
    places = np.argsort(values if rising else -values, kind="stable")
    return Order(np.arange(len(values)) if order == "name" else places, values, first, second)


SCENES_PER_PAGE = 12


@explains_choices
def explorer(request: HttpRequest, pk: int) -> HttpResponse:
    def read(board: Leaderboard, choice: Choice) -> Context:
        metric, kinds = board.mask_metric(), _kinds(board)
        order = order_scenes(board, metric, choice["order"], choice["run"], choice["against"])
        places = order.places
        ticked = board.scenes_named(choice["scenes"])
        if kind := choice["kind"]:
            if kind not in kinds:
                raise ChoiceError(f"No scene of this project is under “{kind}”.", "kind")
            ids = np.array([scene.pk for scene in board.matrix.scenes])
            places = places[np.isin(ids[places], kinds[kind])]
        page = Paginator(places.tolist(), SCENES_PER_PAGE).get_page(request.GET.get("page"))
        runs = list(dict.fromkeys(filter(None, [order.run, order.against, *board.matrix.entries])))
        shown = {board.matrix.scenes[place].pk for place in page}
        scene_query = query_of({name: board.pinned[name] for name in ("truth", "profile")})
        return metric_choice(board) | {
            "order": order,
            "kinds": sorted(kinds),
            "runs": runs,
            "page": page,
            "lines": _lines(board, metric, order, runs, list(page), choice["show"]),
            "scene_query": scene_query.removeprefix("?"),
            "ticked_elsewhere": [scene.pk for scene in ticked if scene.pk not in shown],
        }

    fixed = {"page_name": "gallery", "question": "Where does it fail?"}
    return board_page(
        request, pk, "dashboard/explorer.html", RANKING, read, ExplorerChoice, **fixed
    )


def _kinds(board: Leaderboard) -> dict[str, list[int]]:
    """The ids of the scenes under each label, such as "Tag: dim"."""
    return {
        f"{name.capitalize()}: {kind}": ids
        for name, kinds in scene_subsets(board.project).items()
        for kind, ids in kinds.items()
    }


def _lines(
    board: Leaderboard, metric: Metric, order: Order, runs: list[Run], places: list[int], show: str
) -> list[dict[str, Any]]:
    matrix = board.matrix
    scenes = board.project.scenes.in_bulk([matrix.scenes[place].pk for place in places])
    found = board.source.truths.filter(scene__in=scenes) if board.source else ()
    truths = {truth.scene_id: truth for truth in found}

    view = "api:summary" if show == "summaries" else "api:map"

    def cell(run: Run, place: int) -> dict[str, Any]:
        entry = matrix.entries[run][place]
        return {
            "run": run,
            "picture": reverse(view, args=[entry["map"]]),
            "absence": matrix.absence(run, place),
            "value": "" if math.isnan(entry[metric.key]) else f"{entry[metric.key]:.3f}",
        }

    return [
        {
            "scene": scenes[pk],
            "truth": truths.get(pk),
            "value": None if math.isnan(value := float(order.values[place])) else value,
            "cells": [cell(run, place) for run in runs],
        }
        for place in places
        if (pk := matrix.scenes[place].pk) in scenes
    ]
