"""The Curves report: scores over thresholds, and scores by scene type, tag and split."""

from collections.abc import Iterator

from evaluation.reports.common import (
    caveats,
    dagger_note,
    interval_note,
    metric_column,
    scored_row,
)
from evaluation.results.leaderboard import Leaderboard, sort_key
from evaluation.results.mask_scores import TAG, MaskScores, scene_subsets
from pipeline.reporting import Chart, ReportItem, Table
from pipeline.reporting.curves import CURVES, curve_chart

MAX_SUBSETS = 40


def items(leaderboard: Leaderboard) -> Iterator[ReportItem]:
    """Yields the ROC, precision-recall, F and E curves, and then a table for each breakdown."""
    if masks := leaderboard.scored:
        # Ji's toolbox has no such curves, so they are not shown under its profile.
        if "f_max" in leaderboard.profile.metrics:
            yield from _curves(leaderboard, masks)
        yield from _breakdowns(leaderboard, masks)


def _curves(leaderboard: Leaderboard, masks: MaskScores) -> Iterator[Chart]:
    counts = {"roc": masks.values("auc")[0].n}
    by_run = {run.series: curves for run, curves in masks.curves.items()}
    for key in CURVES:
        if n := counts.get(key, len(masks.places)):
            yield curve_chart(key, by_run, n, caveats=caveats(leaderboard))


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
