"""The Sensitivity report: the ranking under other vote thresholds and with fewer annotators."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from annotation.core.keys import key_of
from annotation.models import MarkingStudy
from evaluation.reports.common import (
    caveats,
    interval_note,
    metric_column,
    per_dataset,
    scored_row,
)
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
from pipeline.reporting import Cell, Chart, ReportItem, Row, Table, chart_specs, dagger_note
from pipeline.stats.correlation import kendall
from pipeline.stats.differences import TIE
from pipeline.stats.intervals import METRIC_LIMITS, Estimate, mean_estimates


@dataclass(frozen=True)
class Factor:
    """One part of the consensus rule that is varied, with the words for its chart and table."""

    key: str
    title: str
    axis: str
    about: str
    panels: Panels

    def setting(self, panel: Panel) -> int:
        """Returns the value of this factor in a panel: its votes needed, or its size."""
        return (panel.min_votes or 0) if self.panels is by_votes else len(panel.members)


@dataclass(frozen=True)
class Setting:
    """The runs' scores at one value of a factor.

    Several panels of annotators can share that value. `scores` has each run's mean over them, and
    `by_panel` has a row for each.
    """

    position: int
    label: str
    scores: list[Estimate]
    by_panel: np.ndarray


FACTORS = (
    Factor(
        "votes",
        "the votes that a pixel needs",
        "Votes needed",
        "More votes give smaller masks, and some empty ones, on which F is 0.",
        by_votes,
    ),
    Factor(
        "annotators",
        "the number of annotators",
        "Annotators",
        "The study's rule on fewer annotators: the mean of up to four panels of each size.",
        by_size,
    ),
)


def study_to_vary(leaderboard: Leaderboard) -> MarkingStudy | None:
    """Returns the marking study whose rule can be varied, if there is one.

    Provisional scenes are ruled out, because they differ in their number of answers.
    """
    masks = next(iter(leaderboard.scored_parts), None)
    study = masks.source.study if masks and not masks.is_provisional else None
    return study if study and study.annotators > 1 else None


def items(leaderboard: Leaderboard) -> Iterator[ReportItem]:
    """Yields a chart and a table for each dataset and factor that a worker has computed."""
    return per_dataset(leaderboard, _items)


def _items(leaderboard: Leaderboard) -> Iterator[ReportItem]:
    if not ((study := study_to_vary(leaderboard)) and (masks := leaderboard.scored)):
        return
    metric = leaderboard.mask_metric(PANEL_METRICS)
    tables: list[Table] = []
    for factor in FACTORS:
        found = leaderboard.cache.get(
            [factor.key, masks.slot],
            key_of(panels_key(masks), study.rule),
            partial(_compute, masks, study, factor),
            Cost.HEAVY,
        )
        if found:
            yield _chart(leaderboard, masks, metric, factor, found[metric.key])
            tables.append(_table(leaderboard, masks, metric, factor, found[metric.key]))
    yield from tables


def _compute(masks: MaskScores, study: MarkingStudy, factor: Factor) -> dict[str, list[Setting]]:
    """Scores every run at every value of the factor, and returns the results by metric."""
    panels = factor.panels(study.annotators, votes_needed(study))
    places = defaultdict(list)
    for place, panel in enumerate(panels):
        places[factor.setting(panel)].append(place)
    scores = np.array(panel_scores(masks, factor.panels))

    def setting(position: int, table: np.ndarray) -> Setting:
        panel = panels[places[position][0]]
        label = f"{panel.min_votes or 'STAPLE'} of {len(panel.members)}"
        means = mean_estimates(mean(table, 2), masks.coverage.groups, METRIC_LIMITS)
        return Setting(position, label, means, mean(table, 0).T)

    return {
        metric: [setting(position, scores[:, :, some, place]) for position, some in places.items()]
        for place, metric in enumerate(PANEL_METRICS)
    }


def _chart(
    leaderboard: Leaderboard,
    masks: MaskScores,
    metric: Metric,
    factor: Factor,
    settings: list[Setting],
) -> Chart:
    lines = [
        {
            "run": run.label,
            "position": [setting.position for setting in settings],
            "rule": [setting.label for setting in settings],
            "value": [setting.scores[place].value for setting in settings],
        }
        for place, run in enumerate(masks.runs)
    ]
    # Vega would otherwise drop every second tick of a short series.
    ticks = {"values": lines[0]["position"], "format": "d", "tickCount": 12, "tickMinStep": 0.5}
    x = chart_specs.number(
        "position", factor.axis, axis=ticks, scale={"zero": False, "nice": False}
    )
    tips = [chart_specs.tip("rule", "Rule"), chart_specs.tip("value", metric.label, ".3f")]
    return Chart(
        key=f"by-{factor.key}-chart",
        title=f"{metric.label} by {factor.title}",
        about="Where lines cross, the ranking changes.",
        caveats=caveats(leaderboard),
        spec=chart_specs.run_lines(
            [run.series for run in masks.runs],
            lines,
            x,
            chart_specs.number("value", metric.label),
            tips,
        ),
    )


def _table(
    leaderboard: Leaderboard,
    masks: MaskScores,
    metric: Metric,
    factor: Factor,
    settings: list[Setting],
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
        scored_row(masks, place, [s.scores[place] for s in settings], [metric] * len(settings))
        for place in np.argsort(-chosen, kind="stable")
    ]
    if len(rows) > 1:
        rows += [
            Row("Kendall's τ with the ranking", list(map(agreement, settings)), competes=False),
            Row("Same winner", list(map(same_winner, settings)), competes=False),
        ]
    return Table(
        key=f"by-{factor.key}",
        title=f"The ranking by {factor.title}",
        about=f"{metric.label}. {factor.about}",
        caveats=caveats(leaderboard),
        heading=f"{metric.label} by method",
        columns=[metric_column(metric, s.scores[0].n, s.label) for s in settings],
        rows=rows,
        notes=[
            "A τ of 1 is the same order as under the study's own rule, and 0 an unrelated one.",
            interval_note(masks.coverage),
            *dagger_note(rows),
        ],
    )
