"""Puts a project's scenes in order of where methods fail, or of where two of them differ."""

from dataclasses import dataclass

import numpy as np

from evaluation.leaderboard import Leaderboard
from evaluation.models import Run
from pipeline.metrics.dataset import Metric


@dataclass(frozen=True)
class Order:
    """`places` are in the ledger. `values` has what each of its scenes is ordered by."""

    places: np.ndarray
    values: np.ndarray
    run: Run | None
    against: Run | None


def order_scenes(
    board: Leaderboard, metric: Metric, order: str, run: int | None, against: int | None
) -> Order:
    """By one run's score, the mean of all, or the gap to another. Unscored scenes come last."""
    ledger = board.ledger
    first = board.run_named(run, "run", ledger.entries)
    second = board.run_named(against, "against", ledger.entries)
    table = ledger.table([first] if first else board.runs, metric.key)
    values = table.mean(axis=1) if table.shape[1] else np.full(len(table), np.nan)
    if second:
        values = values - ledger.entries[second][metric.key]
    rising = (order == "worst") == metric.higher_is_better
    places = np.argsort(values if rising else -values, kind="stable")
    return Order(np.arange(len(values)) if order == "name" else places, values, first, second)
