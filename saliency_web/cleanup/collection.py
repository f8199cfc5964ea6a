"""Garbage collection of the stored files that no row refers to.

A writer stores a file before the row that names it, and skips a file that exists already. So an
unused file is at first only listed, as an UnusedFile, and storing it again removes that entry. A
day later the file and its entry are deleted in one transaction. A concurrent writer therefore
either saves the file from deletion, or waits and then finds that it must store it again.
"""

import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS, connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Max, Min
from django.dispatch import receiver
from django.utils import timezone

from annotation.core import blobs
from annotation.models import Job
from annotation.studies.task.pictures import copies_to_keep
from pipeline.errors import InputError
from saliency_web.archive.importing import discard_unfinished
from saliency_web.models import UnusedFile
from saliency_web.server.health import is_data_folder_gone
from saliency_web.server.workers import own_command
from saliency_web.storage import ownership
from saliency_web.storage.databases import batches
from saliency_web.storage.locks import files_unused
from saliency_web.storage.references import files_of_site

GRACE = timedelta(days=1)
# For this long after a migration, older files are kept, since its backup may need them.
TIME_TO_GO_BACK = timedelta(days=14)
FIRST_SECONDS, PERIOD_SECONDS = 15 * 60, 6 * 3600


@dataclass(frozen=True)
class Collected:
    """How many unused files were deleted, and how many are listed but not yet due."""

    deleted: int
    waiting: int


@receiver(blobs.wanted)
def keep(name: str, **_: Any) -> None:
    """Takes a file off the list of unused files, because someone is storing it again."""
    listed = UnusedFile.objects.filter(name=name)
    if listed.exists():  # reading takes no lock
        listed.delete()


def collect(*, at_once: bool = False) -> Collected:
    """Lists the unused files, and deletes those that have been listed for long enough.

    `at_once` deletes them all without that delay, which is safe only on a stopped site.
    """
    require_own_store()
    update_list()
    deleted = 0
    discard_unfinished()
    listed = UnusedFile.objects.all()
    for entries in batches(list(listed) if at_once else _due()):
        with files_unused() as is_free:  # taken anew each time, so that no backup waits long
            deleted += sum(map(delete_listed, entries)) if is_free else 0
    return Collected(deleted, listed.count())


def require_own_store() -> None:
    """Raises InputError if another database has used this file store."""
    if others := ownership.other_marks():
        raise InputError(
            f"another database has used this store of files, so nothing is collected: if that one "
            f"is no longer wanted, delete {min(others)} from the store"
        )


@transaction.atomic
def delete_listed(entry: UnusedFile) -> bool:
    """Deletes the file, unless it was taken off the list meanwhile. Returns whether it did."""
    is_still_listed = bool(entry.delete()[0])
    if is_still_listed:
        default_storage.delete(entry.name)
    return is_still_listed


def update_list() -> None:
    """Makes the UnusedFile table match the stored files that no row refers to."""
    unused = set(ownership.stored_names())
    unused -= files_of_site(apps, DEFAULT_DB_ALIAS) | copies_to_keep()
    listed = set(UnusedFile.objects.values_list("name", flat=True))
    for names in batches(listed - unused):
        UnusedFile.objects.filter(name__in=names).delete()
    for names in batches(unused - listed):
        UnusedFile.objects.bulk_create([UnusedFile(name=n) for n in names], ignore_conflicts=True)


def _due() -> list[UnusedFile]:
    now = timezone.now()
    # A job that is still running may have stored a file at any time since it was queued.
    running = Job.objects.filter(state=Job.State.RUNNING).aggregate(since=Min("created"))["since"]
    due = UnusedFile.objects.filter(since__lt=min(now - GRACE, running or now))
    migrated = MigrationRecorder(connection).migration_qs.aggregate(last=Max("applied"))["last"]
    if now - migrated > TIME_TO_GO_BACK:
        return list(due)
    return [entry for entry in due if _stored_at(entry.name) > migrated]


def _stored_at(name: str) -> datetime:
    try:
        return default_storage.get_modified_time(name)
    except FileNotFoundError:  # an upload that its owner has just cleared away
        return timezone.now()


@contextmanager
def collecting_files() -> Iterator[None]:
    """Runs the `collect` command periodically, in a subprocess so that requests are not slowed."""
    stopping = threading.Event()

    def collect_periodically() -> None:
        pause = FIRST_SECONDS
        while not stopping.wait(pause):
            if not is_data_folder_gone():  # the command would start a new site in its place
                subprocess.run(**own_command("collect"), stdout=subprocess.DEVNULL)
            pause = PERIOD_SECONDS

    threading.Thread(target=collect_periodically, daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
