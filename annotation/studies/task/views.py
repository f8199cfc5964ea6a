"""The pages that participants open: their task, and the open link's welcome."""

from collections import Counter
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotation.core.access import can_edit, role_in, study_open_to
from annotation.models import GoldScene, RevokedLink, Study
from annotation.studies import prolific
from annotation.studies.assignment import has_place, is_through, returning
from annotation.studies.languages import in_language_of
from annotation.studies.participants.identities import without_code
from annotation.studies.participants.questionnaire import questions_of
from annotation.studies.quality import gold_roles
from annotation.studies.task.answers import participant_with
from annotation.studies.task.api import RETURN_COOKIE


@login_not_required
@never_cache
def task(request: HttpRequest, token: str) -> HttpResponse:
    """Shows the task's page, whose script then asks the API for the items."""
    try:
        participant = participant_with(token, request.user)
    except Http404:  # the browser may still hold answers that were given under this link
        former = Study.objects.filter(revoked_links__token=token).first()
        about = {"token": token, "is_replaced": former is not None}
        return _page(request, former, "task/replaced.html", about, status=404)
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
        "questions": questions_of(study),
        "is_from_prolific": bool(participant.prolific_id),
        "qualifying": Counter(gold_roles(study).values())[GoldScene.Role.QUALIFICATION],
        "prolific_exit": prolific.EXIT,
        "has_begun": not participant.is_preview and study.has_answers_by(participant),
    }
    return _page(request, study, f"{study.kind}/task.html", context)


@login_not_required
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Shows the open link's page.

    Opening it takes no place in the study, since mail and chat programs open links too.
    """
    revoked = RevokedLink.objects.filter(token=token, participant=None).first()
    study = revoked.study if revoked else study_open_to(token)
    ids = prolific.ids_in(request.GET)
    is_member = request.user.is_authenticated and role_in(study.project_id, request.user)
    if is_member and not revoked and prolific.PARAMETERS["prolific_id"] in request.GET:
        return redirect(study.preview_link)  # they pressed Preview on Prolific
    remembered = request.COOKIES.get(f"{RETURN_COOKIE}_{study.pk}", "")
    known = returning(study, ids, remembered)
    context = {"study": study, "prolific": ids.items(), "is_from_prolific": "prolific_id" in ids}
    is_new_submission = known and prolific.is_new_submission(known, ids)
    if known and is_new_submission and is_through(known):
        return _page(request, study, "task/took_part.html", context)
    if revoked:  # it only leads back those whose browser already holds their own link
        if known and known.token == remembered:
            return redirect(known)
        return _page(request, study, "task/replaced.html", {"is_replaced": True}, status=404)
    if is_new_submission:  # joining again records it, and finds their earlier work
        context["has_place"] = True
    elif known and known.prolific_id:
        return redirect(known)
    else:
        context |= {"known": known, "has_place": has_place(study, "prolific_id" in ids)}
    context["has_declined"] = "declined" in request.GET
    return _page(request, study, "task/join.html", context)


def _page(
    request: HttpRequest, study: Study | None, name: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    """Renders a template of `studies/` in the study's language."""
    with in_language_of(study):
        return render(request, f"studies/{name}", context, status=status)
