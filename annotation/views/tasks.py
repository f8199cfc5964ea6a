from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from annotation.access import participant_with, role_in
from annotation.models.rating import SCALE
from annotation.tasks import task_of


@login_not_required
@never_cache
def task(request: HttpRequest, token: str) -> HttpResponse:
    participant = participant_with(token)
    project, user = participant.study.project, request.user
    is_trying_demo = project.is_demo and user.is_authenticated and role_in(project.pk, user)
    context = {
        "token": token,
        "task": task_of(participant),
        "scale": SCALE,
        "way_back": project.get_absolute_url() if is_trying_demo else "",
    }
    return render(request, f"tasks/{participant.study.kind}.html", context)
