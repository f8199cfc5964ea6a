"""The Ranking report: which method is best, and whether its lead is significant."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evaluation.reports import significance
from evaluation.reports.assumptions import Assumptions
from evaluation.reports.blanks import (
    blank_notes,
    blanks,
    lacking_notes,
    set_aside_notes,
    why_left_out,
)
from evaluation.reports.common import (
    FEW_GROUPS,
    basis,
    caveats,
    counted,
    counting_scenes,
    interval_note,
    metric_column,
    per_dataset,
    run_row,
)
from evaluation.reports.human_agreement import human_agreement_table
from evaluation.results.columns import ACCURACIES, COLUMNS, MOS
from evaluation.results.leaderboard import Leaderboard
from pipeline.metrics.dataset import METRICS, Metric
from pipeline.reporting import Cell, Column, ReportItem, Table, dagger_note
from pipeline.reporting.datasets import side_by_side

MOS_FIFTH = Column("MOS/5", 2, help="MOS divided by 5, for comparison with Meena et al.")
MAX_F_NOTES = {
    "f_max": "Max F is the peak of the mean of the scenes' F curves.",
    "f_max_pr": "Max F (PR) is the largest F along the mean precision-recall curve.",
}
CHANCE = Column("Chance accuracy", help="The accuracy of always answering the commonest type.")


def items(leaderboard: Leaderboard) -> Iterator[ReportItem]:
    """Yields the verdict, the ranking, its intervals and paired tests, and human agreement."""
    if not leaderboard.runs:
        return
    summary = [*significance.verdict(leaderboard), ranking_table(leaderboard)]
    # A line for each dataset would push the table off the screen.
    yield from reversed(summary) if leaderboard.is_split else summary
    yield from per_dataset(leaderboard, _details)


def _details(part: Leaderboard) -> Iterator[ReportItem]:
    if len(part.runs) > 1 or not part.lacking:  # one run's interval is in the table
        yield from significance.charts(part)
    if agreement := human_agreement_table(part):
        yield agreement


def ranking_table(leaderboard: Leaderboard) -> Table:
    """Returns the table with a row for each run, the best first.

    With several datasets, each has the columns that it can fill.
    """
    if filled := _filled_parts(leaderboard):
        tables = {part.dataset: _table(part, keys) for part, keys in filled}
        first = next((p.dataset for p, _ in filled if p.heading == leaderboard.sort_dataset), None)
        table = side_by_side(tables, first)
        rows = {row.label: row for row in table.rows}
        blank = [None] * len(table.columns)
        unscored = [run_row(run, blank) for run in leaderboard.runs if run.label not in rows]
        table = replace(table, rows=[*table.rows, *unscored])
        own = [
            f"{part.heading}: {note}"
            for part in leaderboard.parts
            for note in (
                [*tables[part.dataset].notes, *lacking_notes(part)]
                if part.dataset in tables
                else [f"left out, since {why_left_out(part)}."]
            )
        ]
    else:
        table = _table(leaderboard, leaderboard.columns)
        own = list(table.notes)
    notes = [
        *_truth_notes(leaderboard),
        *(note for key, note in MAX_F_NOTES.items() if key in leaderboard.columns),
        *own,
        *set_aside_notes(leaderboard),
        *dagger_note(table.rows),
    ]
    # Without its notes, nothing else would tell that the scores are of only some of the scenes.
    labels = [*table.caveats, *(["Still being scored"] if leaderboard.is_being_scored else [])]
    return replace(table, notes=notes, caveats=labels).without(leaderboard.hidden)


def _filled_parts(leaderboard: Leaderboard) -> list[tuple[Leaderboard, list[str]]]:
    """Returns each of several datasets with the keys of its columns, if it has a score in any."""
    found = []
    for part in leaderboard.parts if leaderboard.is_split else ():
        known = {key for row in part.rows for key in row.estimates}
        if keys := [key for key in leaderboard.columns if key in known]:
            found.append((part, keys))
    return found


def _truth_notes(leaderboard: Leaderboard) -> Iterator[str]:
    if not (scored := leaderboard.scored_parts):
        return
    source, has_intervals = scored[0].source, "intervals" not in leaderboard.hidden
    people = "simulated annotators" if source.is_simulated else "annotators"
    truth = f"{source.study.rule} {people}" if source.study else "imported masks"
    if not leaderboard.is_split:
        coverage = scored[0].coverage
        sample = interval_note(coverage) if has_intervals else f"{basis(coverage)}."
    else:
        sample = "Within a dataset, all methods are scored on the same n scenes."
        if has_intervals:
            sample += " 95% intervals by resampling groups."
        if has_intervals and any(masks.coverage.group_count < FEW_GROUPS for masks in scored):
            sample += f" With fewer than {FEW_GROUPS} groups they are rough."
    yield f"Ground truth: {truth}. {sample}"


def _table(leaderboard: Leaderboard, keys: Sequence[str]) -> Table:
    """Returns the ranking of one dataset in these columns, with the notes that are its own."""
    columns, cells = zip(*_columns(leaderboard, keys), strict=True)
    handicapped = [n for n, c in enumerate(columns) if c.key and COLUMNS[c.key].handicaps_binary]
    on_masks = [n for n, c in enumerate(columns) if c.key in METRICS and leaderboard.scored]
    assumed = Assumptions.of(leaderboard)
    rows = [
        run_row(
            row.run,
            line,
            row.is_binary,
            flagged=handicapped if row.is_binary else [],
            trained=on_masks if row.run.was_trained_on(leaderboard.dataset) else [],
            notes=[
                *assumed.of_run(row.run),
                *(f"no {what}: {why}" for what, why in blanks(leaderboard, row, keys).items()),
            ],
        )
        for row, *line in zip(leaderboard.rows, *cells, strict=True)
    ]
    notes = []
    if MOS.key in keys and leaderboard.rated:
        viewers = counted(leaderboard.rated.viewers, "viewer")
        more = "" if "intervals" in leaderboard.hidden else ", whom its intervals resample too"
        notes.append(f"MOS is from 1 to 5, by {viewers}{more}.")
    if classified := next((each for each in leaderboard.shown_types if each.by_run), None):
        notes.append(
            f"{classified.chance_note} No scene accuracy is marked best unless it is higher."
        )
    return Table(
        key="ranking",
        title=f"Ranking on {leaderboard.dataset}" if leaderboard.dataset else "Ranking",
        about="The best score is bold and the second best underlined.",
        caveats=caveats(leaderboard, votes=MOS.key in keys),
        columns=columns,
        rows=rows,
        notes=[*notes, *assumed.sentences("any metric"), *blank_notes(leaderboard, keys)],
        marks_second=True,
    )


def _columns(
    leaderboard: Leaderboard, keys: Sequence[str]
) -> Iterator[tuple[Column, Sequence[Cell]]]:
    """Yields each column of the ranking, with a cell for each run."""
    accuracies = [metric for metric in ACCURACIES.values() if metric.key in keys]
    for metric in (COLUMNS[key] for key in keys):
        found = [row.estimates.get(metric.key) for row in leaderboard.rows]
        if metric is MOS and (rated := leaderboard.rated):
            found = [counting_scenes(mos, rated.coverage) if mos else None for mos in found]
        column = metric_column(metric, next((each.n for each in found if each), None))
        yield replace(column, marks_best=_has_best(leaderboard, metric)), found
        if metric in accuracies[-1:] and leaderboard.types:
            yield CHANCE, [leaderboard.types[0].chance] * len(found)
        if metric is MOS and any(found) and leaderboard.shows_all and not leaderboard.picked:
            yield MOS_FIFTH, [mos.value / 5 if mos and mos.value else None for mos in found]


def _has_best(leaderboard: Leaderboard, metric: Metric) -> bool:
    """Whether to mark a column's best cell.

    None is marked while a score is missing or a run unfinished, or if no accuracy is above chance.
    """
    is_filled = all(row.value(metric.key) is not None for row in leaderboard.rows)
    return (
        is_filled
        and not leaderboard.is_unfinished
        and not significance.is_at_chance(leaderboard, metric)
    )
