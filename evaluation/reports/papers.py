"""The two papers' tables, and the classifiers' confusion matrices, as items."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from evaluation.models import Run
from evaluation.papers import tables
from evaluation.papers.catalogue import REPRODUCTIONS
from evaluation.reports import charts
from evaluation.reports.parts import interval_note
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.statistics_cache import StatisticsCache
from evaluation.scene_types.accuracy import ClassifierScores
from pipeline.reporting import Cell, Chart, Column, ReportItem, Row, Table


def items(cache: StatisticsCache, choice: dict[str, Any]) -> Iterator[ReportItem]:
    chosen = tables.paper_choice(cache, choice)
    for reproduction in REPRODUCTIONS.values():
        yield from reproduced(reproduction, reproduction.read(chosen))


def reproduced(about: tables.Reproduction, found: tables.Table) -> list[ReportItem]:
    """Its table, with the paper's figures in columns of their own, and then any charts."""
    if not (found.lines and found.coverage and found.coverage.scenes):
        return []
    quoted = max(len(line.published) for line in found.lines)

    def row(line: tables.Line) -> Row:
        theirs: list[Cell] = [value for value, _ in zip_longest(line.published, range(quoted))]
        return Row(line.label, [*line.cells, *theirs])

    notes = [*found.notes, interval_note(found.coverage)]
    if quoted:
        notes.append(f"“Paper” is the authors' own figure, on {about.published_on}.")
    labels = [*about.columns, *(f"{label} (paper)" for label in about.columns[:quoted])]
    table = Table(
        key=about.key,
        title=about.title,
        about=about.about,
        caveats=found.caveats,
        heading="",
        columns=list(map(Column, labels)),
        rows=list(map(row, found.lines)),
        notes=notes,
    )
    drawn = [
        Chart(
            key=f"{about.key}-chart-{column + 1}",
            title=f"{about.title}: {about.columns[column]}",
            caveats=found.caveats,
            spec=charts.intervals(lines, about.columns[column]),
        )
        for column in about.charted
        if (lines := [(line.label, c, "") for line in found.lines if (c := line.cells[column])])
    ]
    return [table, *drawn]


def confusion(board: Leaderboard, told: ClassifierScores, run: Run | None) -> Table | None:
    if not (accuracy := told.by_run.get(run) if run else told.whole):
        return None
    types = sorted({scene.scene_type for scene in board.matrix.scenes} - {""})
    counts = {true: [accuracy.confusion[true, guessed] for guessed in types] for true in types}
    pictures = f"summaries by {run.label}" if run else "whole pictures"
    return Table(
        key=f"confusion-{told.classifier.name}",
        title=f"{told.classifier.title} on {pictures}",
        about="Scenes by their true type (rows) and the classifier's answer (columns).",
        notes=[told.chance_note],
        heading="True type",
        columns=list(map(Column, types)),
        rows=[Row(true, row) for true, row in counts.items() if any(row)],
    )


def confusion_matrices(cache: StatisticsCache, choice: dict[str, Any]) -> Iterator[ReportItem]:
    board = Leaderboard(cache)
    run = board.run_named(choice["run"], "run", board.runs)
    yield from filter(None, (confusion(board, told, run) for told in board.types))
