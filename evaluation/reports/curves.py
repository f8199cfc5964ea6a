"""The Curves report: scores over thresholds, and scores by scene type, tag and split."""

from collections.abc import Iterator

import numpy as np

from evaluation.reports import charts
from evaluation.reports.common import (
    caveats,
    counted,
    dagger_note,
    interval_note,
    metric_column,
    scored_row,
)
from evaluation.results.leaderboard import Leaderboard, sort_key
from evaluation.results.mask_scores import TAG, MaskScores, scene_subsets
from pipeline.metrics.dataset import THRESHOLDS
from pipeline.reporting import Chart, ReportItem, Table

AXES = {
    "threshold": "Threshold",
    "fpr": "False positive rate",
    "tpr": "True positive rate",
    "recall": "Recall",
    "precision": "Precision",
    "f": "F",
    "e": "E",
}
# By key: the two axes, the title, and how to read it.
CURVES = {
    "roc": ("fpr", "tpr", "ROC", "Top left is best."),
    "precision-recall": ("recall", "precision", "Precision and recall", "Top right is best."),
    "f-curve": ("threshold", "f", "F by threshold", "Its peak is max F."),
    "e-curve": ("threshold", "e", "E by threshold", "Its peak is max E."),
}
MAX_SUBSETS = 40


def items(leaderboard: Leaderboard) -> Iterator[ReportItem]:
    """Yields the ROC, precision-recall, F and E curves, and then a table for each breakdown."""
    if masks := leaderboard.scored:
        # Ji's toolbox has no such curves, so they are not shown under its profile.
        if "f_max" in leaderboard.profile.metrics:
            yield from _curves(leaderboard, masks)
        yield from _breakdowns(leaderboard, masks)


def _curves(leaderboard: Leaderboard, masks: MaskScores) -> Iterator[Chart]:
    for key, (x, y, title, about) in CURVES.items():
        lines = []
        for run, curves in masks.curves.items():
            points = {"threshold": np.arange(THRESHOLDS), **curves}
            # No threshold keeps nothing, so a ROC curve's origin is added.
            origin = {"threshold": [THRESHOLDS], x: [0], y: [0]} if key == "roc" else {}
            shown = {
                n: points[n].round(4).tolist() + origin.get(n, []) for n in ("threshold", x, y)
            }
            lines.append({"run": run.label, **shown})
        if not len(masks.curves[masks.runs[0]][y]):
            continue
        scale = {"domain": [0, THRESHOLDS - 1], "nice": False} if x == "threshold" else {}
        tips = [
            charts.tip(name, AXES[name], "d" if name == "threshold" else ".3f")
            for name in dict.fromkeys(("threshold", x, y))
        ]
        across, up = charts.number(x, AXES[x], scale=scale), charts.number(y, AXES[y])
        n = masks.values("auc" if key == "roc" else "mae")[0].n
        yield Chart(
            key=key,
            title=title,
            about=f"The mean of {counted(n, 'scene')}. {about}",
            caveats=caveats(leaderboard),
            spec=charts.run_lines(masks.runs, lines, across, up, tips, every=5),
        )


def _breakdowns(leaderboard: Leaderboard, masks: MaskScores) -> Iterator[Table]:
    metric = leaderboard.mask_metric()
    overall = masks.values(metric.key)
    order = sorted(range(len(overall)), key=lambda run: sort_key(overall[run].value, metric))
    for field, kinds in _kinds(leaderboard, masks):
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


def _kinds(
    leaderboard: Leaderboard, masks: MaskScores
) -> Iterator[tuple[str, dict[str, list[int]]]]:
    """Yields each way to split the scenes, with the row numbers of the scenes in each subset."""
    place = {scene.pk: number for number, scene in enumerate(masks.coverage.scenes)}
    for name, kinds in scene_subsets(leaderboard.project).items():
        found = {
            kind: sorted(place[pk] for pk in ids if pk in place) for kind, ids in kinds.items()
        }
        if found := {kind: places for kind, places in found.items() if places}:
            yield name, found
