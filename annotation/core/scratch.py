"""Temporary files and folders that are deleted however their process ends.

A process holds a file lock on each one that it is using. The system releases the lock when the
process dies, so any that is unlocked was left behind and can be deleted.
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

DRAFT_PREFIX = ".partial-"


@cache
def own_folder() -> Path:
    """Returns this process's temporary folder, whose name is also its name as a worker.

    It is in the data folder, since the system's temporary folder is often small or held in memory.
    """
    until_exit = ExitStack()
    atexit.register(until_exit.close)
    return until_exit.enter_context(held(folders(), Path.mkdir))


def folders() -> Path:
    """Returns the folder that holds every process's temporary folder."""
    return settings.DATA_DIR / "scratch"


@contextmanager
def held(parent: Path, make: Callable[[Path], object]) -> Iterator[Path]:
    """Creates a file or folder in `parent` with `make`, and keeps it locked during the block.

    If it is still there afterwards, it is deleted.
    """
    parent.mkdir(exist_ok=True)  # never the data folder itself, which may have gone
    path = parent / uuid.uuid4().hex
    with ExitStack() as stack:
        with _locked(parent, fcntl.LOCK_SH):  # keeps `left_behind` out until it is locked
            make(path)
            stack.enter_context(_locked(path, fcntl.LOCK_EX))
        stack.callback(remove, path)
        yield path


@contextmanager
def draft_of(target: Path) -> Iterator[Path]:
    """Yields an unused path on `target`'s disk, to write to and then rename to `target`.

    A link in this process's temporary folder leads to it, so it is deleted with that folder.
    """
    folder = target.parent.resolve() / f"{DRAFT_PREFIX}{uuid.uuid4().hex}"
    link = own_folder() / folder.name
    link.symlink_to(folder)
    try:
        folder.mkdir(0o700)
        yield folder / "draft"
    finally:
        remove(link)


def left_behind(parent: Path) -> list[Path]:
    """Returns the files and folders in `parent` that no living process has locked."""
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
    """Deletes a file, a folder, or a link made by `draft_of` together with its draft."""
    if path.is_symlink():
        with suppress(FileNotFoundError):  # another process is clearing it too
            if path.name.startswith(DRAFT_PREFIX) and path.readlink().name == path.name:
                shutil.rmtree(path.readlink(), ignore_errors=True)
            path.unlink()
    elif path.is_dir():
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
