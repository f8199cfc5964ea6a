"""Erases a participant who withdrew consent. Nothing else deletes one person's answers."""

from typing import Any

from django.db import transaction

from annotation.core.signals import erasing_participant
from annotation.imports import uploads
from annotation.models import Participant, Study
from annotation.models.uploads import JOBS_WITH_NAMES, PURPOSES_WITH_NAMES
from annotation.studies.kind import kind_of
from annotation.studies.participants.identities import mentions, public_imports, public_name
from pipeline.errors import InputError


@transaction.atomic
def erase_participant(participant: Participant) -> None:
    """Deletes the person's rows and any waiting upload that may name them.

    The `erasing_participant` signal queues a job that removes their files from the disk.
    """
    # A second click may have come first.
    if (person := Participant.objects.filter(pk=participant.pk).first()) is None:
        return
    for upload in uploads_about(person):
        if upload.job and upload.job.is_active:
            raise InputError(
                f"{upload.name} is being read, and may hold answers of {person.label}: "
                "erase them when that has ended."
            )
        uploads.abandon(upload)
    erasing_participant.send(Participant, project=person.study.project, participant=person)
    delete_rows(person)
    kind_of(person.study).update_results()


def uploads_about(person: Any) -> list[Any]:
    """Returns the waiting uploads that may hold the person's answers.

    For an imported person that is all of them, since files may spell a name in any way.
    """
    waiting = person.study.project.uploads.filter(purpose__in=PURPOSES_WITH_NAMES)
    if getattr(person, "is_imported", False):
        return list(waiting)
    return [
        upload
        for upload in waiting
        if mentions(
            f"{upload.name} {upload.preview} {upload.job and upload.job.problems}", [person.label]
        )
    ]


def delete_rows(person: Any) -> None:
    """Deletes the participant, their answers, and their name wherever an import wrote it.

    This uses only models' fields, so it also works on the rows of an older backup.
    """
    forget_name(person)
    for relation in person._meta.related_objects:
        getattr(person, relation.get_accessor_name()).all().delete()
    person.delete()


def forget_name(person: Any) -> None:
    """Removes the person's label from the study's name, and from what imports recorded."""
    study = person.study
    study.name = public_name(study, [person.label])
    study.save(update_fields=["name"])
    if study.kind == Study.Kind.GAZE:  # nothing tells which of the files was theirs
        study.gazestudy.imports = public_imports(study.gazestudy.imports, [person.label])
        study.gazestudy.save(update_fields=["imports"])
    delete_import_jobs(study.project)


def delete_import_jobs(project: Any) -> None:
    """Deletes the jobs that imported answers, because their texts may name people.

    The job of an upload that still waits is kept.
    """
    of_uploads = project.uploads.exclude(job=None).values("job")
    project.jobs.filter(kind__in=JOBS_WITH_NAMES).exclude(pk__in=of_uploads).delete()
