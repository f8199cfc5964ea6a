"""The researchers' page of a study of any kind."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from rest_framework.serializers import ModelSerializer

from annotation.core.access import fetch
from annotation.core.pages import project_page
from annotation.models import Participant
from annotation.scenes.filters import SceneFilter
from annotation.studies import counting, prolific
from annotation.studies.assignment import places_taken
from annotation.studies.kind import all_kinds, kind_class, kind_of
from annotation.studies.languages import language_name, languages
from annotation.studies.participants.description import participant_sentences
from annotation.studies.participants.monitor import monitor
from annotation.studies.participants.questionnaire import totals
from annotation.studies.participants.roster import prolific_ids_to_approve
from annotation.studies.quality import REJECTED, Withheld
from pipeline.formats.packing import plain_text
from pipeline.reporting.spreadsheets import as_text

PEOPLE_PER_PAGE = 100


def new_study_forms() -> dict[str, ModelSerializer]:
    """Returns, by kind, a form with the default settings of a new study."""
    kinds = all_kinds().items()
    return {
        name: kind.serializer(kind.model(name=name.capitalize(), **kind.form_defaults))
        for name, kind in kinds
    }


def study_page(request: HttpRequest, pk: int, kind_name: str) -> HttpResponse:
    """Shows a study's settings, progress and participants, and its kind's own results."""
    kind = kind_of(fetch(kind_class(kind_name).model, request, pk))
    study, progress = kind.study, monitor(kind)
    locked = kind.locked_settings if counting.has_answers(study) else {}
    open_link = request.build_absolute_uri(study.open_link)
    scene_count = sum(progress.coverage)
    everyone = [record.participant for record in progress.records]
    people = [p for p in everyone if not (p.exclusion_reason or p.withheld in REJECTED)]
    allowed = study.open_places + sum(not person.came_by_open_link for person in people)
    share = min(scene_count, study.scenes_per_person or scene_count)
    own = kind.page_context(request)

    def people_table() -> dict[str, Any]:
        listed = Paginator(progress.records, PEOPLE_PER_PAGE).get_page(request.GET.get("people"))
        rows = [(r, request.build_absolute_uri(r.participant.get_absolute_url())) for r in listed]
        shared = {"study": study, "kind": kind, "share": share}
        return own | shared | {"people_page": listed, "people": rows}

    return project_page(
        request,
        f"studies/{study.kind}/study.html",
        study.project,
        section="studies",
        study=study,
        kind=kind,
        form=kind.serializer(study, context={"locked": locked}),
        language=language_name(study.language),
        lacks_catalogue=study.language not in languages(),
        progress=progress,
        scene_count=scene_count,
        chosen_by=SceneFilter.of(study.scene_filter or {}),
        share=share,
        counted=sum(count * scenes for count, scenes in enumerate(progress.coverage)),
        needed=scene_count * study.people_per_scene,
        people_needed=study.people_needed(scene_count),
        people_allowed=allowed,
        people_table=kind.rendered(request, "studies/_people.html", people_table),
        open_link=open_link,
        prolific_link=open_link + prolific.QUERY,
        private_links=_private_links(request, everyone),
        awaiting_approval=sum(p.withheld == Withheld.APPROVAL and bool(p.started) for p in people),
        description=kind.remembered("sentences", lambda: " ".join(participant_sentences(study))),
        ids_to_approve=prolific_ids_to_approve(everyone),
        questionnaire_totals=totals(study, filter(None, (p.demographics for p in people))).items(),
        is_everyone_through=sum(person.has_finished for person in people) >= allowed,
        places_taken=places_taken(study).count(),
        **own,
    )


def _private_links(request: HttpRequest, people: list[Participant]) -> str:
    """Returns each label with its link, as the two columns that a spreadsheet makes of a paste."""
    return "\n".join(
        f"{as_text(plain_text(p.label))}\t{request.build_absolute_uri(p.get_absolute_url())}"
        for p in people
        if p.has_link and not p.came_by_open_link
    )
