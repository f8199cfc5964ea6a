"""The reports of the two papers' tables, and of the scene classifiers' confusion matrices."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from annotation.scenes.filters import SceneFilter
from evaluation.models import Run
from evaluation.papers import desingh, meena, tables
from evaluation.reports.common import interval_note
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.statistics_cache import StatisticsCache
from evaluation.scene_types.accuracy import ClassifierScores
from pipeline.reporting import Cell, Chart, Column, ReportItem, Row, Table, chart_specs

REPRODUCTIONS = {table.key: table for paper in (desingh, meena) for table in paper.REPRODUCTIONS}


def items(cache: StatisticsCache, choice: dict[str, Any]) -> Iterator[ReportItem]:
    """Yields the table and charts of every reproduction that has results."""
    chosen = tables.paper_choice(cache, choice)
    for reproduction in REPRODUCTIONS.values():
        yield from reproduced(reproduction, reproduction.read(chosen))


def reproduced(about: tables.Reproduction, found: tables.Table) -> list[ReportItem]:
    """Returns a reproduction's table, with the published scores beside ours, and its charts."""
    if not (found.lines and found.coverage and found.coverage.scenes):
        return []
    quoted = max(len(line.published) for line in found.lines)

    def row(line: tables.Line) -> Row:
        theirs: list[Cell] = [value for value, _ in zip_longest(line.published, range(quoted))]
        return Row(line.label, [*line.cells, *theirs])

    notes = [*found.notes, interval_note(found.coverage)]
    if quoted:
        notes.append(f"“Paper” is the authors' own score, on {about.published_on}.")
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
            spec=chart_specs.intervals(lines, about.columns[column]),
        )
        for column in about.charted
        if (lines := [(line.label, c, "") for line in found.lines if (c := line.cells[column])])
    ]
    return [table, *drawn]


def confusion(
    leaderboard: Leaderboard, classified: ClassifierScores, run: Run | None
) -> Table | None:
    """Returns a classifier's confusion matrix on a run's summaries, or on whole pictures."""
    if not (accuracy := classified.by_run.get(run) if run else classified.whole):
        return None
    types = sorted({scene.scene_type for scene in leaderboard.matrix.all_scenes} - {""})
    counts = {true: [accuracy.confusion[true, predicted] for predicted in types] for true in types}
    pictures = f"summaries by {run.label}" if run else "whole pictures"
    return Table(
        key=f"confusion-{classified.classifier.name}",
        title=f"{classified.classifier.title} on {pictures}",
        about="Scenes by their true type (rows) and the classifier's answer (columns).",
        notes=[classified.chance_note],
        caveats=leaderboard.scene_filter.caveats,
        heading="True type",
        columns=list(map(Column, types)),
        rows=[Row(true, row) for true, row in counts.items() if any(row)],
    )


def confusion_matrices(cache: StatisticsCache, choice: dict[str, Any]) -> Iterator[ReportItem]:
    """Yields each classifier's confusion matrix for the chosen run."""
    leaderboard = Leaderboard(cache, scenes=SceneFilter.of(choice))
    run = leaderboard.run_named(choice["run"], "run", leaderboard.runs)
    yield from filter(
        None, (confusion(leaderboard, classified, run) for classified in leaderboard.types)
    )
