"""Deleting a project, a study or a scene: what is deleted with it, and when that is refused."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import Count, ProtectedError, QuerySet

from annotation.core.signals import scenes_changed
from annotation.imports import uploads
from annotation.models import Answer, GroundTruth, Participant, Project, Scene, Study
from annotation.scenes.corrections import retire
from pipeline.errors import InputError

# How many of each thing would be deleted, by a plural noun that ends in "s".
Counts = Mapping[str, int]
ANSWERS, SIMULATED_ANSWERS = "answers", "simulated answers"


def in_words(counts: Counts) -> str:
    """Returns the counts as text, such as "3 scenes, 1 study and 24 answers"."""
    parts = [
        f"{count:,} {_singular(things) if count == 1 else things}"
        for things, count in counts.items()
        if count
    ]
    if len(parts) > 1:
        return f"{', '.join(parts[:-1])} and {parts[-1]}"
    return parts[0] if parts else "nothing else"


def _singular(things: str) -> str:
    return f"{things[:-3]}y" if things.endswith("ies") else things[:-1]


def count_answers(people: QuerySet[Participant]) -> Counts:
    """Counts the real and the simulated answers of these participants."""
    counts = Counter({ANSWERS: 0, SIMULATED_ANSWERS: 0})
    for kind in Answer.__subclasses__():
        if not kind.is_announcement:
            theirs = kind._default_manager.filter(participant__in=people).order_by()
            for is_simulated, count in theirs.values_list("participant__is_simulated").annotate(
                Count("id")
            ):
                counts[SIMULATED_ANSWERS if is_simulated else ANSWERS] += count
    return counts


def count_study(study: Study) -> Counts:
    """Counts what would be deleted with the study."""
    people = study.participants.all()
    return {"participants": people.count(), **count_answers(people)}


def count_project(project: Project) -> Counts:
    """Counts what would be deleted with the project."""
    people = Participant.objects.filter(study__project=project)
    return {
        "scenes": project.all_scenes.count(),
        "imported masks": GroundTruth.objects.filter(scene__project=project, study=None).count(),
        "studies": project.studies.count(),
        "participants": people.count(),
        **count_answers(people),
        "runs": project.runs.count(),
        "snapshots": project.snapshots.count(),
        "waiting uploads": project.uploads.count(),
    }


def count_scene(scene: Scene) -> Counts:
    """Counts what would be deleted with the scene."""
    if _holders(scene) and not scene.is_set_aside:
        return {}
    return {
        "imported masks": scene.truths.filter(study=None).count(),
        "maps": scene.maps.exclude(picture="").count(),
        "unrated summaries": scene.stimuli.count(),
    }


def require_no_collected_answers(owner: Project | Study) -> None:
    """Raises InputError if the project or study holds answers that people gave on this site.

    Those exist nowhere else, so only erasing a participant deletes them.
    """
    for study in owner.studies.all() if isinstance(owner, Project) else [owner]:
        people = study.participants.exclude(pk__in=study.specific.disposable_participants())
        if count := count_answers(people)[ANSWERS]:
            raise InputError(
                f"{study.name} holds {in_words({ANSWERS: count})} that people gave on this site, "
                "so it cannot be deleted."
            )


def require_no_answers_on(scene: Scene) -> None:
    models = Answer.__subclasses__()
    if any(
        model._default_manager.filter(**{model.scene_lookup: scene}).exists() for model in models
    ):
        raise InputError(
            f"People have answered on {scene.full_name}, so it cannot be removed: set it aside."
        )


def _require_confirmed(owner: Project | Study, counts: Counts, answers: int) -> None:
    require_no_collected_answers(owner)
    if counts[ANSWERS] != answers:
        raise InputError(
            f"Deleting {owner.name} would also delete {in_words(counts)}. "
            f"To go ahead, confirm the number of answers with ?answers={counts[ANSWERS]}."
        )


@transaction.atomic
def delete_study(study: Study, answers: int = 0) -> None:
    """Deletes the study. `answers` must be the number of imported answers in it."""
    _require_confirmed(study, count_study(study), answers)
    _delete_with_answers(study)


@transaction.atomic
def delete_project(project: Project, answers: int = 0) -> None:
    """Deletes the project. `answers` must be the number of imported answers in it."""
    _require_confirmed(project, count_project(project), answers)
    for study in project.studies.all():
        _delete_with_answers(study)
    for upload in project.uploads.all():
        uploads.discard(upload)
    project.delete()


def _delete_with_answers(study: Any) -> None:
    disposable = study.specific.disposable_participants()
    for kind in Answer.__subclasses__():
        study.answers(kind).filter(participant__in=disposable).delete()
    try:
        study.delete()
    except ProtectedError:
        raise InputError(f"People have begun {study.name}, so it cannot be deleted.") from None


@transaction.atomic
def delete_scene(scene: Scene) -> None:
    """Deletes a scene that has no answers.

    One that people have been given is set aside instead, so that their answers can be stored. It
    can then be deleted once none of them is at work.
    """
    require_no_answers_on(scene)
    holders = _holders(scene)
    if holders and not scene.is_set_aside:
        retire(scene, "removed")
        return
    if any(person.is_present for person in holders):
        raise InputError(f"Someone may still be answering {scene}: remove it when they have left.")
    scene.delete()
    scenes_changed.send(Scene, project=scene.project)


def _holders(scene: Scene) -> list[Participant]:
    """Returns the participants whose page may still show the scene."""
    people = Participant.objects.filter(study__project=scene.project_id, has_finished=False)
    tested = set(scene.gold_scenes.values_list("study", flat=True))
    return [
        person
        for person in people.exclude(held_until=None).only("study", "held", "held_until")
        if scene.pk in person.held or person.study_id in tested
    ]
