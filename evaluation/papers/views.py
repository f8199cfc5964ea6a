"""The Papers page, and the page of the scene classifiers' confusion matrices."""

from itertools import zip_longest
from typing import cast

from django.http import HttpRequest, HttpResponse

from annotation.models import GroundTruth
from annotation.scenes.filters import SceneFilter
from evaluation.dashboard.page import Context, explains_choices, report_page
from evaluation.papers.report import REPRODUCTIONS, confusion, reproduced
from evaluation.papers.tables import Reproduction, Table, paper_choice
from evaluation.reports.catalogue import REPORTS, Choice
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.opinion_scores import rating_studies
from evaluation.results.queries import TRAININGS
from evaluation.results.statistics_cache import StatisticsCache
from evaluation.results.truth_sources import truth_sources
from pipeline import reporting
from pipeline.metrics.profiles import PROFILES
from pipeline.reporting import dagger_note


@explains_choices
def papers(request: HttpRequest, pk: int) -> HttpResponse:
    def read(cache: StatisticsCache, choice: Choice) -> Context:
        chosen = paper_choice(cache, choice)
        source, states = chosen.source, (GroundTruth.State.COMPLETE, GroundTruth.State.PROVISIONAL)
        return {
            "source": source,
            "has_both_states": source and all(map(source.count, states)),
            "rating_studies": rating_studies(cache),
            "profiles": PROFILES.values(),
            "sources": truth_sources(cache.project),
            "trainings": TRAININGS,
            "tables": [_shown(about, about.read(chosen)) for about in REPRODUCTIONS.values()],
        }

    fixed: Context = {"page_name": "papers", "question": "Do the papers' results reproduce here?"}
    return report_page(request, pk, "papers/papers.html", REPORTS["papers"], read, **fixed)


def _shown(about: Reproduction, table: Table) -> Context:
    found = reproduced(about, table)
    exported, charts = next(iter(found), None), found[1:]
    # Until a dataset has scores of ours, its cells have only the paper's.
    is_scored = [any(any(line.cells) for line in lines) for lines in table.by_dataset.values()]
    rows = [
        (
            label,
            badges,
            [
                (line, scored, list(zip_longest(line.cells, line.published, about.columns)))
                for line, scored in zip(lines, is_scored, strict=True)
            ],
        )
        for label, badges, lines in table.rows
    ]
    return {
        "about": about,
        "table": table,
        "rows": rows if table.has_scores or any(line.published for line in table.lines) else [],
        "datasets": [name for name in table.by_dataset if name],
        "samples": list(table.samples.items()),
        "same_in": "column" if any(table.samples) and not any(table.by_dataset) else "row",
        "footnotes": dagger_note(exported.rows) if isinstance(exported, reporting.Table) else [],
        "exported": exported,
        "charts": charts,
    }


@explains_choices
def scene_types(request: HttpRequest, pk: int) -> HttpResponse:
    def read(cache: StatisticsCache, choice: Choice) -> Context:
        leaderboard = Leaderboard(cache, scenes=SceneFilter.of(choice))
        run = leaderboard.run_named(choice["run"], "run", leaderboard.runs)
        matrices = [
            (
                classified,
                classified.by_run.get(run) if run else classified.whole,
                table,
                _shades(table),
            )
            for classified in leaderboard.types
            for table in [confusion(leaderboard, classified, run)]
        ]
        return {"runs": leaderboard.runs, "run": run, "matrices": matrices}

    fixed: Context = {"page_name": "papers", "question": "Scene classification"}
    template = "papers/scene_types.html"
    return report_page(request, pk, template, REPORTS["scene-types"], read, **fixed)


def _shades(table: reporting.Table | None) -> list[tuple[str, list[tuple[int, int]]]]:
    """Returns each row of a confusion matrix as (count, shade from 0 to 4) for its cells."""
    rows = {row.label: cast(list[int], row.cells) for row in table.rows} if table else {}
    return [
        (true, [(count, -(-4 * count // sum(counts))) for count in counts])
        for true, counts in rows.items()
    ]
