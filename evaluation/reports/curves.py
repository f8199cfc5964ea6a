"""The Curves report: scores over thresholds, and scores by scene type, tag and split."""

from collections.abc import Iterable, Iterator

import numpy as np

from evaluation.reports.common import (
    caveats,
    interval_note,
    metric_column,
    per_dataset,
    scored_row,
)
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.mask_scores import TAG, MaskScores, scene_subsets
from pipeline.reporting import Chart, ReportItem, Table, dagger_note
from pipeline.reporting.curves import CURVES, USUAL_CURVES, curve_chart
from pipeline.reporting.datasets import sort_key

MAX_SUBSETS = 40
# The ids of scenes by a detail, such as their type, and then by its value.
Subsets = dict[str, dict[str, np.ndarray]]


def items(leaderboard: Leaderboard) -> Iterator[ReportItem]:
    """Yields each dataset's curves, and then a table for each breakdown of its scenes.

    Of several datasets, each has only its precision-recall and F curves.
    """
    # Ji's toolbox has no such curves, so they are not shown under its profile.
    if "f_max" in leaderboard.profile.metrics:
        keys = USUAL_CURVES if leaderboard.is_split else CURVES
        yield from per_dataset(leaderboard, lambda part: _curves(part, keys))
    if leaderboard.scored_parts:
        subsets = scene_subsets(leaderboard.project)
        yield from per_dataset(leaderboard, lambda part: _breakdowns(part, subsets))


def _curves(leaderboard: Leaderboard, keys: Iterable[str]) -> Iterator[Chart]:
    if not (masks := leaderboard.scored):
        return
    by_run = {run.series: curves for run, curves in masks.curves.items()}
    for key in keys:
        if n := masks.values("auc")[0].n if key == "roc" else len(masks.places):
            yield curve_chart(key, by_run, n, caveats=caveats(leaderboard))


def _breakdowns(leaderboard: Leaderboard, by_detail: Subsets) -> Iterator[Table]:
    if not (masks := leaderboard.scored):
        return
    metric = leaderboard.mask_metric()
    overall = masks.values(metric.key)
    order = sorted(range(len(overall)), key=lambda run: sort_key(overall[run].value, metric))
    for field, kinds in _kinds(masks, by_detail):
        largest = sorted(kinds, key=lambda kind: (-len(kinds[kind]), kind))[:MAX_SUBSETS]
        subsets = {kind: kinds[kind] for kind in sorted(largest)}
        if not (found := masks.breakdown(field, metric.key, subsets)):
            continue
        rows = [scored_row(masks, place, found[place], [metric] * len(subsets)) for place in order]
        notes = [f"Of {interval_note(masks.coverage)}", *dagger_note(rows)]
        if len(kinds) > MAX_SUBSETS:
            notes.append(f"These are the {MAX_SUBSETS} largest of {len(kinds)}.")
        yield Table(
            key=f"by-{field.replace(' ', '-')}",
            title=f"{metric.label} by {field}",
            about="A scene counts under each of its tags." if field == TAG else "",
            caveats=caveats(leaderboard),
            heading=f"{metric.label} by method",
            columns=[metric_column(metric, e.n, k) for k, e in zip(subsets, found[0], strict=True)],
            rows=rows,
            notes=notes,
        )


def _kinds(masks: MaskScores, by_detail: Subsets) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    """Yields each way to split the scenes, with the row numbers of the scenes in each subset."""
    compared = masks.matrix.ids[masks.places]
    for name, kinds in by_detail.items():
        found = {kind: np.flatnonzero(np.isin(compared, ids)) for kind, ids in kinds.items()}
        if found := {kind: rows for kind, rows in found.items() if len(rows)}:
            yield name, found
