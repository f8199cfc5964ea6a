"""A participant's task, with nothing in it of other people, ground truth or methods."""

from typing import Any

from django.urls import reverse

from annotation.marking import scenes_to_mark
from annotation.models import MarkingStudy, Participant, Scene, Study
from annotation.rating import stimuli_to_rate

RATING_QUESTION = "How well does the summary capture the scene?"


def task_of(participant: Participant) -> dict[str, Any]:
    if participant.study.kind == Study.Kind.MARKING:
        return _marking_task(participant)
    return _rating_task(participant)


def _marking_task(participant: Participant) -> dict[str, Any]:
    study = MarkingStudy.objects.get(pk=participant.study_id)
    answered = set(participant.markings.values_list("scene", flat=True))
    return {
        "kind": study.kind,
        "question": study.get_question_display(),
        "max_regions": study.max_regions,
        "items": [
            _item(participant, scene) | {"id": scene.pk, "is_answered": scene.pk in answered}
            for scene in scenes_to_mark(participant)
        ],
    }


def _rating_task(participant: Participant) -> dict[str, Any]:
    answered = set(participant.votes.values_list("stimulus", flat=True))
    return {
        "kind": Study.Kind.RATING,
        "question": RATING_QUESTION,
        "items": [
            _item(participant, stimulus.scene)
            | {
                "id": stimulus.pk,
                "summary": reverse("api:task-summary", args=[participant.token, stimulus.pk]),
                "is_answered": stimulus.pk in answered,
            }
            for stimulus in stimuli_to_rate(participant)
        ],
    }


def _item(participant: Participant, scene: Scene) -> dict[str, Any]:
    picture = reverse("api:task-scene", args=[participant.token, scene.pk])
    return {"picture": picture, "width": scene.width, "height": scene.height}
