"""Imports an archive as a new project: either completely or not at all.

One long transaction would keep a busy site's participants waiting. So the rows are copied in
batches into a hidden project without members, and moved to the real one in one step at the end.
"""

import math
import uuid
from collections.abc import Callable
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS, transaction
from django.dispatch import receiver

from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.jobs.recovery import recovered
from annotation.models import Project
from annotation.projects.actions import create_project
from annotation.studies.marking.click_segmentation import queue_encodings
from evaluation.receivers import catch_up
from evaluation.runs.actions import retry
from pipeline.errors import InputError
from saliency_web.archive import contents
from saliency_web.archive.reading import check_archive, file_errors, read_archive
from saliency_web.archive.renumbering import Ids, renumbered
from saliency_web.storage import databases
from saliency_web.storage.locks import files_in_use, files_unused
from saliency_web.storage.zip_files import ARCHIVE, unpacked

UNFINISHED = ":unfinished import"


def start_import(progress: Progress, user: Any, file: File) -> Project:
    """Creates an empty project, and queues the job that fills it from the archive.

    A file that is damaged, is no archive or comes from a newer release is refused at once.
    """
    with unpacked(file, ARCHIVE) as archive:
        check_archive(progress, archive)
        name = "".join(filter(str.isprintable, archive.manifest["project"]))[:100]
    stored = default_storage.save(f"archives/{uuid.uuid4().hex}", file)
    with transaction.atomic():
        project = create_project(user, name=name)
        import_stored.start(project, "Import the archive", stored=stored)
    return project


@job_handler("import-archive", "heavy")
def import_stored(progress: Progress, project: Project, stored: str) -> str:
    """Fills the project from the uploaded archive, whose name in the file store is `stored`."""

    def still_empty() -> Project:
        target = Project.objects.select_for_update().get(pk=project.pk)
        if _has_contents(target):
            raise InputError("This project is no longer empty: import the archive again.")
        # Tells a retry after a crash that the import is already done.
        target.jobs.filter(kind=import_stored.name).update(arguments={"stored": ""})
        return target

    if stored:
        with default_storage.open(stored) as file:
            _import(progress, file, still_empty)
        default_storage.delete(stored)
    return "The archive was imported."


def import_project(progress: Progress, user: Any, file: IO[bytes]) -> Project:
    """Imports the archive in this process, and returns the user's new project."""
    return _import(progress, file, lambda: create_project(user, name=UNFINISHED))


def _import(progress: Progress, file: IO[bytes], target: Callable[[], Project]) -> Project:
    with unpacked(file, ARCHIVE) as archive, files_in_use():
        check_archive(progress, archive)
        with read_archive(progress, archive) as source:
            hidden = Project.objects.create(name=UNFINISHED)
            try:
                _copy_rows(progress, source, hidden)
                with transaction.atomic():
                    return _hand_over(source, hidden, target())
            finally:
                discard(hidden)


def _copy_rows(progress: Progress, source: Project, hidden: Project) -> None:
    ids = Ids()
    ids.record(Project, [source.pk], [hidden.pk])
    for model in _parts():
        rows = contents.belonging_to(source.pk, model, source._state.db)
        batches = databases.batches(databases.rows_of(rows, contents.carried_fields(model)))
        steps = range(math.ceil(rows.count() / databases.BATCH_ROWS))
        for _, batch in zip(progress.track(steps, "Adding rows"), batches, strict=True):
            with file_errors(contents.table_name(model._meta.label)):
                changed = [renumbered(model, row, ids) for row in batch]
                with transaction.atomic():
                    keys = databases.insert(DEFAULT_DB_ALIAS, model, changed)
            if model._meta.auto_field:
                ids.record(model, [row["id"] for row in batch], keys)


def _hand_over(source: Project, hidden: Project, project: Project) -> Project:
    """Moves the rows from the `hidden` project to `project`, and queues the work that they need."""
    for model in _own_parts():
        model._base_manager.filter(project=hidden).update(project=project)
    for field in contents.carried_fields(Project):
        if not field.primary_key:
            setattr(project, field.attname, getattr(source, field.attname))
    # The site does this for every project at start-up, so a project on which it fails is refused.
    with file_errors("its project"):
        project.save()
        catch_up(project)
        untrained = project.runs.filter(training__isnull=False, trained_models=None)
        for run in untrained.filter(is_cancelled=False):
            retry(run)
        queue_encodings(project)
    return project


def _parts() -> list[Any]:
    return [model for model in contents.carried_models() if model is not Project]


def _own_parts() -> list[Any]:
    """Returns the archived models that have a foreign key straight to the project."""
    return [m for m in _parts() if any(f.related_model is Project for f in m._meta.local_fields)]


def _has_contents(project: Project) -> bool:
    return any(contents.belonging_to(project.pk, model).exists() for model in _own_parts())


def discard(project: Project) -> None:
    """Deletes a project with all of its answers. Use it only on one that an archive holds."""
    for model in reversed(_parts()):
        keys = contents.belonging_to(project.pk, model).order_by().values_list("pk", flat=True)
        while batch := list(keys[: databases.BATCH_ROWS]):
            model._base_manager.filter(pk__in=batch).delete()
    project.delete()


@receiver(recovered)
def discard_unfinished(**_: Any) -> None:
    """Deletes the hidden projects of killed imports, unless an import may be running."""
    unfinished = Project.objects.filter(name=UNFINISHED, memberships=None)
    if not unfinished.exists():
        return
    with files_unused() as is_free:
        if is_free:
            for hidden in unfinished:
                discard(hidden)
