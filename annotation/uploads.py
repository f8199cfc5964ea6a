"""Files on their way from a browser to an import."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from annotation.jobs.kinds import JobKind
from annotation.models import Job, Upload
from pipeline.errors import InputError
from pipeline.formats.archive import safe_relative_path, unpack


def require_idle(upload: Upload) -> None:
    if upload.job and upload.job.is_active:
        raise InputError(f"{upload.name} is being read; wait until that has ended.")


def add_file(upload: Upload, path: str, content: File) -> None:
    """A second file with the same path replaces the first."""
    require_idle(upload)
    path = str(safe_relative_path(path))
    stored = default_storage.save(f"uploads/{uuid.uuid4().hex}", content)
    with transaction.atomic():
        for earlier in upload.files.filter(path=path):
            transaction.on_commit(partial(default_storage.delete, earlier.stored))
        upload.files.update_or_create(path=path, defaults={"stored": stored})


@transaction.atomic
def start_reading(upload: Upload, kind: JobKind, title: str, **arguments: object) -> Job:
    require_idle(upload)
    if upload.job:  # the refusal that this attempt answers
        upload.job.delete()
    upload.job = kind.start(upload.project, title, upload_id=upload.pk, **arguments)
    upload.preview = None
    upload.save()
    return upload.job


@transaction.atomic
def discard(upload: Upload) -> None:
    for stored in upload.files.values_list("stored", flat=True):
        transaction.on_commit(partial(default_storage.delete, stored))
    upload.delete()


@transaction.atomic
def abandon(upload: Upload) -> None:
    """Discards files that will not be imported, with the record of why they were refused."""
    require_idle(upload)
    if upload.job:
        upload.job.delete()
    discard(upload)


@contextmanager
def as_folder(upload: Upload) -> Iterator[Path]:
    """The files as the researcher had them; a lone ZIP is unpacked."""
    files = list(upload.files.all())
    # Beside the data, since the system's temporary folder is often small or held in memory.
    with tempfile.TemporaryDirectory(prefix="unpacked-", dir=settings.DATA_DIR) as name:
        folder = Path(name)
        for file in files:
            with default_storage.open(file.stored) as content:
                if len(files) == 1 and file.path.lower().endswith(".zip"):
                    unpack(content, folder)
                    continue
                target = folder / file.path
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as copy:
                    shutil.copyfileobj(content, copy)
        yield folder
