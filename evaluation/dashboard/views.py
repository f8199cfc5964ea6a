"""The pages that answer one question each with a section's exhibits."""

from collections.abc import Callable, Collection

from django.http import HttpRequest, HttpResponse

from annotation.models import Participant, Project
from evaluation.dashboard.links import explains_choices
from evaluation.dashboard.page import Context, board_page
from evaluation.reports.catalogue import SECTIONS
from evaluation.reports.parts import FLOOR
from evaluation.reports.report import Choice
from evaluation.reports.sensitivity import study_to_vary
from evaluation.results.leaderboard import COLUMNS, Leaderboard
from evaluation.results.panel_scores import PANEL_METRICS
from pipeline.metrics.dataset import CURVE_MAXIMA, METRICS


@explains_choices
def section_page(request: HttpRequest, pk: int, key: str, page: str) -> HttpResponse:
    section = SECTIONS[key]

    def read(board: Leaderboard, choice: Choice) -> Context:
        return {"exhibits": list(section.exhibits(board)), **EXTRAS[key](board)}

    template = f"dashboard/{key}.html"
    return board_page(
        request, pk, template, section.report, read, page_name=page, question=section.question
    )


def _ranking(board: Leaderboard) -> Context:
    return {
        "lacks_floor": board.scored and not board.project.runs.filter(method=FLOOR).exists(),
        "floor": FLOOR,
        "glossary": COLUMNS.values(),
        "sorted_by": board.ranked_by,
        "visitors": _visitors(board.project),
    }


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


EXTRAS: dict[str, Callable[[Leaderboard], Context]] = {
    "ranking": _ranking,
    "curves": metric_choice,
    "choices": lambda board: metric_choice(board, PANEL_METRICS) | {"study": study_to_vary(board)},
    "viewers": lambda board: metric_choice(board, METRICS.keys() - CURVE_MAXIMA.keys()),
}
