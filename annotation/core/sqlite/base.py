"""Makes writers queue for a lock of our own before they write to SQLite.

SQLite allows one writer at a time, and the others sleep and retry. Under load the database then
stands idle while they sleep, and an unlucky writer never gets in.
"""

import fcntl
import os
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

WRITES = ("BEGIN", "INSERT", "UPDATE", "DELETE")
LOCK_TIMEOUT_SECONDS = 120
# By database. Only one thread of a process waits for the lock file, so that the site's many
# threads cannot crowd out a worker.
_thread_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)


class Cursor(base.SQLiteCursorWrapper):
    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        # Django's regular expression takes longer than SQLite does to run a small query.
        if param_names is None and "%%" not in query:
            return query.replace("%s", "?")
        return super().convert_query(query, param_names=param_names)


class DatabaseWrapper(base.DatabaseWrapper):
    """Holds the write lock from a transaction's first write until its commit or rollback."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._write_lock: tuple[threading.Lock, int] | None = None
        self.execute_wrappers.append(self._with_write_lock)

    def create_cursor(self, name: str | None = None) -> Cursor:
        return self.connection.cursor(factory=Cursor)

    def _with_write_lock(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        is_write = sql.startswith(WRITES) or sql == "VACUUM"
        if self._write_lock or not is_write or self.is_in_memory_db():
            return execute(sql, *arguments)
        try:
            self._acquire_write_lock()
            return execute(sql, *arguments)
        finally:
            if not self.connection.in_transaction:
                self._release_write_lock()

    def _acquire_write_lock(self) -> None:
        name = str(self.settings_dict["NAME"])
        thread_lock = _thread_locks[name]
        if not thread_lock.acquire(timeout=LOCK_TIMEOUT_SECONDS):
            raise OperationalError("database is locked")
        try:
            descriptor = os.open(f"{name}-turn", os.O_RDONLY | os.O_CREAT, 0o600)
            self._write_lock = thread_lock, descriptor
        except BaseException as error:
            thread_lock.release()
            if isinstance(error, FileNotFoundError):
                raise OperationalError("the database's folder is gone") from error
            raise
        fcntl.flock(descriptor, fcntl.LOCK_EX)

    def _release_write_lock(self) -> None:
        if self._write_lock:
            (thread_lock, descriptor), self._write_lock = self._write_lock, None
            os.close(descriptor)
            thread_lock.release()

    def commit(self) -> None:
        super().commit()  # if it fails, a rollback follows
        self._release_write_lock()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self._release_write_lock()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._release_write_lock()
