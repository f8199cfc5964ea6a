"""Locks shared by all of a site's processes. Each is released when its holder exits or dies."""

import fcntl
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from django.conf import settings
from django.db import connection


def schema_lock() -> AbstractContextManager[bool]:
    """The lock to hold while migrating or replacing the database."""
    return _lock("schema")


def starting_lock() -> AbstractContextManager[bool]:
    """The lock that makes hosts start one at a time, and makes workers wait for them."""
    return _lock("starting")


def files_in_use() -> AbstractContextManager[bool]:
    """A shared lock. While anyone holds it, no stored file is garbage-collected."""
    return _lock("files", is_shared=True)


def files_unused() -> AbstractContextManager[bool]:
    """Tries to take that lock exclusively. Yields False during a backup, export or import."""
    return _lock("files", waits=False)


def _lock(name: str, is_shared: bool = False, waits: bool = True) -> AbstractContextManager[bool]:
    take = _advisory_lock if connection.vendor == "postgresql" else _file_lock
    return take(name, is_shared, waits)


@contextmanager
def _file_lock(name: str, is_shared: bool, waits: bool) -> Iterator[bool]:
    mode = (fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX) | (0 if waits else fcntl.LOCK_NB)
    with (settings.DATA_DIR / f"{name}.lock").open("a") as file:
        try:
            fcntl.flock(file, mode)
            is_held = True
        except BlockingIOError:
            is_held = False
        yield is_held


@contextmanager
def _advisory_lock(name: str, is_shared: bool, waits: bool) -> Iterator[bool]:
    """A PostgreSQL lock, on its own connection so that no rollback or reconnection loses it."""
    function = "pg_advisory_lock" if waits else "pg_try_advisory_lock"
    if is_shared:
        function += "_shared"
    key = [zlib.crc32(f"saliency-web {name}".encode())]
    with closing(connection.copy()) as own, own.cursor() as cursor:
        cursor.execute("SET lock_timeout = 0")
        cursor.execute(f"SELECT {function}(%s)", key)
        try:
            yield waits or cursor.fetchone()[0]
        finally:
            cursor.execute("SELECT pg_advisory_unlock_all()")  # closing frees it only later


def is_site_running() -> bool:
    """Whether another process has the database open, as the workers always do."""
    if connection.vendor == "postgresql":
        time.sleep(0.5)  # until the server has forgotten connections that were just closed
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
                "AND pid <> pg_backend_pid() AND backend_type = 'client backend'"
            )
            return bool(cursor.fetchone()[0])
    connection.close()
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0)) as probe:
        try:
            probe.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
        except sqlite3.DatabaseError as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False
