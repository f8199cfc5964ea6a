from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.access import fetch, projects_of
from annotation.models import GroundTruth, Job, Membership, Project, Upload
from annotation.views.base import project_page

SCENES_PER_PAGE = 48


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
    return project_page(
        request,
        "scenes/list.html",
        project,
        section="scenes",
        page=pages.get_page(request.GET.get("page")),
        refused=project.uploads.filter(purpose=Upload.Purpose.SCENES).exclude(
            job__state__in=Job.ACTIVE
        ),
        last_import=project.jobs.filter(kind="import").first(),
    )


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
