"""Records which database a file store belongs to, by a marker file in the store.

With a wrong DATABASE_URL, or one bucket for two sites, another site's files would look unused. So
nothing is garbage-collected from a store that holds another database's marker.
"""

from collections.abc import Iterator

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, connections
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from annotation.core.keys import key_of
from annotation.models import Scene
from saliency_web.storage.references import ANY_NAME

MARKS = "sites"


def site_mark() -> str:
    """Returns this database's marker name, or "" if it has not been migrated yet.

    The name is a digest of the time at which the database was created or restored.
    """
    recorder = MigrationRecorder(connection)
    first = recorder.migration_qs.order_by("id").first() if recorder.has_table() else None
    return f"{MARKS}/{key_of(first.applied.timestamp())}" if first else ""


def renew_mark(alias: str) -> None:
    """Gives a restored database a new marker, since the original may still use the store."""
    MigrationRecorder(connections[alias]).migration_qs.update(applied=timezone.now())


def mark_foreign_files() -> None:
    """Marks the store as someone else's if it has files but no marker, and we have no scenes."""
    if not any(_names_under(MARKS)) and not Scene.objects.exists() and any(stored_names()):
        _leave(f"{MARKS}/unknown")


def claim_store(instead_of: str = "") -> None:
    """Writes this database's marker, and deletes the marker `instead_of`."""
    if not default_storage.exists(own := site_mark()):
        _leave(own)
    if instead_of not in ("", own):
        default_storage.delete(instead_of)


def _leave(mark: str) -> None:
    default_storage.save(mark, ContentFile(b"A Saliency Web site keeps files here.\n"))


def other_marks() -> set[str]:
    """Returns the markers that other databases have left in the store."""
    return set(_names_under(MARKS)) - {site_mark()}


def stored_names() -> Iterator[str]:
    """Yields the name of every content-addressed file and waiting upload in the store."""
    for folder in _listing("")[0]:
        yield from filter(ANY_NAME.fullmatch, _names_under(folder))


def _names_under(folder: str) -> Iterator[str]:
    return (f"{folder}/{name}" for name in _listing(folder)[1])


def _listing(folder: str) -> tuple[list[str], list[str]]:
    try:
        return default_storage.listdir(folder)
    except FileNotFoundError:
        return [], []
