"""Stores uploaded files until they are imported or discarded."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from annotation.core import scratch
from annotation.jobs.progress import Progress
from annotation.models import Upload, UploadedFile
from pipeline.errors import InputError
from pipeline.formats.archive import (
    bare_name,
    extract,
    is_archive,
    require_within_limits,
    safe_relative_path,
    unpack_named,
)


def require_idle(upload: Upload) -> None:
    """Refuses a change to the upload while a job is reading it."""
    if upload.job and upload.job.is_active:
        raise InputError(f"{upload.name} is being read; wait until that has ended.")


def add_files(upload: Upload, files: list[tuple[str, File]]) -> None:
    """Stores files, each given with its path in the folder. A repeated path replaces the file."""
    require_idle(upload)
    contents = {str(safe_relative_path(path)): content for path, content in files}
    rows = [
        UploadedFile(
            upload=upload,
            path=path,
            size=content.size,
            stored=default_storage.save(f"uploads/{uuid.uuid4().hex}", content),
        )
        for path, content in contents.items()
    ]
    try:
        _record(upload.pk, rows)
    except InputError:
        _delete_stored([row.stored for row in rows])
        raise


@transaction.atomic
def _record(upload_id: int, rows: list[UploadedFile]) -> None:
    if (upload := Upload.objects.defer("preview").filter(pk=upload_id).first()) is None:
        raise InputError("This upload has been discarded.")
    require_idle(upload)
    replaced = upload.files.filter(path__in=[row.path for row in rows])
    earlier = list(replaced)
    count = upload.file_count + len(rows) - len(earlier)
    size = upload.size + sum(row.size for row in rows) - sum(row.size for row in earlier)
    require_within_limits("The upload", count, size)
    replaced.delete()
    UploadedFile.objects.bulk_create(rows)
    Upload.objects.filter(pk=upload_id).update(file_count=count, size=size, preview=None)
    transaction.on_commit(partial(_delete_stored, [row.stored for row in earlier]))


def _delete_stored(names: list[str]) -> None:
    for name in names:
        default_storage.delete(name)


@transaction.atomic
def discard(upload: Upload) -> None:
    """Deletes the upload and its files. Its job stays, to report how the import went."""
    stored = list(upload.files.values_list("stored", flat=True))
    transaction.on_commit(partial(_delete_stored, stored))
    upload.delete()


@transaction.atomic
def abandon(upload: Upload) -> None:
    """Deletes an upload that will not be imported, together with its job."""
    require_idle(upload)
    if upload.job:
        upload.job.delete()
    discard(upload)


@contextmanager
def as_folder(upload: Upload, progress: Progress | None = None) -> Iterator[Path]:
    """Yields a temporary folder that holds the files, with top-level archives unpacked."""
    files = list(upload.files.order_by("path").values_list("path", "stored"))
    archives = [path for path, _ in files if "/" not in path and is_archive(path)]
    files.sort(key=lambda file: file[0] not in archives)
    with tempfile.TemporaryDirectory(prefix="unpacked-", dir=scratch.own_folder()) as name:
        folder = Path(name) / "upload"  # a scene can be named after its folder
        folder.mkdir()
        for path, stored in progress.track(files, "Gathering files") if progress else files:
            with default_storage.open(stored) as content:
                if path not in archives:
                    if (folder / path).is_file():  # replaces a faulty file from an archive
                        (folder / path).unlink()
                    extract(content, path, folder / path)
                else:  # several archives get a folder each, since each may hold an rgb/
                    target = folder / bare_name(path) if archives[1:] else folder
                    unpack_named(path, content, target)
        yield folder
