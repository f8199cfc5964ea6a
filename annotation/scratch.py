"""Room for unfinished files, which is cleared however their process ends.

A process keeps a lock on what it is using. The system lifts the lock when the process dies, so
whatever is unlocked was left behind.
"""

import atexit
import fcntl
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from django.conf import settings


@cache
def own_folder() -> Path:
    """This process's, for temporary files. It is beside the data, since the system's temporary
    folder is often small or held in memory. Its name is also the process's, as a worker.
    """
    until_exit = ExitStack()
    atexit.register(until_exit.close)
    return until_exit.enter_context(held(folders(), Path.mkdir))


def folders() -> Path:
    return settings.DATA_DIR / "scratch"


@contextmanager
def held(parent: Path, make: Callable[[Path], object]) -> Iterator[Path]:
    """A new file or folder in `parent`. If it is still there at the end, it is removed."""
    parent.mkdir(parents=True, exist_ok=True)
    path = parent / uuid.uuid4().hex
    with ExitStack() as stack:
        with _locked(parent, fcntl.LOCK_SH):  # so that nobody looks before it is locked
            make(path)
            stack.enter_context(_locked(path, fcntl.LOCK_EX))
        stack.callback(remove, path)
        yield path


def left_behind(parent: Path) -> list[Path]:
    found = []
    with suppress(FileNotFoundError), _locked(parent, fcntl.LOCK_EX):
        for path in parent.iterdir():
            with (
                suppress(BlockingIOError, FileNotFoundError),
                _locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB),
            ):
                found.append(path)
    return found


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def _locked(path: Path, how: int) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)
