"""The Publish page, and the pages of a snapshot for members and for the public."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from annotation.core.access import fetch
from annotation.core.keys import key_of
from annotation.core.pages import project_page
from evaluation.dashboard.page import Context, explains_choices, leaderboard_page, query_for
from evaluation.models import Snapshot
from evaluation.reports.catalogue import EVERYTHING, SECTIONS, Choice
from evaluation.reports.comparison_figure import MOST_SCENES
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.queries import FigureChoice
from evaluation.snapshots.actions import sections_of
from evaluation.snapshots.api import NewSnapshotSerializer, send_frozen
from pipeline.reporting import Chart


@explains_choices
def publish(request: HttpRequest, pk: int) -> HttpResponse:
    """Shows the protocol, the comparison figure, all downloads and the project's snapshots."""

    def read(leaderboard: Leaderboard, choice: Choice) -> Context:
        leaderboard.scenes_named(
            choice["scenes"]
        )  # refuse unknown scenes now, not as a broken image
        sections = {key: list(section.items(leaderboard)) for key, section in SECTIONS.items()}
        return {
            "has_results": any(sections[key] for key in ("protocol", "papers", "attention")),
            "protocol": sections.pop("protocol"),
            "sections": [
                (SECTIONS[key].question, found) for key, found in sections.items() if found
            ],
            "snapshots": leaderboard.project.snapshots.defer("sections", "scene_scores"),
            "snapshot_form": NewSnapshotSerializer(),
            "most_scenes": MOST_SCENES,
            "chart_formats": Chart.formats,
            "figure_query": query_for(request, FigureChoice),
            "figure_version": key_of(
                [masks.key for masks in leaderboard.scored_parts], leaderboard.pinned
            )[:8],
        }

    fixed = {"page_name": "publish", "question": "Can I publish it?"}
    return leaderboard_page(
        request, pk, "snapshots/publish.html", EVERYTHING, read, FigureChoice, **fixed
    )


def snapshot_page(request: HttpRequest, pk: int) -> HttpResponse:
    snapshot = fetch(Snapshot, request, pk)
    return project_page(
        request,
        "snapshots/snapshot.html",
        snapshot.project,
        section="dashboard",
        public_link=request.build_absolute_uri(snapshot.public_link),
        **_frozen(snapshot, reverse("api:snapshot", args=[pk])),
    )


@login_not_required
@never_cache
@require_safe
def public_snapshot(request: HttpRequest, token: str) -> HttpResponse:
    snapshot = get_object_or_404(Snapshot, public_token=token)
    return render(request, "snapshots/public.html", _frozen(snapshot, request.path))


@login_not_required
@never_cache
@require_safe
def public_file(request: HttpRequest, token: str, name: str, extension: str) -> HttpResponse:
    snapshot = get_object_or_404(Snapshot, public_token=token)
    return send_frozen(snapshot, name, extension, request.GET.getlist("unticked"))


def _frozen(snapshot: Snapshot, files: str) -> Context:
    """Returns the context for showing a snapshot whose downloads are under the URL `files`."""
    sections = list(sections_of(snapshot))
    return {"snapshot": snapshot, "sections": sections, "files": files, "files_query": ""}
