"""Finishes erasing a participant, after their rows have been deleted.

It removes them from the backups in the data folder, from masks made from their answers, and from
the database's own files, in which deleted rows stay readable.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection, connections, transaction
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.utils import timezone
from PIL import Image

from annotation.core import blobs, scratch
from annotation.core.keys import key_of
from annotation.core.signals import erasing_participant
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.jobs.recovery import recover
from annotation.models import Job, Participant, Project, Selection
from annotation.models.uploads import PURPOSES_WITH_NAMES
from annotation.studies.marking.ground_truth import EMPTY_RESULTS
from annotation.studies.participants.erasure import delete_import_jobs, delete_rows, uploads_about
from evaluation.models import Memo
from evaluation.runs.actions import train_network
from pipeline.errors import InputError
from saliency_web.backup.backups import DATABASE, backup_folder
from saliency_web.cleanup import collection
from saliency_web.models import UnusedFile
from saliency_web.storage import databases
from saliency_web.storage.locks import files_unused
from saliency_web.storage.references import WAITING_UPLOAD, files_of_site
from saliency_web.storage.zip_files import BACKUP, FILES, pack, pieces_of, save_whole, unpacked

TITLE = "Finish erasing a participant"
DONE = "The participant has been erased."
STAND_IN = ":unfinished erasure"
PAUSE_SECONDS = 0.2
# An upload's file that no row has named for this long was left by a crash.
LONGEST_REQUEST = timedelta(hours=1)


@dataclass(frozen=True)
class Erased:
    """Identifies an erased participant in a backup, without their name.

    The id alone could match another site's row, so there is also a digest of their random seed.
    """

    project_created: str
    participant_id: int
    seed_digest: str
    was_imported: bool


@receiver(erasing_participant)
def queue_finish(project: Project, participant: Participant, **_: Any) -> None:
    """Deletes cached data that may come from the participant, and queues `finish_erasure`."""
    project.memos.all().delete()
    # These rows do not record whose clicks they hold, so all are deleted.
    Selection.objects.filter(scene__project=project, is_done=True).delete()
    erased = Erased(
        project.created.isoformat(),
        participant.pk,
        key_of(participant.seed),
        participant.is_imported,
    )
    finish_erasure.start(project, TITLE, erased=asdict(erased))


@receiver(pre_delete, sender=Project)
def keep_unfinished(instance: Project, **_: Any) -> None:
    """Moves a deleted project's unfinished erasures to a hidden project, so that they still run."""
    for job in instance.jobs.filter(kind=finish_erasure.name, state__in=Job.ACTIVE):
        finish_erasure.start(Project.objects.create(name=STAND_IN), TITLE, **job.arguments)


@job_handler("finish-erasure", "heavy-bulk")
def finish_erasure(progress: Progress, project: Project, erased: dict[str, Any]) -> str:
    """Removes the participant from the backups, the database's free space and unused files."""
    # The project's other waiting erasures are done too, so that the database is rewritten once.
    waiting = project.jobs.filter(kind=finish_erasure.name, state=Job.State.QUEUED)
    others = dict(waiting.values_list("id", "arguments__erased"))
    everyone = [Erased(**fields) for fields in (erased, *others.values())]
    # A running job may yet store a picture of theirs, or the row for a file that looks unused.
    _wait_for_running_jobs(progress)
    collection.update_list()
    listed = list(UnusedFile.objects.values_list("id", flat=True))
    _wait_for_running_jobs(progress)
    with _exclusive_files(progress):
        recover()  # clears the scratch folders of killed processes
        project.memos.all().delete()
        needed = _erase_from_backups(progress, everyone)
        _rewrite_database()
        _delete_files(listed, needed)
    if progress.problems:
        raise InputError(
            "Some backups could not be changed: delete them or move them out of the data folder, "
            "and try again."
        )
    waiting.filter(pk__in=others).update(state=Job.State.DONE, message=DONE)
    if project.name == STAND_IN and not project.memberships.exists():
        with transaction.atomic():
            project.jobs.all().delete()
            project.delete()
    return DONE


@contextmanager
def _exclusive_files(progress: Progress) -> Iterator[None]:
    """Waits for backups, exports and imports to end, and keeps new ones out during the block."""
    while True:
        with files_unused() as is_free:
            if is_free:
                yield
                return
        progress.wait_for_other_workers()


def _wait_for_running_jobs(progress: Progress) -> None:
    # A network's training stores no pictures, and would hold the erasure up for hours.
    ignored = [finish_erasure.name, train_network.name]
    running = Job.objects.filter(state=Job.State.RUNNING).exclude(kind__in=ignored)
    earlier = running.filter(pk__in=list(running.values_list("id", flat=True)))
    while earlier.exists():
        progress.wait_for_other_workers()


def _erase_from_backups(progress: Progress, everyone: list[Erased]) -> set[str]:
    """Rewrites every backup that holds these people.

    Returns the names of the stored files that the database-only backups still need.
    """
    needed: set[str] = set()
    for path in sorted(backup_folder().iterdir()):
        if path.name.startswith(scratch.DRAFT_PREFIX):  # of a backup that was killed
            scratch.remove(path)
        if path.name.startswith("."):
            continue
        try:
            needed |= _erase_from_backup(path, everyone)
        except (InputError, IsADirectoryError, DatabaseError):
            progress.problems.append(f"backups/{path.name} is no backup that this site can read.")
    return needed


def _erase_from_backup(path: Path, everyone: list[Erased]) -> set[str]:
    with (
        path.open("rb") as file,
        unpacked(file, BACKUP) as backup,
        databases.scratch_file() as copy,
    ):
        save_whole(backup.pieces(DATABASE), copy)
        with databases.opened(copy) as alias:
            registry = databases.models_at(databases.applied_migrations(alias))
            database = connections[alias].connection
            changes_before = database.total_changes
            with transaction.atomic(alias):
                for erased in everyone:
                    _erase_rows(registry, alias, erased)
            is_changed = database.total_changes > changes_before
            if is_changed:
                connections[alias].cursor().execute("VACUUM")
            needed = files_of_site(registry, alias)

        def entries() -> Iterator[Any]:
            for name in backup.names:
                if name == DATABASE:
                    yield name, pieces_of(copy.open("rb"))
                elif not name.startswith(FILES) or name.removeprefix(FILES) in needed:
                    yield name, backup.pieces(name)

        if is_changed:
            save_whole(pack(entries()), path)
        return set() if backup.manifest.get("has_files") else needed


def _erase_rows(registry: Any, alias: str, erased: Erased) -> None:
    """Deletes the participant's rows from a backup's database, as was done in the site's."""

    def rows(model: str) -> Any:
        return registry.get_model("annotation", model)._base_manager.using(alias)

    person = rows("Participant").filter(pk=erased.participant_id).first()
    if person and key_of(person.seed) == erased.seed_digest:
        for upload in uploads_about(person):
            upload.delete()
        theirs = set(person.markings.values_list("id", flat=True))
        truths = rows("GroundTruth").filter(study=person.study_id)
        # Without its key, a mask is rasterised again when the restored site starts.
        undrawn = {
            name: value for name, value in EMPTY_RESULTS.items() if hasattr(truths.model, name)
        }
        for pk, marking_ids in list(truths.values_list("id", "marking_ids")):
            if theirs.intersection(marking_ids):
                truths.filter(pk=pk).update(key="", **undrawn)
        rows("Selection").filter(scene__project=person.study.project_id).delete()
        delete_rows(person)
    elif erased.was_imported:  # their file may have been waiting
        for project in rows("Project").filter(created=erased.project_created):
            project.uploads.filter(purpose__in=PURPOSES_WITH_NAMES).delete()
            delete_import_jobs(project)


def _rewrite_database() -> None:
    """Vacuums the database, since deleted rows stay in free space and the write-ahead log."""
    if connection.in_atomic_block:  # neither database can do this within a transaction
        return
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            models: list[Any] = [*apps.get_app_config("annotation").get_models(), Memo]
            for model in models:
                # The planner's statistics quote values too.
                cursor.execute(f"VACUUM (FULL, ANALYZE) {model._meta.db_table}")
            cursor.execute("VACUUM FULL pg_statistic")  # the replaced statistics
        else:
            cursor.execute("VACUUM")
            while cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:  # it is in use
                time.sleep(PAUSE_SECONDS)


def _delete_files(listed: list[int], needed: set[str]) -> None:
    """Deletes the files that were `listed` as unused and still are, if they may show answers."""
    collection.require_own_store()
    collection.update_list()
    for ids in databases.batches(listed):
        for entry in list(UnusedFile.objects.filter(pk__in=ids)):
            if entry.name not in needed and _may_show_answers(entry.name):
                collection.delete_listed(entry)


def _may_show_answers(name: str) -> bool:
    """Whether an unused file may be a mask, a picture of vote counts or an abandoned upload.

    Masks and vote counts are greyscale PNGs. Only jobs store those, and they have been waited for.
    A web request may still be storing any other picture.
    """
    try:
        if WAITING_UPLOAD.fullmatch(name):
            return timezone.now() - default_storage.get_modified_time(name) > LONGEST_REQUEST
        return name.endswith(".png") and Image.open(blobs.load(name)).mode in ("1", "L")
    except (FileNotFoundError, Image.UnidentifiedImageError):
        return False
