"""The pages that answer one question each with a section's exhibits."""

from collections.abc import Callable, Collection

from django.http import HttpRequest, HttpResponse

from annotation.models import Participant, Project
from evaluation.dashboard.links import explains_choices
from evaluation.dashboard.page import Context, board_page
from evaluation.reports.catalogue import SECTIONS, Choice, Section
from evaluation.reports.parts import FLOOR
from evaluation.reports.sensitivity import study_to_vary
from evaluation.results.leaderboard import COLUMNS, Leaderboard
from evaluation.results.panel_scores import PANEL_METRICS
from pipeline.metrics.dataset import CURVE_MAXIMA, METRICS


@explains_choices
def ranking(request: HttpRequest, pk: int) -> HttpResponse:
    def context(board: Leaderboard) -> Context:
        return {
            "lacks_baseline": board.scored and not board.project.runs.filter(method=FLOOR).exists(),
            "baseline": FLOOR,
            "glossary": COLUMNS.values(),
            "sorted_by": board.ranked_by,
            "visitors": _visitors(board.project),
        }

    return _section_page(request, pk, SECTIONS["ranking"], "dashboard/ranking.html", context)


@explains_choices
def curves(request: HttpRequest, pk: int) -> HttpResponse:
    return _section_page(request, pk, SECTIONS["curves"], "dashboard/curves.html", metric_choice)


@explains_choices
def sensitivity(request: HttpRequest, pk: int) -> HttpResponse:
    def context(board: Leaderboard) -> Context:
        return metric_choice(board, PANEL_METRICS) | {"study": study_to_vary(board)}

    return _section_page(request, pk, SECTIONS["choices"], "dashboard/sensitivity.html", context)


@explains_choices
def mos(request: HttpRequest, pk: int) -> HttpResponse:
    def context(board: Leaderboard) -> Context:
        return metric_choice(board, METRICS.keys() - CURVE_MAXIMA.keys())

    return _section_page(request, pk, SECTIONS["viewers"], "dashboard/mos.html", context)


def _section_page(
    request: HttpRequest,
    pk: int,
    section: Section,
    template: str,
    context: Callable[[Leaderboard], Context],
) -> HttpResponse:
    """Renders `template` with the section's report items and the page's own `context`."""

    def read(board: Leaderboard, choice: Choice) -> Context:
        return {"report_items": list(section.items(board)), **context(board)}

    tab = request.resolver_match and request.resolver_match.url_name
    return board_page(
        request, pk, template, section.report, read, page_name=tab, question=section.question
    )


def _visitors(project: Project) -> dict[str, Participant]:
    """The demo's links for trying each kind of task."""
    if not project.is_demo:
        return {}
    people = Participant.objects.filter(
        study__project=project, is_simulated=False, is_imported=False
    )
    return {person.study.kind: person for person in people.select_related("study").order_by("-id")}


def metric_choice(board: Leaderboard, keys: Collection[str] = METRICS) -> Context:
    offered = [METRICS[key] for key in board.profile.metrics if key in keys]
    return {"metrics": offered, "metric": board.mask_metric(keys)}
