"""The MOS report: viewers' mean opinion scores, and how each metric correlates with them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annotation.models.rating import SCALE
from annotation.studies.counting import counted_votes
from annotation.studies.rating.votes import ModelOpinion, model_opinions
from evaluation.reports.common import (
    basis,
    caveats,
    counted,
    counting_scenes,
    listed,
    metric_column,
    run_row,
)
from evaluation.reports.ranking import MOS_FIFTH
from evaluation.results.columns import MOS
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.mask_scores import MaskScores
from evaluation.results.opinion_scores import OpinionScores
from evaluation.results.statistics_cache import key_of_arrays
from pipeline.metrics.dataset import CURVE_MAXIMA, METRICS, Metric
from pipeline.reporting import Cell, Chart, Column, ReportItem, Row, Table, chart_specs
from pipeline.stats.correlation import spearman, spearman_estimate
from pipeline.stats.intervals import mean_estimate

SCORE_NAMES = [f"{score} {name}" for score, name in SCALE.items()]
MAX_POINTS = 3000


@dataclass(frozen=True)
class Summaries:
    """The summaries that have both a MOS and scores against ground truth.

    `rows` and `columns` are the indices of their scenes and runs in `masks`.
    """

    masks: MaskScores
    rows: list[int]
    columns: list[int]
    mos: np.ndarray

    def table(self, metric: str) -> np.ndarray:
        return self.masks.table(metric)[np.ix_(self.rows, self.columns)]


def items(leaderboard: Leaderboard) -> Iterator[ReportItem]:
    """Yields the charts and tables of the rating study, or nothing if no votes count yet."""
    if not (opinion := leaderboard.rated):
        return
    order = sorted(
        range(len(opinion.runs)), key=lambda n: -(opinion.statistics.estimates[n].value or 0)
    )
    item_caveats = caveats(leaderboard, masks=False, votes=True)
    yield from _opinion_charts(opinion, order, item_caveats)
    # A study can span datasets, which a run that was not rated may lack.
    is_split = leaderboard.is_split and leaderboard.source
    masks = leaderboard.masks_of(opinion.runs) if is_split else leaderboard.scored
    if masks and (summaries := _summaries(masks, opinion)):
        yield from _agreement(leaderboard, opinion, summaries)
    yield _opinion_table(leaderboard, opinion, order, item_caveats)
    yield from _models(leaderboard, opinion, order, item_caveats)


def _opinion_charts(
    opinion: OpinionScores, order: list[int], item_caveats: list[str]
) -> Iterator[Chart]:
    runs, tally = opinion.runs, opinion.statistics
    lines = [(runs[n].label, tally.estimates[n], runs[n].hue) for n in order]
    yield Chart(
        key="mos-intervals",
        title="Mean opinion score",
        about=f"From 1 to 5, by {counted(opinion.viewers, 'viewer')} on {basis(opinion.coverage)}. "
        "The 95% intervals resample both viewers and groups.",
        caveats=item_caveats,
        spec=chart_specs.half(chart_specs.intervals(lines, MOS.label)),
    )
    votes = [
        {"run": runs[n].label, "score": name, "rank": rank, "votes": int(count)}
        for n in order
        for rank, (name, count) in enumerate(zip(SCORE_NAMES, tally.distribution[n], strict=True))
    ]
    yield Chart(
        key="vote-shares",
        title="How viewers voted",
        about="The same MOS can come from agreement or from a split.",
        caveats=item_caveats,
        spec=chart_specs.half(chart_specs.stacked_shares(votes, SCORE_NAMES)),
    )


def _opinion_table(
    leaderboard: Leaderboard, opinion: OpinionScores, order: list[int], item_caveats: list[str]
) -> Table:
    def row(place: int) -> Row:
        mos = counting_scenes(opinion.statistics.estimates[place], opinion.coverage)
        votes = opinion.statistics.distribution[place]
        return run_row(opinion.runs[place], [mos, (mos.value or 0) / 5, *votes.tolist()])

    notes = ["Scenes weigh equally. The 95% intervals resample both viewers and groups."]
    if unrated := [run.label for run in leaderboard.runs if run not in opinion.runs]:
        notes.append(f"Not in the rating study: {listed(unrated, len(unrated))}.")
    return Table(
        key="mos",
        title="MOS and votes",
        caveats=item_caveats,
        columns=[
            metric_column(MOS, len(opinion.coverage.scenes)),
            MOS_FIFTH,
            *map(Column, SCORE_NAMES),
        ],
        rows=list(map(row, order)),
        notes=notes,
    )


def _models(
    leaderboard: Leaderboard, opinion: OpinionScores, order: list[int], item_caveats: list[str]
) -> Iterator[Table]:
    """Yields the table of MOS under the models that correct for viewers, once it is computed."""
    study, runs = opinion.study, [opinion.runs[place] for place in order]
    matrix, which = leaderboard.matrix, "selected" if leaderboard.scene_filter else "rated"

    def fit() -> list[ModelOpinion]:
        scene_of = dict(study.stimuli.values_list("id", "scene"))
        votes = [vote for vote in counted_votes(study) if scene_of[vote.stimulus] in matrix.place]
        return model_opinions(study, votes)

    models = leaderboard.cache.get(["models", study.pk, matrix.scope], opinion.key, fit)
    if models:
        yield Table(
            key="opinion-models",
            title="MOS corrected for viewers",
            about=f"Over every {which} scene of the study, with the summaries as they were shown.",
            caveats=item_caveats,
            columns=[Column(model.title, 2, "high", help=model.about) for model in models],
            rows=[run_row(run, [m.scores[run.label] for m in models]) for run in runs],
            # Counts, not labels: this table may be made public.
            notes=[
                f"{model.title} leaves out {counted(len(model.rejected), 'viewer')}."
                for model in models
                if model.rejected
            ]
            + [f"{model.title}: {model.warning}" for model in models if model.warning],
        )


def _summaries(masks: MaskScores, opinion: OpinionScores) -> Summaries | None:
    scored = {scene.pk: place for place, scene in enumerate(masks.coverage.scenes)}
    shared = {n: scored[s.pk] for n, s in enumerate(opinion.coverage.scenes) if s.pk in scored}
    if not shared:
        return None
    columns = [masks.runs.index(run) for run in opinion.runs]
    return Summaries(
        masks, list(shared.values()), columns, opinion.statistics.by_scene[list(shared)]
    )


def _agreement(
    leaderboard: Leaderboard, opinion: OpinionScores, summaries: Summaries
) -> Iterator[ReportItem]:
    """Yields the table of correlations with MOS, and a scatter plot for the chosen metric."""
    masks, item_caveats = summaries.masks, caveats(leaderboard, votes=True)
    # The maxima belong to a set of scenes, not to one summary.
    keys = [key for key in leaderboard.profile.metrics if key not in CURVE_MAXIMA]
    found = leaderboard.cache.get(
        ["agreement", opinion.study.pk, masks.slot],
        key_of_arrays(masks.key, opinion.key),
        lambda: {key: _correlations(summaries, key) for key in keys},
    )
    if found:
        yield Table(
            key="correlations",
            title="Correlation of each metric with MOS",
            about="Spearman's rank correlation with MOS: 1 is the same order, 0 no relation.",
            caveats=item_caveats,
            heading="Metric",
            columns=[
                Column("All summaries", 2, "high", f"n = {summaries.mos.size:,}"),
                Column("Within a scene", 2, "high", f"n = {len(summaries.rows):,}"),
                Column("Methods' means", 2, "", f"n = {len(summaries.columns)}"),
            ],
            rows=[Row(_signed_label(METRICS[key]), cells) for key, cells in found.items()],
            notes=[
                "Within a scene is the mean over scenes of the correlation among that scene's "
                "summaries, unless they all tie. AUC leaves out empty and full masks. The 95% "
                "intervals resample groups."
            ],
        )
    metric = leaderboard.mask_metric(keys)
    table, step = summaries.table(metric.key), summaries.mos.size // MAX_POINTS + 1
    points = [
        {"run": run.label, "scene": str(masks.coverage.scenes[row]), "mos": mos, "value": value}
        for row, *pair in list(zip(summaries.rows, table, summaries.mos, strict=True))[::step]
        for run, value, mos in zip(opinion.runs, *np.round(pair, 4).tolist(), strict=True)
        if not np.isnan(value)
    ]
    sampled = f" of one scene in {step}" if step > 1 else ""
    yield Chart(
        key="mos-against-metric",
        title=f"MOS against {metric.label}",
        about=f"One point for each summary{sampled}.",
        caveats=item_caveats,
        spec=chart_specs.run_points([run.series for run in opinion.runs], points, metric.label),
    )


def _signed_label(metric: Metric) -> str:
    return metric.label if metric.higher_is_better else f"{metric.label} (negated)"


def _correlations(summaries: Summaries, metric: str) -> list[Cell]:
    """Returns Spearman's rho with MOS: over all summaries, within scenes, and of runs' means."""
    table = summaries.table(metric) * (1 if METRICS[metric].higher_is_better else -1)
    groups, mos = [summaries.masks.coverage.groups[row] for row in summaries.rows], summaries.mos
    each_group = [group for group in groups for _ in summaries.columns]
    known = ~np.isnan(table[:, 0])
    return [
        spearman_estimate(table.ravel(), mos.ravel(), each_group),
        mean_estimate(list(map(spearman, table, mos)), groups, (-1, 1)),
        spearman(table[known].mean(axis=0), mos[known].mean(axis=0)) if known.any() else None,
    ]
