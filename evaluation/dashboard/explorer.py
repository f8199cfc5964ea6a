"""The Explorer page: scenes in order of where methods fail, or of where two of them differ."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.urls import reverse

from annotation.models import Project
from evaluation.dashboard.page import Context, explains_choices, leaderboard_page, query_of
from evaluation.dashboard.views import metric_choice
from evaluation.models import Run
from evaluation.reports.catalogue import RANKING, Choice
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.queries import ExplorerChoice
from evaluation.results.statistics_cache import StatisticsCache, retry_stale_reads
from pipeline.errors import InputError
from pipeline.metrics.dataset import Metric

SCENES_PER_PAGE = 12


@dataclass(frozen=True)
class Order:
    """An order of the scenes, and the runs that it is based on.

    `places` are the result matrix's row numbers, sorted. `values` has the sort key of each row.
    """

    places: np.ndarray
    values: np.ndarray
    run: Run | None
    against: Run | None


def order_scenes(
    leaderboard: Leaderboard, metric: Metric, order: str, run: int | None, against: int | None
) -> Order:
    """Orders scenes by one run's score, by the mean of all, or by the gap between two runs.

    The mean is of the runs that have the scene's dataset. Scenes without a score come last.
    """
    matrix = leaderboard.matrix
    first = leaderboard.run_named(run, "run", matrix.states)
    second = leaderboard.run_named(against, "against", matrix.states)
    values = np.full(len(matrix.scenes), np.nan)
    for part in leaderboard.parts:
        if runs := [first] if first else part.runs:
            is_own = np.isin(matrix.ids, part.matrix.ids)
            values[is_own] = part.matrix.table(runs, metric.key).mean(1)
    if second:
        values = values - matrix.entry(second, metric.key)
    rising = (order == "worst") == metric.higher_is_better
    places = np.argsort(values if rising else -values, kind="stable")
    return Order(np.arange(len(values)) if order == "name" else places, values, first, second)


@explains_choices
def explorer(request: HttpRequest, pk: int) -> HttpResponse:
    """Shows one page of scenes in the chosen order, each with every run's map and score."""

    def read(leaderboard: Leaderboard, choice: Choice) -> Context:
        metric = leaderboard.mask_metric()
        order = order_scenes(leaderboard, metric, choice["order"], choice["run"], choice["against"])
        places = order.places
        ticked = leaderboard.scenes_named(choice["scenes"])
        page = Paginator(places.tolist(), SCENES_PER_PAGE).get_page(request.GET.get("page"))
        runs = list(
            dict.fromkeys(filter(None, [order.run, order.against, *leaderboard.matrix.states]))
        )
        # A run that lacks all of this page's datasets would be an empty column.
        datasets = {leaderboard.matrix.scenes[place].dataset for place in page}
        lacking = [set(part.lacking) for part in leaderboard.parts if part.dataset in datasets]
        absent = set.intersection(*lacking) - {order.run, order.against} if lacking else set()
        runs = [run for run in runs if run not in absent] or runs
        lines = _lines(leaderboard, metric, order, runs, list(page), choice["show"])
        shown = {leaderboard.matrix.scenes[place].pk for place in page}
        own = {**dict(request.GET.lists()), "order": choice["order"], "page": None, "scenes": None}
        scene_query = query_of(
            {name: leaderboard.pinned[name] for name in ("truth", "profile")}
            | {"explorer": query_of(own).removeprefix("?")}
        )
        return metric_choice(leaderboard) | {
            "order": order,
            "runs": runs,
            "page": page,
            "lines": lines,
            "has_depth": any(line["scene"].depth for line in lines),
            "scene_query": scene_query.removeprefix("?"),
            "ticked_elsewhere": [scene.pk for scene in ticked if scene.pk not in shown],
        }

    fixed = {"page_name": "gallery", "question": "Where does it fail?"}
    return leaderboard_page(
        request, pk, "dashboard/explorer.html", RANKING, read, ExplorerChoice, **fixed
    )


def explored_scenes(project: Project, query: str) -> list[int]:
    """Returns the ids of the scenes that the Explorer shows for this query string, in its order."""
    form = ExplorerChoice(data=QueryDict(query))
    if not form.is_valid():
        raise InputError(f"The Explorer's address has an invalid “{next(iter(form.errors))}”.")
    choice, cache = form.validated_data, StatisticsCache(project)
    leaderboard = retry_stale_reads(lambda: Leaderboard.of(cache, choice))
    metric = leaderboard.mask_metric()
    order = order_scenes(leaderboard, metric, choice["order"], choice["run"], choice["against"])
    return leaderboard.matrix.ids[order.places].tolist()


def _lines(
    leaderboard: Leaderboard,
    metric: Metric,
    order: Order,
    runs: list[Run],
    places: list[int],
    show: str,
) -> list[dict[str, Any]]:
    """Returns the template's row for each scene: its ground truth, and a cell for each run."""
    matrix = leaderboard.matrix
    scenes = leaderboard.project.scenes.in_bulk([matrix.scenes[place].pk for place in places])
    found = leaderboard.source.truths.filter(scene__in=scenes) if leaderboard.source else ()
    truths = {truth.scene_id: truth for truth in found}

    view = "api:summary" if show == "summaries" else "api:map"

    def cell(run: Run, place: int) -> dict[str, Any]:
        value = matrix.entry(run, metric.key, place)
        return {
            "run": run,
            "picture": reverse(view, args=[matrix.entry(run, "map", place)]),
            "absence": matrix.absence(run, place),
            "value": "" if math.isnan(value) else f"{value:.3f}",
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
