from collections import defaultdict
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Avg, Count
from django.http import HttpRequest, HttpResponse
from rest_framework.serializers import ModelSerializer

from annotation.core.access import fetch
from annotation.core.pages import project_page
from annotation.models import (
    GazeStudy,
    GroundTruth,
    MarkingStudy,
    PointerStudy,
    Pointing,
    RatingStudy,
    Stimulus,
)
from annotation.studies.actions import LOCKED_BY_ANSWERS
from annotation.studies.assignment import places_taken
from annotation.studies.gaze.api import GazeStudySerializer
from annotation.studies.kind import Kind
from annotation.studies.marking.api import MarkingStudySerializer
from annotation.studies.participants.monitor import monitor
from annotation.studies.pointer.api import PointerStudySerializer
from annotation.studies.rating.api import RatingStudySerializer
from annotation.studies.rating.kind import RatingKind
from annotation.studies.rating.votes import model_opinions
from annotation.studies.registry import kind_of
from pipeline.opinion.mos import mean_opinion

PROLIFIC_QUERY = (
    "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
)
SCENES_PER_PAGE = 48
PEOPLE_PER_PAGE = 100


def marking_study(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(MarkingStudy, request, pk)
    page = _page_of_scenes(request, study)
    truths = {truth.scene_id: truth for truth in study.truths.filter(scene__in=list(page))}
    complete = study.truths.filter(state=GroundTruth.State.COMPLETE)
    return _study_page(
        request,
        kind_of(study),
        MarkingStudySerializer,
        page=page,
        scenes=[(scene, truths.get(scene.pk)) for scene in page],
        **complete.aggregate(mean_kappa=Avg("kappa"), kappa_scenes=Count("kappa")),
        unencoded=study.allows_selection and study.scenes.filter(encoding=None).count(),
    )


def rating_study(request: HttpRequest, pk: int) -> HttpResponse:
    kind = RatingKind(study := fetch(RatingStudy, request, pk))
    page = _page_of_scenes(request, study)
    scores, pointings, by_scene = defaultdict(list), defaultdict(list), defaultdict(list)
    for vote in kind.counted:
        scores[vote.stimulus].append(vote.score)
    for pointing in study.usable_answers(Pointing).filter(scene__in=list(page)):
        pointings[pointing.scene_id].append(pointing)
    stimuli = list(study.stimuli.filter(role=Stimulus.Role.SUMMARY, scene__in=list(page)))
    for stimulus in stimuli:
        given = scores[stimulus.pk]
        by_scene[stimulus.scene_id].append((stimulus, mean_opinion(given) if given else None))
    models = model_opinions(study, kind.counted)
    return _study_page(
        request,
        kind,
        RatingStudySerializer,
        page=page,
        scenes=[(scene, pointings[scene.pk], by_scene[scene.pk]) for scene in page],
        rule=stimuli[0].rule if stimuli else "",
        models=models,
        conditions=[
            (name, [m.scores[name] for m in models])
            for name in (models[0].scores if models else ())
        ],
    )


def pointer_study(request: HttpRequest, pk: int) -> HttpResponse:
    return _study_page(request, kind_of(fetch(PointerStudy, request, pk)), PointerStudySerializer)


def gaze_study(request: HttpRequest, pk: int) -> HttpResponse:
    return _study_page(request, kind_of(fetch(GazeStudy, request, pk)), GazeStudySerializer)


def _page_of_scenes(request: HttpRequest, study: MarkingStudy | RatingStudy) -> Page:
    return Paginator(study.scenes, SCENES_PER_PAGE).get_page(request.GET.get("page"))


def _study_page(
    request: HttpRequest, kind: Kind[Any], serializer: type[ModelSerializer], **own: Any
) -> HttpResponse:
    study, progress = kind.study, monitor(kind)
    open_link = request.build_absolute_uri(study.open_link)
    scene_count = sum(progress.coverage)
    people = [r.participant for r in progress.records if not r.participant.exclusion_reason]
    allowed = study.open_places + sum(not person.came_by_open_link for person in people)
    listed = Paginator(progress.records, PEOPLE_PER_PAGE).get_page(request.GET.get("people"))
    return project_page(
        request,
        f"studies/{study.kind}.html",
        study.project,
        section="studies",
        study=study,
        kind=kind,
        form=serializer(study, context={"locked": LOCKED_BY_ANSWERS if study.has_answers else ()}),
        progress=progress,
        scene_count=scene_count,
        share=min(scene_count, study.scenes_per_person or scene_count),
        counted=sum(count * scenes for count, scenes in enumerate(progress.coverage)),
        needed=scene_count * study.people_per_scene,
        people_needed=study.people_needed(scene_count),
        people_allowed=allowed,
        people_page=listed,
        people=[(r, request.build_absolute_uri(r.participant.get_absolute_url())) for r in listed],
        open_link=open_link,
        prolific_link=open_link + PROLIFIC_QUERY,
        is_everyone_through=sum(person.has_finished for person in people) >= allowed,
        places_taken=places_taken(study).count(),
        **own,
    )
