"""The pages that participants open: their task, and the open link's welcome."""

import re

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotation.core.access import can_edit, role_in, study_open_to
from annotation.models import RevokedLink
from annotation.studies.assignment import has_place, returning
from annotation.studies.participants.identities import without_code
from annotation.studies.task.answers import participant_with
from annotation.studies.task.api import RETURN_COOKIE

PROLIFIC = {
    "prolific_id": "PROLIFIC_PID",
    "prolific_study": "STUDY_ID",
    "prolific_session": "SESSION_ID",
}


@login_not_required
@never_cache
def task(request: HttpRequest, token: str) -> HttpResponse:
    """Shows the task's page, whose script then asks the API for the items."""
    try:
        participant = participant_with(token, request.user)
    except Http404:  # the browser may still hold answers that were given under this link
        is_replaced = RevokedLink.objects.filter(token=token).exists()
        return render(
            request,
            "studies/task/replaced.html",
            {"token": token, "is_replaced": is_replaced},
            status=404,
        )
    study, user = participant.study.specific, request.user
    way_back = ""
    if participant.is_preview:
        way_back = study.get_absolute_url()
        if not can_edit(study.project_id, user):
            for name, text in without_code(study).items():
                setattr(study, name, text)
    elif study.project.is_demo and user.is_authenticated and role_in(study.project_id, user):
        way_back = study.project.get_absolute_url()
    revoked = RevokedLink.objects.filter(participant=participant.pk or 0).order_by("id")
    context = {
        "former_urls": [reverse("api:task", args=[link.token]) for link in revoked],
        "participant": participant,
        "study": study,
        "way_back": way_back,
        "has_begun": not participant.is_preview and study.has_answers_by(participant),
    }
    return render(request, f"studies/{study.kind}/task.html", context)


@login_not_required
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Shows the open link's page.

    Opening it takes no place in the study, since mail and chat programs open links too.
    """
    revoked = RevokedLink.objects.filter(token=token, participant=None).first()
    study = revoked.study if revoked else study_open_to(token)
    # A placeholder that Prolific did not fill in is no one's id.
    prolific = {
        name: value
        for name, parameter in PROLIFIC.items()
        if re.fullmatch(r"[\w-]{1,100}", value := request.GET.get(parameter, "").strip(), re.ASCII)
    }
    remembered = request.COOKIES.get(f"{RETURN_COOKIE}_{study.pk}", "")
    known = returning(study, prolific.get("prolific_id", ""), remembered)
    if revoked:  # it only leads back those whose browser already holds their own link
        if known and known.token == remembered:
            return redirect(known)
        return render(request, "studies/task/replaced.html", {"is_replaced": True}, status=404)
    if known and known.prolific_id:
        return redirect(known)
    context = {
        "study": study,
        "prolific": prolific.items(),
        "known": known,
        "has_place": has_place(study),
    }
    return render(request, "studies/task/join.html", context)
