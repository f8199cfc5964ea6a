from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.access import can_edit
from annotation.jobs.kinds import KINDS
from annotation.models import Job, Project


def project_page(
    request: HttpRequest, template: str, project: Project, **context: Any
) -> HttpResponse:
    """A page inside a project that the caller has already fetched for this user."""
    shared = {
        "project": project,
        "can_edit": can_edit(project.pk, request.user),
        "activity": _activity(project),
    }
    return render(request, template, shared | context)


def _activity(project: Project) -> dict[str, list[Job]]:
    """Long work and failures. An upload's refusal is shown with the upload instead."""
    heavy = [kind.name for kind in KINDS.values() if kind.queue == "heavy"]
    jobs = project.jobs.order_by("id")
    return {
        "running": list(jobs.filter(state=Job.State.RUNNING, kind__in=heavy)),
        "waiting": list(jobs.filter(state=Job.State.QUEUED, kind__in=heavy)),
        "failed": list(jobs.filter(state=Job.State.FAILED).exclude(arguments__has_key="upload_id")),
    }
