"""Human agreement: scores each annotator, and each run, against the other annotators' vote."""

import numpy as np

from evaluation.reports.common import caveats, interval_note, metric_column, scored_row
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.mask_scores import MaskScores
from evaluation.results.panel_scores import PANEL_METRICS, panel_scores, panels_key
from evaluation.results.statistics_cache import Cost
from pipeline.consensus.panels import leave_one_out
from pipeline.metrics.dataset import METRICS
from pipeline.opinion.tables import mean
from pipeline.reporting import Column, Row, Table, dagger_note
from pipeline.reporting.datasets import sort_key
from pipeline.stats.intervals import METRIC_LIMITS, Estimate, mean_estimates

# By metric: the score of each run and then of the annotators, and each run's difference from them.
Agreement = dict[str, tuple[list[Estimate], list[Estimate]]]


def human_agreement_table(leaderboard: Leaderboard) -> Table | None:
    """Returns the table, or None if it is not computed yet or there are too few annotators."""
    masks = leaderboard.scored
    if not (masks and (study := masks.source.study) and study.annotators > 1):
        return None
    slot, key = ["ceiling", masks.slot], panels_key(masks)
    found = leaderboard.cache.get(slot, key, lambda: _compute(masks), Cost.HEAVY)
    if not found or not found["mae"][0][-1].n:
        return None
    metrics = [METRICS[key] for key in PANEL_METRICS if key in leaderboard.profile.metrics]
    chosen = leaderboard.mask_metric(PANEL_METRICS)
    scores, gaps = found[chosen.key]
    handicapped = [place for place, metric in enumerate(metrics) if metric.handicaps_binary]

    def cells(place: int) -> list[Estimate]:
        return [found[metric.key][0][place] for metric in metrics]

    people = "Simulated annotators" if masks.source.is_simulated else "Annotators"
    order = sorted(range(len(masks.runs)), key=lambda run: sort_key(scores[run].value, chosen))
    rows = [
        Row(
            people,
            [*cells(-1), None],
            badges=["human agreement"],
            flagged=handicapped,
            competes=False,
        ),
        *(scored_row(masks, place, [*cells(place), gaps[place]], metrics) for place in order),
    ]
    return Table(
        key="ceiling",
        title="Human agreement",
        about="Each annotator is scored against the vote of the others, and each method against "
        "those same masks. So the scores differ a little from the ranking's.",
        caveats=caveats(leaderboard),
        columns=[
            *(metric_column(metric, found[metric.key][0][-1].n) for metric in metrics),
            Column(f"Difference from human agreement ({chosen.label})"),
        ],
        rows=rows,
        notes=[
            "A method can exceed human agreement where each annotator marks only part of what "
            "the others do.",
            interval_note(masks.coverage),
            *dagger_note(rows),
        ],
    )


def _compute(masks: MaskScores) -> Agreement:
    """Scores each scene as the mean over its annotators, skipping scenes that have only one."""
    by_scene = np.array([mean(each, 1) for each in panel_scores(masks, leave_one_out, True)])
    groups = masks.coverage.groups
    return {
        metric: (
            mean_estimates(table, groups, METRIC_LIMITS),
            mean_estimates(table[:, :-1] - table[:, -1:], groups),
        )
        for metric, table in zip(PANEL_METRICS, np.moveaxis(by_scene, 2, 0), strict=True)
    }
