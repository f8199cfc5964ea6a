"""Renders the pages of a project, with the context that they all need."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.core.access import can_edit
from annotation.core.storage import room_in
from annotation.jobs.kinds import kinds_on
from annotation.jobs.queues import WORKERS
from annotation.models import Job, Project, Study

MOST_FAILURES_SHOWN = 5


def project_page(
    request: HttpRequest, template: str, project: Project, **context: Any
) -> HttpResponse:
    """Renders a page of a project. The caller must have fetched the project for this user."""
    viewing = Study.Kind.GAZE, Study.Kind.POINTER
    shared = {
        "project": project,
        "can_edit": can_edit(project.pk, request.user),
        "has_viewing_study": project.studies.filter(kind__in=viewing).exists(),
        "activity": _activity(project),
    }
    return render(request, template, shared | context)


def _activity(project: Project) -> dict[str, Any]:
    """Returns the long jobs and the failures to show at the top of the project's pages.

    A failed upload is left out, because its error is shown beside the upload.
    """
    jobs = project.jobs.order_by("id")
    heavy = jobs.filter(kind__in=kinds_on(*WORKERS["heavy"]))
    failed = jobs.filter(state=Job.State.FAILED).exclude(arguments__has_key="upload_id")
    return {
        "running": list(heavy.filter(state=Job.State.RUNNING)),
        "waiting": list(heavy.filter(state=Job.State.QUEUED)),
        "failed": list(failed[:MOST_FAILURES_SHOWN]),
        # Read from the disk, because once it is full no job can record that it is.
        "is_disk_full": room_in(settings.DATA_DIR) <= 0,
    }
