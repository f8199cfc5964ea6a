from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.access import fetch, projects_of
from annotation.imports import IMPORT
from annotation.models import GroundTruth, Job, Membership, Project, Upload
from annotation.views.base import project_page
from pipeline.formats.archive import MAX_FILES, MAX_UNPACKED_BYTES

SCENES_PER_PAGE = 48
ROWS_PER_PAGE = 100


def projects(request: HttpRequest) -> HttpResponse:
    found = projects_of(request.user).annotate(scene_count=Count("scenes")).order_by("-id")
    cards = [(project, project.scenes.all()[:3]) for project in found]
    has_demo = any(project.is_demo for project in found)
    return render(request, "projects/list.html", {"cards": cards, "has_demo": has_demo})


def activity(request: HttpRequest, pk: int) -> HttpResponse:
    return project_page(request, "projects/_activity.html", fetch(Project, request, pk))


def scenes(request: HttpRequest, pk: int) -> HttpResponse:
    project = fetch(Project, request, pk)
    has_mask = Exists(GroundTruth.objects.filter(scene=OuterRef("pk"), study=None))
    pages = Paginator(project.scenes.annotate(has_mask=has_mask), SCENES_PER_PAGE)
    waiting = project.uploads.filter(purpose=Upload.Purpose.SCENES).exclude(
        job__kind=IMPORT.name, job__state__in=Job.ACTIVE
    )
    return project_page(
        request,
        "scenes/list.html",
        project,
        section="scenes",
        page=pages.get_page(request.GET.get("page")),
        waiting=waiting.defer("preview").select_related("job"),
        last_import=project.jobs.filter(kind=IMPORT.name).first(),
        limits={"files": MAX_FILES, "bytes": MAX_UNPACKED_BYTES},
    )


def upload(request: HttpRequest, pk: int) -> HttpResponse:
    found = fetch(Upload, request, pk)
    preview = found.preview if found.purpose == Upload.Purpose.SCENES else None
    rows = Paginator(preview["scenes"] if preview else [], ROWS_PER_PAGE)
    return project_page(
        request,
        "scenes/upload.html",
        found.project,
        section="scenes",
        upload=found,
        preview=preview,
        page=rows.get_page(request.GET.get("page")),
        **(_standing(preview) if preview else {}),
    )


def _standing(preview: dict[str, Any]) -> dict[str, bool]:
    """What the page has to ask and to offer."""
    problems = preview["problems"]
    return {
        "is_asking": any(each["open"] for each in (*preview["sets"], *preview["questions"])),
        "has_many_directions": all(each["name"] for each in preview["sets"])
        and sum(each["has_near"] and not each["near"] for each in preview["sets"]) > 2,
        "can_skip": bool(problems) and all(problem["can_be_skipped"] for problem in problems),
    }


def project_settings(request: HttpRequest, pk: int) -> HttpResponse:
    project = fetch(Project, request, pk)
    return project_page(
        request,
        "projects/settings.html",
        project,
        section="settings",
        members=project.memberships.select_related("user"),
        roles=Membership.Role.choices,
    )
