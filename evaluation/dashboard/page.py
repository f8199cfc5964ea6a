"""What the dashboard's pages share: reading the query, the tabs, and waiting for the worker."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import urlencode
from rest_framework.serializers import Serializer

from annotation.core.access import fetch
from annotation.core.pages import project_page
from annotation.models import Project, Study
from annotation.scenes.filters import FILTER_FIELDS, SceneFilter
from evaluation.papers import report as papers
from evaluation.reports.catalogue import Choice, Report
from evaluation.reports.common import FEW_GROUPS, listed
from evaluation.results.columns import COLUMNS
from evaluation.results.leaderboard import CHOICES, Leaderboard
from evaluation.results.matrix import overlapping_runs
from evaluation.results.statistics_cache import Cost, NotReady, StatisticsCache, retry_stale_reads
from pipeline.errors import ChoiceError, InapplicableChoice, InputError
from pipeline.metrics.profiles import PROFILES
from pipeline.reporting import OPTIONAL_PARTS

# The dashboard's tabs: each one's URL name and label.
PAGES = {
    "dashboard": "Ranking",
    "curves": "Curves",
    "gallery": "Explorer",
    "choices": "Sensitivity",
    "viewers": "MOS",
    "papers": "Papers",
    "publish": "Publish",
}
# Parameters that change only what is displayed. They are left out of jobs' arguments.
DISPLAY_PARAMETERS = {"show", "order", "against", "scenes", "hide", "sort_dataset"}
PICKER_PARAMETERS = {"columns", "all", "hide"}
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
    """Renders a dashboard page with the results that are ready, and queues jobs for the rest.

    `read` returns the template's context, to which `fixed` is added. `query` is for a page that
    takes more parameters than its report.
    """
    project = fetch(Project, request, pk)
    cache, choice = StatisticsCache.for_page(project), chosen(request, query or report.query)
    shared = query_of({name: request.GET.getlist(name) for name in (*CHOICES, *FILTER_FIELDS)})
    context = fixed | {
        "section": "dashboard",
        "pages": [
            (name, label, reverse(name, args=[pk]) + shared)
            for name, label in PAGES.items()
            if name == fixed.get("page_name") or _has_use(project, name)
        ],
        "files": reverse("api:report", args=[pk, report.key]),
        "files_query": query_for(request, report.query),
        "choice": choice,
        "scene_filter_query": query_of(SceneFilter.of(choice).query),
        # The set itself, because it can still grow while the template is rendered.
        "is_waiting": cache.deferred,
    }
    try:
        # The template reads from the database too, so rendering is part of what is retried.
        return retry_stale_reads(
            lambda: project_page(request, template, project, **context | read(cache, choice))
        )
    except NotReady:
        cache.deferred.add(Cost.SLOW)
        return project_page(request, "dashboard/_page.html", project, **context, is_preparing=True)
    finally:
        report.ask_worker(
            cache, {name: choice[name] for name in choice.keys() - DISPLAY_PARAMETERS}
        )


def leaderboard_page(
    request: HttpRequest,
    pk: int,
    template: str,
    report: Report,
    read: Callable[[Leaderboard, Choice], Context],
    query: type[Serializer] | None = None,
    **fixed: Any,
) -> HttpResponse:
    """Renders a `report_page` about the leaderboard, with its filters and a permanent link."""

    def with_leaderboard(cache: StatisticsCache, choice: Choice) -> Context:
        leaderboard = Leaderboard.of(cache, choice)
        own = read(leaderboard, choice)
        pinned = query_of({**dict(request.GET.lists()), **leaderboard.pinned})
        return own | {
            "leaderboard": leaderboard,
            "source": leaderboard.source,
            "listed": list(
                leaderboard.project.runs.filter(is_listed=True).only("project", "label")
            ),
            "profiles": PROFILES.values(),
            "overlaps": [
                (part, found) for part in leaderboard.parts if (found := _overlaps(request, part))
            ],
            **_column_picker(request, leaderboard),
            "few_groups": FEW_GROUPS,
            "pinned_link": request.build_absolute_uri(settings.PUBLIC_URL + request.path + pinned),
        }

    return report_page(request, pk, template, report, with_leaderboard, query, **fixed)


def _has_use(project: Project, page: str) -> bool:
    """Whether the project has what a tab is about."""
    if page == "papers":
        return papers.applies_to(project)
    kind = {"choices": Study.Kind.MARKING, "viewers": Study.Kind.RATING}.get(page)
    return not kind or project.studies.filter(kind=kind).exists()


def _column_picker(request: HttpRequest, leaderboard: Leaderboard) -> Context:
    """Returns the picker's options, and the rest of the query, which its form must keep."""
    keys = [key for key in COLUMNS if key in leaderboard.offered or key in leaderboard.picked]
    pairs = [(name, value) for name, values in request.GET.lists() for value in values]
    return {
        "column_options": [COLUMNS[key] for key in keys],
        "optional_parts": OPTIONAL_PARTS.items(),
        "picker_query": [pair for pair in pairs if pair[0] in PICKER_PARAMETERS],
        "other_query": [pair for pair in pairs if pair[0] not in PICKER_PARAMETERS],
    }


def _overlaps(request: HttpRequest, leaderboard: Leaderboard) -> list[tuple[str, int, str]]:
    """If a dataset's runs have no scene in common, returns sets of them that do.

    Each is (the runs' names, the number of shared scenes, the query that selects them).
    """
    if len(leaderboard.runs) < 2 or leaderboard.with_maps.scenes:
        return []
    asked, elsewhere = dict(request.GET.lists()), list(leaderboard.lacking)
    return [
        (
            listed([run.label for run in runs]),
            count,
            query_of(asked | {"runs": [run.pk for run in runs + elsewhere]}),
        )
        for runs, count in overlapping_runs(leaderboard.matrix, leaderboard.runs)
    ]


def query_of(choice: Choice) -> str:
    """Returns a query string with its "?", leaving out empty values."""
    given = {name: value for name, value in choice.items() if value and value != [""]}
    query = urlencode(given, doseq=True)
    return f"?{query}" if query else ""


def chosen(request: HttpRequest, choice: type[Serializer]) -> dict[str, Any]:
    """Returns the page's query parameters, validated as the API validates them."""
    form = choice(data=request.GET)
    if not form.is_valid():
        raise InputError(f"The address asks for an unknown {next(iter(form.errors))}.")
    return dict(form.validated_data)


def query_for(request: HttpRequest, choice: type[Serializer]) -> str:
    """Returns the part of the request's query string that the serializer has fields for."""
    names = choice().fields
    return urlencode([pair for pair in request.GET.lists() if pair[0] in names], doseq=True)


def explains_choices(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Decorates a view to handle query parameters that name something missing or inapplicable.

    Something missing, such as a deleted run, gives a 400 page with a link that leaves it out. A
    parameter that merely does not apply is dropped instead, because the page's own filters can lead
    to one. The template says so by showing `request.ignored_choices`.
    """

    @wraps(view)
    def explained(request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        request.ignored_choices = []
        while True:
            try:
                return view(request, *args, **kwargs)
            except ChoiceError as error:
                query = _without(request, error)
                if query == request.GET:
                    raise
                if not isinstance(error, InapplicableChoice):
                    context = {"cause": str(error), "onward": f"{request.path}?{query.urlencode()}"}
                    return render(request, "400.html", context, status=400)
                request.GET = query
                request.ignored_choices.append(str(error))

    return explained


def _without(request: HttpRequest, error: ChoiceError) -> QueryDict:
    query = request.GET.copy()
    query.pop(error.parameter, None)
    if error.valid:
        query.setlist(error.parameter, error.valid)
    return query
