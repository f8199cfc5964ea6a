"""Marking studies: their settings, each annotator's scenes, and the answers."""

from typing import Any
from uuid import UUID

from django.db import transaction

from annotation.models import Marking, MarkingStudy, Participant, Project, Scene, Study
from annotation.studies import add_participants, place_in_order
from annotation.truth import refresh_truth
from pipeline.errors import InputError
from pipeline.outlines import check_regions

LOCKED_BY_ANSWERS = {"question": "The question", "max_regions": "The limit on regions"}


@transaction.atomic
def create_marking_study(
    project: Project, *, simulated: bool = False, **fields: Any
) -> MarkingStudy:
    """The study, with a private link for each annotator that it needs."""
    study = MarkingStudy(project=project, kind=Study.Kind.MARKING, **fields)
    _check_vote(study)
    study.save()
    add_participants(study, study.annotators, simulated=simulated)
    return study


@transaction.atomic
def change_marking_study(study: MarkingStudy, **fields: Any) -> None:
    study.refresh_from_db()
    for name, value in fields.items():
        if name in LOCKED_BY_ANSWERS and value != getattr(study, name) and study.has_answers:
            raise InputError(f"{LOCKED_BY_ANSWERS[name]} cannot change after the first answer.")
        setattr(study, name, value)
    _check_vote(study)
    study.save()
    refresh_truth(study.pk)


def _check_vote(study: MarkingStudy) -> None:
    if study.min_votes > study.annotators:
        raise InputError(
            f"{study.min_votes} of {study.annotators} annotators can never agree: "
            "ask for fewer votes or more annotators."
        )


def scenes_to_mark(participant: Participant) -> list[Scene]:
    scenes = Scene.objects.filter(project=participant.project_id)
    return sorted(scenes, key=lambda scene: place_in_order(participant, scene.pk))


def submit_marking(
    participant: Participant, *, key: UUID, item: int, regions: object, seconds: float | None = None
) -> tuple[Marking, bool]:
    """Stores the answer durably. Returns it, and whether it is new."""
    study = MarkingStudy.objects.filter(pk=participant.study_id).first()
    scene = Scene.objects.filter(project=participant.project_id, pk=item).first()
    if study is None or scene is None:
        raise InputError("This scene is not part of your task.")
    answer = {
        "scene": scene,
        "regions": check_regions(regions, scene.width, scene.height, study.max_regions),
    }
    with transaction.atomic():
        marking, is_new = participant.markings.get_or_create(
            key=key, defaults=answer | {"seconds": seconds}
        )
        if is_new:
            refresh_truth(study.pk, scene.pk)
        elif (marking.scene, marking.regions) != (scene, answer["regions"]):
            raise InputError("This key was already used for another answer.")
    return marking, is_new
