"""Each database leaves a mark in its store of files.

A wrong DATABASE_URL, or one bucket for two sites, makes another site's files look unused. So
nothing is collected from a store that bears another mark.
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
    """Named after the moment at which the database was made or restored; "" before that."""
    recorder = MigrationRecorder(connection)
    first = recorder.migration_qs.order_by("id").first() if recorder.has_table() else None
    return f"{MARKS}/{key_of(first.applied.timestamp())}" if first else ""


def renew_mark(alias: str) -> None:
    """For a restored database: the one that it was copied from may still need the store."""
    MigrationRecorder(connections[alias]).migration_qs.update(applied=timezone.now())


def mark_foreign_files() -> None:
    """Those in a store that bears no mark yet, beside a database that knows no scene."""
    if not any(_names_under(MARKS)) and not Scene.objects.exists() and any(stored_names()):
        _leave(f"{MARKS}/unknown")


def claim_store(instead_of: str = "") -> None:
    if not default_storage.exists(own := site_mark()):
        _leave(own)
    if instead_of not in ("", own):
        default_storage.delete(instead_of)


def _leave(mark: str) -> None:
    default_storage.save(mark, ContentFile(b"A Saliency Web site keeps files here.\n"))


def other_marks() -> set[str]:
    return set(_names_under(MARKS)) - {site_mark()}


def stored_names() -> Iterator[str]:
    for folder in _listing("")[0]:
        yield from filter(ANY_NAME.fullmatch, _names_under(folder))


def _names_under(folder: str) -> Iterator[str]:
    return (f"{folder}/{name}" for name in _listing(folder)[1])


def _listing(folder: str) -> tuple[list[str], list[str]]:
    try:
        return default_storage.listdir(folder)
    except FileNotFoundError:
        return [], []
