"""The reports of the two papers' tables, and of the scene classifiers' confusion matrices."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from annotation.models import Project
from annotation.scenes.filters import SceneFilter
from evaluation.models import Run
from evaluation.papers import desingh, meena, tables
from evaluation.reports.blanks import without_cause
from evaluation.reports.common import interval_note
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.statistics_cache import StatisticsCache
from evaluation.scene_types.accuracy import ClassifierScores
from pipeline.reporting import Cell, Chart, Column, ReportItem, Row, Table, chart_specs, dagger_note
from pipeline.reporting.datasets import for_dataset

REPRODUCTIONS = {table.key: table for paper in (desingh, meena) for table in paper.REPRODUCTIONS}


def applies_to(project: Project) -> bool:
    """Whether the project has what the papers are about: depth, or types of scene."""
    return project.scenes.exclude(depth="", scene_type="").exists()


def items(cache: StatisticsCache, choice: dict[str, Any]) -> Iterator[ReportItem]:
    """Yields the table and charts of every reproduction that has results."""
    return _items(tables.paper_choice(cache, choice))


def leaderboard_items(leaderboard: Leaderboard) -> Iterator[ReportItem]:
    """Yields the same with a leaderboard's choices, and without the runs that it leaves out."""
    if leaderboard.chosen and applies_to(leaderboard.project):
        yield from _items(
            tables.PaperSettings(
                leaderboard.cache,
                leaderboard.source,
                scenes=leaderboard.scene_filter,
                profile=leaderboard.profile,
                rating=leaderboard.study.pk if leaderboard.study else None,
                provisional=leaderboard.is_provisional,
                only={run.pk for run in leaderboard.chosen},
            )
        )


def _items(chosen: tables.PaperSettings) -> Iterator[ReportItem]:
    for reproduction in REPRODUCTIONS.values():
        yield from reproduced(reproduction, reproduction.read(chosen))


def reproduced(about: tables.Reproduction, found: tables.Table) -> list[ReportItem]:
    """Returns a reproduction's table, with the published scores beside ours, and its charts."""
    if not found.has_scores:
        return []
    columns: list[Column] = []
    cells: list[list[Cell]] = [[] for _ in found.rows]
    trained: list[list[int]] = [[] for _ in found.rows]
    for dataset, lines in found.by_dataset.items():
        if any(any(line.cells) for line in lines) or not any(line.published for line in lines):
            for line, row, marked in zip(lines, cells, trained, strict=True):
                marked += range(len(row), len(row) + len(about.columns)) if line.is_trained else ()
                row += [cell for cell, _ in zip_longest(line.cells, about.columns)]
            columns += [replace(column, group=dataset) for column in about.columns]
        for place, theirs in enumerate(zip_longest(*(line.published for line in lines))):
            if any(value is not None for value in theirs):
                columns.append(_published_column(about, place, dataset))
                for row, value in zip(cells, theirs, strict=True):
                    row.append(value)
    rows = [
        Row(label, row, badges=badges, trained=marked)
        for (label, badges, _), row, marked in zip(found.rows, cells, trained, strict=True)
    ]
    notes = [f"{without_cause(note).rstrip('.')}." for note in found.notes]
    notes += [
        f"{name}: {interval_note(sample)}" if name else interval_note(sample)
        for name, sample in found.samples.items()
        if sample.scenes
    ]
    if any(line.published for line in found.lines):
        notes.append(f"“Paper” is the authors' own score, on {about.published_on}.")
    table = Table(
        key=about.key,
        title=about.title,
        about=about.about,
        caveats=found.caveats,
        heading="",
        columns=columns,
        rows=rows,
        notes=[*notes, *dagger_note(rows)],
    )
    return [table, *_charts(about, found)]


def _published_column(about: tables.Reproduction, place: int, dataset: str) -> Column:
    column = replace(about.columns[place], digits=about.published_digits, marks_best=False)
    if dataset:
        return replace(column, group=f"{dataset} (paper)")
    return replace(column, label=f"{column.label} (paper)")


def _charts(about: tables.Reproduction, found: tables.Table) -> Iterator[Chart]:
    for dataset, lines in found.by_dataset.items():
        for place in about.charted:
            name = about.columns[place].label
            scored = [line for line in lines if line.cells]
            if shown := [(line.label, c, "") for line in scored if (c := line.cells[place])]:
                chart = Chart(
                    key=f"{about.key}-chart-{place + 1}",
                    title=f"{about.title}: {name}",
                    caveats=found.caveats,
                    spec=chart_specs.intervals(shown, name),
                )
                yield for_dataset(chart, dataset) if dataset else chart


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
