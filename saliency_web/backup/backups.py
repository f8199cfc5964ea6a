"""Writes the whole site to one ZIP file.

The file is laid out as a data folder with SQLite, whichever database and store the site uses.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from django.utils import timezone

from annotation.core import blobs
from annotation.jobs.progress import Progress
from evaluation.models import Memo
from pipeline.errors import InputError
from pipeline.methods.checkpoints import weights_folder
from saliency_web.storage import databases
from saliency_web.storage.locks import files_in_use
from saliency_web.storage.references import files_of_site
from saliency_web.storage.zip_files import BACKUP, Entry, pack, pieces_of, save_whole, stored_entry
from saliency_web.weights.sharing import fetch_checkpoints

DATABASE, SECRET_KEY, WEIGHTS = "site.sqlite3", "secret-key", "weights/"


def backup_name(occasion: str) -> str:
    """Returns a file name made of `occasion` and the current time."""
    return f"{occasion}-{timezone.now():%Y-%m-%d-%H%M%S}.zip"


def backup_folder() -> Path:
    """Returns the data folder's `backups/`, creating it if need be."""
    folder = settings.DATA_DIR / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def site_migrations() -> set[str]:
    """Returns the database's applied migrations. Raises InputError if a newer release made it."""
    applied = databases.applied_migrations()
    if not applied <= databases.known_migrations():
        raise InputError(
            "the database belongs to a newer Saliency Web: upgrade this one, or restore an "
            "earlier backup into a new data folder or database"
        )
    return applied


def back_up(progress: Progress, target: Path, *, with_files: bool = True) -> None:
    """Writes a snapshot of the database, with the stored files and checkpoints, to `target`.

    The names of missing or damaged files are added to `progress.problems`.
    """
    with files_in_use(), databases.scratch_file() as copy:
        _copy_database(copy)
        if with_files and site_migrations() == databases.known_migrations():
            fetch_checkpoints()  # another host may have added one
        save_whole(pack(_entries(progress, copy, with_files)), target)


def _copy_database(copy: Path) -> None:
    if not site_migrations():
        raise InputError(f"there is no site to back up in {settings.DATA_DIR}")
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(copy)])
    else:
        with databases.opened(copy) as alias, databases.consistent_view() as site:
            databases.copy_database(site, alias)


def _entries(progress: Progress, copy: Path, with_files: bool) -> Iterator[Entry]:
    with databases.opened(copy) as alias:
        migrations = databases.applied_migrations(alias)
        registry = databases.models_at(migrations)
        clear_statistics_cache(registry, alias)
        files = files_of_site(registry, alias) if with_files else set()
    yield BACKUP.manifest(migrations, has_files=with_files)
    yield DATABASE, pieces_of(copy.open("rb"))
    yield SECRET_KEY, [str(settings.SECRET_KEY).encode()]
    for name in progress.track(sorted(files), "Copying files"):
        if entry := stored_entry(name):
            yield entry
        elif blobs.NAME.fullmatch(name):  # not an upload, which is deleted once imported
            progress.problems.append(name)
    for path in checkpoint_files() if with_files else ():
        yield WEIGHTS + path.relative_to(weights_folder()).as_posix(), pieces_of(path.open("rb"))


def clear_statistics_cache(registry: Any, alias: str) -> None:
    """Empties a database's statistics cache. It holds pickles, which are unsafe from elsewhere."""
    for model in registry.get_models():
        if model._meta.label == Memo._meta.label:
            model._base_manager.using(alias).all()._raw_delete(alias)


def checkpoint_files() -> list[Path]:
    return sorted(weights_folder().glob("*/*.safetensors"))
