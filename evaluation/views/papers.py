from itertools import zip_longest
from typing import Any

from django.http import HttpRequest, HttpResponse

from annotation.access import fetch
from annotation.models import Project
from annotation.views.base import project_page
from evaluation.api.papers import TRAININGS, PaperChoice, paper_choice
from evaluation.charts import column_chart
from evaluation.coverage import comparable_runs
from evaluation.papers.catalogue import REPRODUCTIONS
from evaluation.papers.tables import Choice, Reproduction
from evaluation.recipes import Outputs
from evaluation.scene_types.figures import Accuracy, type_figures
from evaluation.scene_types.guesses import exams
from evaluation.truth_sources import truth_sources
from evaluation.views.choices import chosen


def papers(request: HttpRequest, pk: int) -> HttpResponse:
    project = fetch(Project, request, pk)
    choice = paper_choice(project, chosen(request, PaperChoice))
    return project_page(
        request,
        "dashboard/papers.html",
        project,
        section="papers",
        choice=choice,
        source=choice.source,
        sources=truth_sources(project),
        trainings=TRAININGS,
        tables=[_shown(reproduction, choice) for reproduction in REPRODUCTIONS.values()],
    )


def _shown(reproduction: Reproduction, choice: Choice) -> dict[str, Any]:
    table = reproduction.read(choice)
    return {
        "about": reproduction,
        "table": table,
        "lines": [
            (line.label, list(zip_longest(line.cells, line.published))) for line in table.lines
        ],
        "charts": [
            chart
            for column in reproduction.charted
            if (chart := column_chart(table, column, reproduction.columns[column]))
        ],
    }


def scene_types(request: HttpRequest, pk: int) -> HttpResponse:
    project = fetch(Project, request, pk)
    outputs = Outputs.listed(project)
    runs, _ = comparable_runs(outputs)
    run = next((run for run in runs if str(run.pk) == request.GET.get("run")), None)
    matrices = []
    for exam in exams(outputs.scenes):
        figures = type_figures(outputs, runs, exam)
        accuracy = figures.by_run.get(run) if run else figures.whole
        types = sorted({scene.scene_type for scene in exam.scenes})
        matrices.append((figures, accuracy, types, _matrix(accuracy, types) if accuracy else []))
    return project_page(
        request,
        "dashboard/scene_types.html",
        project,
        section="papers",
        runs=runs,
        run=run,
        matrices=matrices,
    )


def _matrix(accuracy: Accuracy, types: list[str]) -> list[tuple[str, list[tuple[int, int]]]]:
    """For each true type, each guess's count and its share of the row in quarters."""
    rows = {true: [accuracy.confusion[true, guessed] for guessed in types] for true in types}
    return [
        (true, [(count, -(-4 * count // sum(counts))) for count in counts])
        for true, counts in rows.items()
        if any(counts)
    ]
