from itertools import zip_longest
from typing import cast

from django.http import HttpRequest, HttpResponse

from evaluation.dashboard.links import explains_choices
from evaluation.dashboard.page import Context, report_page
from evaluation.papers.catalogue import REPRODUCTIONS
from evaluation.papers.tables import Reproduction, Table, paper_choice
from evaluation.reports.catalogue import REPORTS, Choice
from evaluation.reports.papers import confusion, reproduced
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.queries import TRAININGS
from evaluation.results.statistics_cache import StatisticsCache
from evaluation.results.truth_sources import truth_sources
from pipeline import reporting


@explains_choices
def papers(request: HttpRequest, pk: int) -> HttpResponse:
    def read(cache: StatisticsCache, choice: Choice) -> Context:
        chosen = paper_choice(cache, choice)
        return {
            "source": chosen.source,
            "sources": truth_sources(cache.project),
            "trainings": TRAININGS,
            "tables": [_shown(about, about.read(chosen)) for about in REPRODUCTIONS.values()],
        }

    fixed = {"page_name": "papers", "question": "Do the papers' results hold here?"}
    return report_page(request, pk, "papers/papers.html", REPORTS["papers"], read, **fixed)


def _shown(about: Reproduction, table: Table) -> Context:
    found = reproduced(about, table)
    exported, charts = next(iter(found), None), found[1:]
    lines = [(line.label, list(zip_longest(line.cells, line.published))) for line in table.lines]
    return {"about": about, "table": table, "lines": lines, "exported": exported, "charts": charts}


@explains_choices
def scene_types(request: HttpRequest, pk: int) -> HttpResponse:
    def read(cache: StatisticsCache, choice: Choice) -> Context:
        board = Leaderboard(cache)
        run = board.run_named(choice["run"], "run", board.runs)
        matrices = [
            (told, told.by_run.get(run) if run else told.whole, table, _shades(table))
            for told in board.types
            for table in [confusion(board, told, run)]
        ]
        return {"runs": board.runs, "run": run, "matrices": matrices}

    fixed = {"page_name": "papers", "question": "Scene classification"}
    template = "papers/scene_types.html"
    return report_page(request, pk, template, REPORTS["scene-types"], read, **fixed)


def _shades(table: reporting.Table | None) -> list[tuple[str, list[tuple[int, int]]]]:
    """For each true type, each guess's count and its share of the row in quarters."""
    rows = {row.label: cast(list[int], row.cells) for row in table.rows} if table else {}
    return [
        (true, [(count, -(-4 * count // sum(counts))) for count in counts])
        for true, counts in rows.items()
    ]
