"""What the dashboards' pages share: their choices, their links, and waiting for the worker."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.http import urlencode
from rest_framework.serializers import Serializer

from annotation.core.access import fetch
from annotation.core.pages import project_page
from annotation.models import Project
from evaluation.reports.catalogue import Choice, Report
from evaluation.reports.parts import FEW_GROUPS, listed
from evaluation.results.leaderboard import CHOICES, Leaderboard
from evaluation.results.matrix import overlapping_runs
from evaluation.results.statistics_cache import Cost, NotReady, StatisticsCache, retry_stale_reads
from pipeline.errors import InputError
from pipeline.metrics.profiles import PROFILES

# By the name of their address.
PAGES = {
    "dashboard": "Ranking",
    "curves": "Curves",
    "gallery": "Explorer",
    "choices": "Sensitivity",
    "viewers": "MOS",
    "papers": "Papers",
    "publish": "Publish",
}
# These change no statistic, so they need no job of their own.
OF_THE_PAGE = {"show", "order", "against", "kind", "scenes"}
Context = dict[str, Any]


def report_page(
    request: HttpRequest,
    pk: int,
    template: str,
    report: Report,
    read: Callable[[StatisticsCache, Choice], Context],
    query: type[Serializer] | None = None,
    **fixed: Any,
) -> HttpResponse:
    """Shows at once what `read` can give, and has a worker build `report` for the rest."""
    project = fetch(Project, request, pk)
    cache, choice = StatisticsCache.for_page(project), chosen(request, query or report.query)
    shared = query_of({name: request.GET.getlist(name) for name in CHOICES})
    context = fixed | {
        "section": "dashboard",
        "pages": [(n, label, reverse(n, args=[pk]) + shared) for n, label in PAGES.items()],
        "files": reverse("api:report", args=[pk, report.key]),
        "files_query": query_for(request, report.query),
        "choice": choice,
        # A set, since the template is what first asks for some statistics.
        "is_waiting": cache.deferred,
    }
    try:
        # The template reads lazily, so it too can be overtaken.
        return retry_stale_reads(
            lambda: project_page(request, template, project, **context | read(cache, choice))
        )
    except NotReady:
        cache.deferred.add(Cost.SLOW)
        return project_page(request, "dashboard/_page.html", project, **context, is_preparing=True)
    finally:
        report.ask_worker(cache, {name: choice[name] for name in choice.keys() - OF_THE_PAGE})


def board_page(
    request: HttpRequest,
    pk: int,
    template: str,
    report: Report,
    read: Callable[[Leaderboard, Choice], Context],
    query: type[Serializer] | None = None,
    **fixed: Any,
) -> HttpResponse:
    def with_board(cache: StatisticsCache, choice: Choice) -> Context:
        board = Leaderboard.of(cache, choice)
        own = read(board, choice)
        pinned = query_of({**dict(request.GET.lists()), **board.pinned})
        return own | {
            "leaderboard": board,
            "source": board.source,
            "listed": list(board.project.runs.filter(is_listed=True).only("project", "label")),
            "profiles": PROFILES.values(),
            "overlaps": _overlaps(request, board),
            "few_groups": FEW_GROUPS,
            "pinned_link": request.build_absolute_uri(settings.PUBLIC_URL + request.path + pinned),
        }

    return report_page(request, pk, template, report, with_board, query, **fixed)


def _overlaps(request: HttpRequest, board: Leaderboard) -> list[tuple[str, int, str]]:
    """Where the runs share no scene: the names, scenes and query of some that do."""
    if len(board.runs) < 2 or board.with_maps.scenes:
        return []
    asked = dict(request.GET.lists())
    return [
        (listed([r.label for r in runs]), count, query_of(asked | {"runs": [r.pk for r in runs]}))
        for runs, count in overlapping_runs(board.matrix, board.runs)
    ]


def query_of(choice: Choice) -> str:
    """With its question mark, and without what is empty."""
    query = urlencode({name: value for name, value in choice.items() if value}, doseq=True)
    return f"?{query}" if query else ""


def chosen(request: HttpRequest, choice: type[Serializer]) -> dict[str, Any]:
    """A page's query, checked as the API checks it."""
    form = choice(data=request.GET)
    if not form.is_valid():
        raise InputError(f"The address asks for an unknown {next(iter(form.errors))}.")
    return dict(form.validated_data)


def query_for(request: HttpRequest, choice: type[Serializer]) -> str:
    """The part of a page's query that an address with this serializer takes."""
    names = choice().fields
    return urlencode([pair for pair in request.GET.lists() if pair[0] in names], doseq=True)
