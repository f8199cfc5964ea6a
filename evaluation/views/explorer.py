"""Where does it fail? Scenes in order of their scores, beside every map."""

import math
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from evaluation.api.choices import ExplorerChoice
from evaluation.explorer import Order, order_scenes
from evaluation.leaderboard import Leaderboard
from evaluation.models import Run
from evaluation.reports.catalogue import RANKING
from evaluation.reports.report import Choice
from evaluation.scene_kinds import scene_kinds
from evaluation.views.board_page import Context, board_page, query_of
from evaluation.views.dashboard import metric_choice
from evaluation.views.links import explains_choices
from pipeline.errors import ChoiceError
from pipeline.metrics.dataset import Metric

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
            ids = np.array([scene.pk for scene in board.ledger.scenes])
            places = places[np.isin(ids[places], kinds[kind])]
        page = Paginator(places.tolist(), SCENES_PER_PAGE).get_page(request.GET.get("page"))
        runs = list(dict.fromkeys(filter(None, [order.run, order.against, *board.ledger.entries])))
        shown = {board.ledger.scenes[place].pk for place in page}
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
        for name, kinds in scene_kinds(board.project).items()
        for kind, ids in kinds.items()
    }


def _lines(
    board: Leaderboard, metric: Metric, order: Order, runs: list[Run], places: list[int], show: str
) -> list[dict[str, Any]]:
    ledger = board.ledger
    scenes = board.project.scenes.in_bulk([ledger.scenes[place].pk for place in places])
    found = board.source.truths.filter(scene__in=scenes) if board.source else ()
    truths = {truth.scene_id: truth for truth in found}

    view = "api:summary" if show == "summaries" else "api:map"

    def cell(run: Run, place: int) -> dict[str, Any]:
        entry = ledger.entries[run][place]
        return {
            "run": run,
            "picture": reverse(view, args=[entry["map"]]),
            "absence": ledger.absence(run, place),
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
        if (pk := ledger.scenes[place].pk) in scenes
    ]
