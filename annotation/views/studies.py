from collections import defaultdict
from typing import Any

from django.db.models import Count
from django.http import HttpRequest, HttpResponse

from annotation.access import fetch
from annotation.models import MarkingStudy, RatingStudy, Study
from annotation.rating import counted_votes
from annotation.views.base import project_page
from pipeline.opinion.mos import mean_opinion


def marking_study(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(MarkingStudy, request, pk)
    truths = {truth.scene_id: truth for truth in study.truths.all()}
    scenes = [(scene, truths.get(scene.pk)) for scene in study.project.scenes.all()]
    return project_page(
        request,
        "studies/marking.html",
        study.project,
        **_people(request, study, "markings__scene", len(scenes)),
        scenes=scenes,
        complete=sum(truth.state == truth.State.COMPLETE for truth in truths.values()),
        questions=MarkingStudy.Question.choices,
    )


def rating_study(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(RatingStudy, request, pk)
    scores = defaultdict(list)
    for vote in counted_votes(study):
        scores[vote.stimulus].append(vote.score)
    stimuli = list(study.stimuli.select_related("scene"))
    by_scene = defaultdict(list)
    for stimulus in stimuli:
        given = scores[stimulus.pk]
        by_scene[stimulus.scene].append((stimulus, mean_opinion(given) if given else None))
    return project_page(
        request,
        "studies/rating.html",
        study.project,
        **_people(request, study, "votes__stimulus", len(stimuli)),
        scenes=list(by_scene.items()),
        rule=stimuli[0].rule if stimuli else "",
    )


def _people(request: HttpRequest, study: Study, items: str, total: int) -> dict[str, Any]:
    people = study.participants.annotate(answered=Count(items, distinct=True)).order_by("id")
    return {
        "section": "studies",
        "study": study,
        "people": [(p, request.build_absolute_uri(p.get_absolute_url())) for p in people],
        "item_count": total,
    }
