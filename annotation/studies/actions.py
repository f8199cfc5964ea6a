"""Creating and changing studies of any kind, their participants and their links."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from annotation.models import Answer, Participant, Study
from annotation.models.studies import new_token
from annotation.studies import counting, quality
from annotation.studies.kind import kind_of
from annotation.studies.participants import questionnaire
from annotation.studies.participants.erasure import forget_name
from annotation.studies.scene_lists import list_scenes
from annotation.studies.task.pictures import queue_copies
from pipeline.errors import InputError


@transaction.atomic
def create_study(
    model: type[Study],
    scene_count: int,
    *,
    scene_ids: Iterable[int] = (),
    simulated: bool = False,
    **fields: Any,
) -> Any:
    """Creates a study with `scene_ids` on its list.

    Unless it has an open link, each person that it needs gets a private one.
    """
    study: Any = model(**fields)
    study.check_settings()
    study.save()
    list_scenes(study, scene_ids)
    if needed := _links_needed(study, scene_count):
        add_participants(study, needed, is_simulated=simulated)
    kind_of(study).apply_settings()
    queue_copies(study.project)
    return study


@transaction.atomic
def change_study(study: Any, **fields: Any) -> None:
    """Changes a study's settings or state.

    Settings that change what an answer means are refused once there is an answer. Before that,
    changing one raises the study's `edition`. Reopening a closed study makes its late answers
    count. A draft that comes to need more private links gets them, as a new study does.
    """
    study.refresh_from_db(from_queryset=type(study).objects.select_for_update())
    changed = {name for name, value in fields.items() if value != getattr(study, name)}
    lockable = kind_of(study).locked_settings
    if (locked := changed & lockable.keys()) and counting.has_answers(study):
        raise InputError(f"{lockable[min(locked)]} cannot change after the first answer.")
    if "state" in changed and fields["state"] == Study.State.DRAFT:
        raise InputError("A study that has been open cannot be a draft again: pause it instead.")
    if "takes_later_scenes" in changed and study.takes_later_scenes and not study.scene_filter:
        list_scenes(study, study.all_scenes.values_list("id", flat=True))
    is_draft = study.state == Study.State.DRAFT
    needed_before = _links_needed(study, study.scenes.count()) if is_draft else 0
    for name in changed:
        setattr(study, name, fields[name])
    study.check_settings()
    study.save(update_fields=changed)
    if locked:
        begin_edition(study)
    if changed.intersection(questionnaire.SETTINGS):
        study.participants.update(demographics=None)
    if "consent" in changed:  # nobody has answered yet, and they agreed to another text
        study.participants.update(started=None, demographics=None)
    if "state" in changed and study.state != Study.State.CLOSED:
        for kind in Answer.__subclasses__():
            study.answers(kind).update(is_late=False)
        queue_copies(study.project)
    kind_of(study).apply_settings()
    if is_draft and (needed := _links_needed(study, study.scenes.count())) > needed_before:
        present = study.participants.filter(exclusion_reason="").count()
        if needed > present:
            add_participants(study, needed - present)


def _links_needed(study: Study, scene_count: int) -> int:
    """Returns how many private links it takes to complete the scenes. An open link needs none."""
    return study.people_needed(scene_count) if study.has_links and not study.open_places else 0


def begin_edition(study: Study) -> None:
    """Records a change to what answers mean, in a study that has none but those of previews."""
    Study.objects.filter(pk=study.pk).update(edition=F("edition") + 1)
    study.refresh_from_db(fields=["edition"])
    for kind in Answer.__subclasses__():
        study.answers(kind).update(is_outdated=True)


@transaction.atomic
def add_participants(study: Study, count: int, **fields: Any) -> list[Participant]:
    """Adds participants with numbered labels, each with a private link."""
    if not study.specific.has_links:
        raise InputError(f"The participants of {study.name} come from files, and have no links.")
    role = study.specific.role
    role = f"Simulated {role.lower()}" if fields.get("is_simulated") else role
    Study.objects.filter(pk=study.pk).update(people_ever=F("people_ever") + count)
    study.refresh_from_db(fields=["people_ever"])
    added = [
        study.participants.create(label=f"{role} {number + 1}", **fields)
        for number in range(study.people_ever - count, study.people_ever)
    ]
    quality.update_withheld(study.specific, added)
    return added


@transaction.atomic
def change_participant(participant: Participant, **fields: Any) -> None:
    """Renames, excludes, includes or approves a participant.

    Setting `exclusion_reason` stops their answers from counting and frees their scenes. Emptying it
    undoes that.
    """
    is_renamed = fields.get("label", participant.label) != participant.label
    # Downloads and erasure look only for present labels, and would miss the former one.
    if is_renamed and participant.label != participant.pseudonym:
        forget_name(participant)
    Participant.objects.filter(pk=participant.pk).update(**fields)
    kind_of(participant.study).update_results()
    participant.refresh_from_db()


@transaction.atomic
def void_answer(answer: Answer, is_void: bool = True) -> None:
    """Voids an answer, which frees its place on the scene, or undoes that.

    The person's corrections and repeats of it are voided with it, or one of them would count next.
    """
    answer.refresh_from_db()
    # They may have seen its mask, and someone who has finished would never be tested again.
    if getattr(answer, "gold_kappa", None) is not None:
        raise InputError("An answer on a gold scene is a test: approve or exclude the person.")
    if is_void == answer.is_void:
        return
    same_item = {"participant": answer.participant_id, answer.item_field: answer.item_id}
    together = type(answer)._base_manager.filter(**same_item, voided=answer.voided)
    answer.voided = timezone.now() if is_void else None
    together.update(voided=answer.voided)
    kind_of(answer.participant.study).update_results()


@transaction.atomic
def replace_link(participant: Participant) -> None:
    """Revokes a participant's link and makes a new one. They keep their answers and scenes."""
    participant.refresh_from_db(from_queryset=Participant.objects.select_for_update())
    if not participant.has_link:
        raise InputError(f"{participant.label} has no link.")
    participant.revoked_links.create(study=participant.study, token=participant.token)
    participant.token = new_token()
    participant.save(update_fields=["token"])


@transaction.atomic
def replace_open_link(study: Study) -> None:
    """Revokes the open link and makes a new one. Those who joined keep their own links."""
    study.refresh_from_db(from_queryset=Study.objects.select_for_update())
    study.revoked_links.create(token=study.open_token)
    study.open_token = new_token()
    study.save(update_fields=["open_token"])
