"""Replaces the site with a backup. The database is replaced last, in one step."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import IO

from django.apps import apps
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection, transaction
from django.template.defaultfilters import pluralize

from annotation.core import blobs
from annotation.jobs.progress import Progress
from annotation.models import Project
from pipeline.errors import InputError
from pipeline.formats.archive import safe_relative_path
from pipeline.methods.checkpoints import weights_folder
from saliency_web.backup import backups
from saliency_web.backup.backups import DATABASE, SECRET_KEY, WEIGHTS
from saliency_web.services.checks import require_services
from saliency_web.storage import databases, ownership
from saliency_web.storage.locks import is_site_running, schema_lock
from saliency_web.storage.references import ANY_NAME, files_of_site
from saliency_web.storage.zip_files import BACKUP, FILES, Packed, save_whole, unpacked


def restore(progress: Progress, file: IO[bytes], *, replaces: bool) -> Path | None:
    """Restores the backup in `file`. A site that holds data is replaced only with `replaces`.

    Returns the path to which that site was saved first, or None if it was empty.
    """
    with unpacked(file, BACKUP) as backup:
        require_services()
        if is_site_running():
            raise InputError("the site is running: stop it and all of its workers first")
        with schema_lock(), databases.scratch_file() as database:
            if (contents := _site_contents()) and not replaces:
                raise InputError(
                    f"this site holds {contents}: add --replace to put the backup in its place"
                )
            backup.verify(progress)
            save_whole(backup.pieces(DATABASE), database)
            with databases.opened(database) as alias:
                registry = databases.models_at(databases.applied_migrations(alias))
                backups.clear_statistics_cache(registry, alias)
                ownership.renew_mark(alias)
                _require_files(backup, files_of_site(registry, alias))
            kept = _set_aside(progress) if contents else None
            _put_files(progress, backup)
            former = ownership.site_mark()
            _put_database(database)
            ownership.claim_store(instead_of=former)
    return kept


def _is_unreadable() -> bool:
    if connection.vendor != "sqlite":
        return False
    try:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA quick_check(1)")
            return cursor.fetchone() != ("ok",)
    except DatabaseError:
        return True


def _site_contents() -> str:
    """Describes what the site holds, such as "2 projects". The administrator does not count."""
    if _is_unreadable():
        return "a damaged database"
    counts = {"checkpoint": len(backups.checkpoint_files())}
    if databases.applied_migrations():
        users = apps.get_model(settings.AUTH_USER_MODEL).objects.filter(is_superuser=False)
        counts = {
            "project": Project.objects.filter(trial=None).count(),
            "account": users.count(),
        } | counts
    return ", ".join(f"{n} {what}{pluralize(n)}" for what, n in counts.items() if n)


def _require_files(backup: Packed, needed: set[str]) -> None:
    if stray := [name for name in backup.files if not ANY_NAME.fullmatch(name)]:
        raise BACKUP.damaged(f"{stray[0][:100]!r} is no stored file")
    if backup.manifest.get("has_files"):
        return
    if lost := sum(not default_storage.exists(n) for n in filter(blobs.NAME.fullmatch, needed)):
        raise InputError(
            f"this backup holds only a database, and this site lacks {lost} of its files"
        )


def _set_aside(progress: Progress) -> Path:
    """Backs up the site that is about to be replaced, or moves its damaged database away."""
    kept = backups.backup_folder() / backups.backup_name("before-restore")
    if not _is_unreadable() and databases.applied_migrations():
        backups.back_up(progress, kept)
        return kept
    connection.close()
    kept = kept.with_suffix("")
    kept.mkdir()
    for path in _sqlite_files() if connection.vendor == "sqlite" else ():
        shutil.move(path, kept)
    if weights_folder().exists():
        shutil.copytree(weights_folder(), kept / "weights")
    return kept


def _sqlite_files() -> list[Path]:
    paths = [Path(connection.settings_dict["NAME"] + ending) for ending in ("", "-wal", "-shm")]
    return [path for path in paths if path.exists()]


def _put_files(progress: Progress, backup: Packed) -> None:
    for name in progress.track(backup.files, "Storing files"):
        with backup.open(FILES + name) as content:  # overwrites a copy that may be damaged
            default_storage.save(name, File(content))
    save_whole(backup.pieces(SECRET_KEY), settings.DATA_DIR / SECRET_KEY)
    if not backup.manifest.get("has_files"):
        return
    checkpoints = {
        weights_folder() / safe_relative_path(name.removeprefix(WEIGHTS)): name
        for name in backup.names
        if name.startswith(WEIGHTS)
    }
    for path, name in checkpoints.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        save_whole(backup.pieces(name), path)
    for path in set(backups.checkpoint_files()) - checkpoints.keys():
        path.unlink()


def _put_database(database: Path) -> None:
    if connection.vendor == "sqlite":
        # Replacing the file would corrupt it if a scheduled backup had opened it meanwhile.
        connection.ensure_connection()
        with closing(sqlite3.connect(database)) as source:
            source.backup(connection.connection)
        return
    ours = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    with databases.opened(database) as alias, transaction.atomic(), connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            if table.startswith(ours):
                cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)} CASCADE")
        databases.copy_database(alias, DEFAULT_DB_ALIAS)
