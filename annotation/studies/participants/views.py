"""The page of one participant's answers, on which a researcher can void each of them."""

from collections import defaultdict
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from annotation.core.access import fetch
from annotation.core.pages import project_page
from annotation.models import Answer, Participant, Scene
from annotation.studies import counting
from annotation.studies.participants.api import ParticipantSerializer

ANSWERS_PER_PAGE = 48


def participant_page(request: HttpRequest, pk: int) -> HttpResponse:
    """Shows a participant's answers in the order in which they arrived, each with its status."""
    person = fetch(Participant, request, pk)
    study = person.study.specific
    rows = [
        (*row, model)
        for model in Answer.__subclasses__()
        if not model.is_announcement
        for row in study.answers(model)
        .filter(participant=person)
        .values_list("created", "id", model.scene_lookup)
    ]
    rows.sort(key=lambda row: row[:2])
    page = Paginator(rows, ANSWERS_PER_PAGE).get_page(request.GET.get("page"))
    return project_page(
        request,
        "studies/participant.html",
        study.project,
        section="studies",
        study=study,
        person=person,
        form=ParticipantSerializer(person),
        page=page,
        answers=_with_statuses(study, list(page)),
    )


def _with_statuses(study: Any, rows: list[Any]) -> list[tuple[str, Answer, Scene, str]]:
    """Returns each row's kind of answer, such as "vote", the answer, its scene and its status."""
    scenes = Scene.all_objects.in_bulk({scene for _, _, scene, _ in rows})
    ids = defaultdict(list)
    for _, pk, _, model in rows:
        ids[model].append(pk)
    answers = {m: m.objects.select_related(m.item_field).in_bulk(pks) for m, pks in ids.items()}
    statuses = {model: counting.statuses(study, model, list(scenes)) for model in ids}
    return [
        (model._meta.model_name, answers[model][pk], scenes[scene], statuses[model][pk])
        for _, pk, scene, model in rows
        if pk in statuses[model]  # unless the person was erased meanwhile
    ]
