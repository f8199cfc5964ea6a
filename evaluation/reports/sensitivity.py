"""Does the ranking depend on how many votes a pixel needs, or on how many annotators there are?"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from annotation.core.keys import key_of
from annotation.models import MarkingStudy
from evaluation.reports import charts
from evaluation.reports.parts import caveats, dagger_note, interval_note, metric_column, scored_row
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.mask_scores import MaskScores
from evaluation.results.panel_scores import (
    PANEL_METRICS,
    Panels,
    panel_scores,
    panels_key,
    votes_needed,
)
from evaluation.results.statistics_cache import Cost
from pipeline.consensus.panels import Panel, by_size, by_votes
from pipeline.metrics.dataset import Metric
from pipeline.opinion.tables import mean
from pipeline.reporting import Cell, Chart, ReportItem, Row, Table
from pipeline.stats.correlation import kendall
from pipeline.stats.differences import TIE
from pipeline.stats.intervals import METRIC_LIMITS, Estimate, mean_estimates


@dataclass(frozen=True)
class Dial:
    key: str
    title: str
    axis: str
    about: str
    panels: Panels

    def setting(self, panel: Panel) -> int:
        return (panel.min_votes or 0) if self.panels is by_votes else len(panel.members)


@dataclass(frozen=True)
class Setting:
    """`figures` are by run, over all of its panels; `by_panel` has each panel's own."""

    position: int
    label: str
    figures: list[Estimate]
    by_panel: np.ndarray


DIALS = (
    Dial(
        "votes",
        "the votes that a pixel needs",
        "Votes needed",
        "More votes give smaller masks, and some empty ones, on which F is 0.",
        by_votes,
    ),
    Dial(
        "annotators",
        "the number of annotators",
        "Annotators",
        "The study's rule on fewer annotators: the mean of up to four panels of each size.",
        by_size,
    ),
)


def study_to_vary(board: Leaderboard) -> MarkingStudy | None:
    """Provisional scenes differ in their number of answers, so they cannot be varied alike."""
    masks = board.scored
    study = masks.source.study if masks and not masks.is_provisional else None
    return study if study and study.annotators > 1 else None


def items(board: Leaderboard) -> Iterator[ReportItem]:
    if not ((study := study_to_vary(board)) and (masks := board.scored)):
        return
    metric = board.mask_metric(PANEL_METRICS)
    tables: list[Table] = []
    for dial in DIALS:
        found = board.cache.get(
            [dial.key, masks.slot],
            key_of(panels_key(masks), study.rule),
            partial(_work_out, masks, study, dial),
            Cost.HEAVY,
        )
        if found:
            yield _chart(board, masks, metric, dial, found[metric.key])
            tables.append(_table(board, masks, metric, dial, found[metric.key]))
    yield from tables


def _work_out(masks: MaskScores, study: MarkingStudy, dial: Dial) -> dict[str, list[Setting]]:
    panels = dial.panels(study.annotators, votes_needed(study))
    places = defaultdict(list)
    for place, panel in enumerate(panels):
        places[dial.setting(panel)].append(place)
    scores = np.array(panel_scores(masks, dial.panels))

    def setting(position: int, table: np.ndarray) -> Setting:
        panel = panels[places[position][0]]
        label = f"{panel.min_votes or 'STAPLE'} of {len(panel.members)}"
        figures = mean_estimates(mean(table, 2), masks.coverage.groups, METRIC_LIMITS)
        return Setting(position, label, figures, mean(table, 0).T)

    return {
        metric: [setting(position, scores[:, :, some, place]) for position, some in places.items()]
        for place, metric in enumerate(PANEL_METRICS)
    }


def _chart(
    board: Leaderboard, masks: MaskScores, metric: Metric, dial: Dial, settings: list[Setting]
) -> Chart:
    lines = [
        {
            "run": run.label,
            "position": [setting.position for setting in settings],
            "rule": [setting.label for setting in settings],
            "value": [setting.figures[place].value for setting in settings],
        }
        for place, run in enumerate(masks.runs)
    ]
    # Vega would otherwise drop every second tick of a short series.
    ticks = {"values": lines[0]["position"], "format": "d", "tickCount": 12, "tickMinStep": 0.5}
    x = charts.number("position", dial.axis, axis=ticks, scale={"zero": False, "nice": False})
    tips = [charts.tip("rule", "Rule"), charts.tip("value", metric.label, ".3f")]
    return Chart(
        key=f"by-{dial.key}-chart",
        title=f"{metric.label} by {dial.title}",
        about="Where lines cross, the ranking changes.",
        caveats=caveats(board),
        spec=charts.run_lines(masks.runs, lines, x, charts.number("value", metric.label), tips),
    )


def _table(
    board: Leaderboard, masks: MaskScores, metric: Metric, dial: Dial, settings: list[Setting]
) -> Table:
    sign = 1 if metric.higher_is_better else -1
    chosen = sign * np.array([e.value for e in masks.values(metric.key)], np.float64)

    def agreement(setting: Setting) -> Cell:
        taus = [kendall(chosen.round(12), sign * row.round(12)) for row in setting.by_panel]
        known = [tau for tau in taus if tau is not None]
        return float(np.mean(known)) if known else None

    def same_winner(setting: Setting) -> Cell:
        if np.isnan(setting.by_panel).all() or np.isnan(chosen).all():
            return None
        values = sign * setting.by_panel
        wins = np.count_nonzero(values[:, chosen.argmax()] >= values.max(axis=1) - TIE)
        return f"{wins} of {len(values)}" if len(values) > 1 else "yes" if wins else "no"

    rows = [
        scored_row(masks, place, [s.figures[place] for s in settings], [metric] * len(settings))
        for place in np.argsort(-chosen, kind="stable")
    ]
    if len(rows) > 1:
        rows += [
            Row("Kendall's τ with the ranking", list(map(agreement, settings)), competes=False),
            Row("Same winner", list(map(same_winner, settings)), competes=False),
        ]
    return Table(
        key=f"by-{dial.key}",
        title=f"The ranking by {dial.title}",
        about=f"{metric.label}. {dial.about}",
        caveats=caveats(board),
        heading=f"{metric.label} by method",
        columns=[metric_column(metric, s.figures[0].n, s.label) for s in settings],
        rows=rows,
        notes=[
            "A τ of 1 is the same order as under the study's own rule, and 0 an unrelated one.",
            interval_note(masks.coverage),
            *dagger_note(rows),
        ],
    )
