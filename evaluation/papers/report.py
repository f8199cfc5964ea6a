"""The reports of the two papers' tables, and of the scene classifiers' confusion matrices."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from annotation.core.revisions import until_scenes_change
from annotation.models import Project
from annotation.scenes.filters import SceneFilter
from evaluation.models import Run
from evaluation.papers import desingh, meena, tables
from evaluation.reports.blanks import without_cause
from evaluation.reports.common import basis, interval_note
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.statistics_cache import StatisticsCache
from evaluation.scene_types.accuracy import ClassifierScores
from pipeline.reporting import Cell, Chart, Column, ReportItem, Row, Table, chart_specs, dagger_note
from pipeline.reporting.datasets import for_dataset

REPRODUCTIONS = {table.key: table for paper in (desingh, meena) for table in paper.REPRODUCTIONS}


@until_scenes_change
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
    columns, cells = zip(*_columns(about, found), strict=True)
    rows = []
    for (label, badges, lines), *row in zip(found.rows, *cells, strict=True):
        datasets = {line.dataset for line in lines if line.is_trained}
        # Only our own columns can mark a best.
        trained = [n for n, c in enumerate(columns) if c.group in datasets and c.marks_best]
        rows.append(Row(label, row, badges=badges, trained=trained))
    notes = [*(f"{without_cause(note).rstrip('.')}." for note in found.notes), *_sizes(found)]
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


def _columns(
    about: tables.Reproduction, found: tables.Table
) -> Iterator[tuple[Column, Sequence[Cell]]]:
    """Yields each column with its cells: ours on each dataset, and then the paper's."""
    for dataset, lines in found.by_dataset.items():
        published = [line.published for line in lines if about.is_published_by_dataset]
        if any(any(line.cells) for line in lines) or not any(published):
            for place, column in enumerate(about.columns):
                cells = [line.cells[place] if line.cells else None for line in lines]
                yield replace(column, group=dataset), cells
        yield from _published_columns(about, published, dataset and f"{dataset} (paper)")
    if not about.is_published_by_dataset:
        published = [max((line.published for line in lines), key=len) for *_, lines in found.rows]
        yield from _published_columns(about, published, "Paper" if any(found.by_dataset) else "")


def _published_columns(
    about: tables.Reproduction, rows: Sequence[Sequence[float | None]], group: str
) -> Iterator[tuple[Column, Sequence[Cell]]]:
    for column, cells in zip(about.columns, zip_longest(*rows), strict=False):
        if any(cell is not None for cell in cells):
            label, digits = (
                column.label if group else f"{column.label} (paper)",
                about.published_digits,
            )
            yield replace(column, label=label, group=group, digits=digits, marks_best=False), cells


def _sizes(found: tables.Table) -> Iterator[str]:
    """Yields the size of each sample, and once how the intervals were made."""
    samples = {name: sample for name, sample in found.samples.items() if sample.scenes}
    smallest = min(samples, key=lambda name: samples[name].group_count)
    yield from (f"{name}: {basis(each)}." for name, each in samples.items() if name != smallest)
    note = interval_note(samples[smallest])
    yield f"{smallest}: {note}" if smallest else note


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
