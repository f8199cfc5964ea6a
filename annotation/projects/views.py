"""The list of projects, and a project's settings page."""

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.core.access import fetch, projects_of
from annotation.core.pages import project_page
from annotation.models import Project
from annotation.projects.api import MemberSerializer, ProjectSerializer
from annotation.scenes.datasets import RenamingSerializer, dataset_sizes


def projects(request: HttpRequest) -> HttpResponse:
    in_use = Count("scenes", filter=Q(scenes__is_set_aside=False))
    found = projects_of(request.user).annotate(scene_count=in_use).order_by("-id")
    cards = [(project, project.scenes.all()[:3]) for project in found]
    has_demo = any(project.is_demo for project in found)
    context = {"cards": cards, "has_demo": has_demo, "project_form": ProjectSerializer()}
    return render(request, "projects/list.html", context)


def activity(request: HttpRequest, pk: int) -> HttpResponse:
    """The part of a project page that shows its running, waiting and failed jobs."""
    return project_page(request, "projects/_activity.html", fetch(Project, request, pk))


def project_settings(request: HttpRequest, pk: int) -> HttpResponse:
    project = fetch(Project, request, pk)
    return project_page(
        request,
        "projects/settings.html",
        project,
        section="settings",
        members=project.memberships.select_related("user"),
        project_form=ProjectSerializer(project),
        member_form=MemberSerializer(),
        datasets=list(dataset_sizes(project).items()),
        dataset_form=RenamingSerializer(),
    )
