"""The Ranking, Curves, Sensitivity and MOS pages, which each show one report."""

from collections.abc import Callable, Collection

from django.http import HttpRequest, HttpResponse

from annotation.models import Participant, Project
from evaluation.dashboard.page import Context, explains_choices, leaderboard_page
from evaluation.reports.catalogue import SECTIONS, Choice, Section
from evaluation.reports.common import BASELINE, FEW_GROUPS
from evaluation.reports.sensitivity import study_to_vary
from evaluation.results.columns import COLUMNS
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.panel_scores import PANEL_METRICS
from pipeline.metrics.dataset import CURVE_MAXIMA, METRICS


@explains_choices
def ranking(request: HttpRequest, pk: int) -> HttpResponse:
    def context(leaderboard: Leaderboard) -> Context:
        return {
            "lacks_baseline": leaderboard.scored_parts
            and not leaderboard.project.runs.filter(method=BASELINE).exists(),
            "baseline": BASELINE,
            "glossary": [COLUMNS[key] for key in leaderboard.offered],
            "small_parts": [
                part
                for part in leaderboard.parts
                if part.scored and part.scored.coverage.group_count < FEW_GROUPS
            ],
            "sorted_by": leaderboard.ranked_by,
            "visitors": _visitors(leaderboard.project),
        }

    return _section_page(request, pk, SECTIONS["ranking"], "dashboard/ranking.html", context)


@explains_choices
def curves(request: HttpRequest, pk: int) -> HttpResponse:
    return _section_page(request, pk, SECTIONS["curves"], "dashboard/curves.html", metric_choice)


@explains_choices
def sensitivity(request: HttpRequest, pk: int) -> HttpResponse:
    def context(leaderboard: Leaderboard) -> Context:
        return metric_choice(leaderboard, PANEL_METRICS) | {"study": study_to_vary(leaderboard)}

    return _section_page(request, pk, SECTIONS["choices"], "dashboard/sensitivity.html", context)


@explains_choices
def mos(request: HttpRequest, pk: int) -> HttpResponse:
    def context(leaderboard: Leaderboard) -> Context:
        return metric_choice(leaderboard, METRICS.keys() - CURVE_MAXIMA.keys())

    return _section_page(request, pk, SECTIONS["viewers"], "dashboard/mos.html", context)


def _section_page(
    request: HttpRequest,
    pk: int,
    section: Section,
    template: str,
    context: Callable[[Leaderboard], Context],
) -> HttpResponse:
    """Renders `template` with the section's report items and the page's own `context`."""

    def read(leaderboard: Leaderboard, choice: Choice) -> Context:
        return {"report_items": list(section.items(leaderboard)), **context(leaderboard)}

    tab = request.resolver_match and request.resolver_match.url_name
    return leaderboard_page(
        request, pk, template, section.report, read, page_name=tab, question=section.question
    )


def _visitors(project: Project) -> dict[str, Participant]:
    """Returns the demo's participant for trying each kind of task, by the kind of study."""
    if not project.is_demo:
        return {}
    people = Participant.objects.filter(
        study__project=project, is_simulated=False, is_imported=False
    )
    # The first to be invited to the latest of the demo's own studies, which has the most runs.
    simulated = Participant.objects.filter(study__project=project, is_simulated=True)
    people = people.filter(study__in=simulated.values("study")).order_by("study_id", "-id")
    return {person.study.kind: person for person in people.select_related("study")}


def metric_choice(leaderboard: Leaderboard, keys: Collection[str] = METRICS) -> Context:
    """Returns the context of the metric menu: the metrics on offer, and the chosen one."""
    offered = [METRICS[key] for key in leaderboard.profile.metrics if key in keys]
    return {"metrics": offered, "metric": leaderboard.mask_metric(keys)}
