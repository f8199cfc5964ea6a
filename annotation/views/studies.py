from collections import defaultdict
from typing import Any

from django.http import HttpRequest, HttpResponse

from annotation.access import fetch
from annotation.assignment import places_taken
from annotation.models import MarkingStudy, Pointing, RatingStudy, Stimulus
from annotation.monitor import monitor
from annotation.opinions import model_opinions
from annotation.rating import counted_votes
from annotation.views.base import project_page
from pipeline.opinion.mos import mean_opinion

PROLIFIC_QUERY = (
    "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
)


def marking_study(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(MarkingStudy, request, pk)
    truths = {truth.scene_id: truth for truth in study.truths.all()}
    kappas = [
        t.kappa for t in truths.values() if t.state == t.State.COMPLETE and t.kappa is not None
    ]
    return project_page(
        request,
        "studies/marking.html",
        study.project,
        **_shared(request, study),
        scenes=[(scene, truths.get(scene.pk)) for scene in study.scenes],
        kappa=sum(kappas) / len(kappas) if kappas else None,
        kappa_scenes=len(kappas),
        unencoded=study.allows_selection and study.scenes.filter(encoding=None).count(),
    )


def rating_study(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(RatingStudy, request, pk)
    scores, pointings, by_scene = defaultdict(list), defaultdict(list), defaultdict(list)
    for vote in counted_votes(study):
        scores[vote.stimulus].append(vote.score)
    for pointing in study.usable_answers(Pointing):
        pointings[pointing.scene_id].append(pointing)
    stimuli = list(study.stimuli.filter(role=Stimulus.Role.SUMMARY).select_related("scene"))
    for stimulus in stimuli:
        given = scores[stimulus.pk]
        by_scene[stimulus.scene].append((stimulus, mean_opinion(given) if given else None))
    models = model_opinions(study)
    return project_page(
        request,
        "studies/rating.html",
        study.project,
        **_shared(request, study),
        scenes=[(scene, pointings[scene.pk], rated) for scene, rated in by_scene.items()],
        rule=stimuli[0].rule if stimuli else "",
        models=models,
        conditions=[
            (name, [m.scores[name] for m in models])
            for name in (models[0].scores if models else ())
        ],
    )


def _shared(request: HttpRequest, study: MarkingStudy | RatingStudy) -> dict[str, Any]:
    progress, open_link = monitor(study), request.build_absolute_uri(study.open_link)
    scene_count = sum(progress.coverage)
    share = min(scene_count, study.scenes_per_person or scene_count)
    people = [r.participant for r in progress.records if not r.participant.exclusion_reason]
    allowed = study.open_places + sum(not person.came_by_open_link for person in people)
    needed = scene_count * study.people_per_scene
    return {
        "section": "studies",
        "study": study,
        "is_locked": study.has_answers,
        "progress": progress,
        "scene_count": scene_count,
        "share": share,
        "counted": sum(count * scenes for count, scenes in enumerate(progress.coverage)),
        "needed": needed,
        "people_needed": study.people_needed(scene_count),
        "people_allowed": allowed,
        "people": [
            (record, request.build_absolute_uri(record.participant.get_absolute_url()))
            for record in progress.records
        ],
        "open_link": open_link,
        "prolific_link": open_link + PROLIFIC_QUERY,
        "is_everyone_through": sum(person.has_finished for person in people) >= allowed,
        "places_taken": places_taken(study).count(),
    }
