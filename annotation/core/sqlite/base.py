"""SQLite has one writer at a time, and the others sleep and try again. Under load the lock then
stands idle while they sleep, and an unlucky one never gets it. Here they wait in line instead.
"""

import fcntl
import os
import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

WRITES = ("BEGIN", "INSERT", "UPDATE", "DELETE")
PATIENCE_SECONDS = 120
# By database. One thread stands in line for its process, so that many cannot crowd out a worker.
_threads: dict[str, threading.Lock] = defaultdict(threading.Lock)


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._turn: tuple[threading.Lock, int] | None = None
        self.execute_wrappers.append(self._in_turn)

    def _in_turn(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        is_write = sql.startswith(WRITES) or sql == "VACUUM"
        if self._turn or not is_write or self.is_in_memory_db():
            return execute(sql, *arguments)
        try:
            self._take_turn()
            return execute(sql, *arguments)
        finally:
            if not self.connection.in_transaction:
                self._end_turn()

    def _take_turn(self) -> None:
        name = str(self.settings_dict["NAME"])
        line = _threads[name]
        if not line.acquire(timeout=PATIENCE_SECONDS):
            raise OperationalError("database is locked")
        try:
            self._turn = line, os.open(Path(f"{name}-turn"), os.O_RDONLY | os.O_CREAT, 0o600)
        except BaseException as error:
            line.release()
            if isinstance(error, FileNotFoundError):
                raise OperationalError("the database's folder is gone") from error
            raise
        fcntl.flock(self._turn[1], fcntl.LOCK_EX)

    def _end_turn(self) -> None:
        if self._turn:
            (line, descriptor), self._turn = self._turn, None
            os.close(descriptor)
            line.release()

    def commit(self) -> None:
        super().commit()  # if it fails, a rollback follows
        self._end_turn()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self._end_turn()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._end_turn()
