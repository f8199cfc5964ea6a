"""Writes stored files so that a crash or a full disk never leaves part of one."""

import errno
import fcntl
import os
import shutil
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage

from annotation.core import scratch

RESERVE_BYTES = 200_000_000


def room_in(folder: Path) -> int:
    """Returns how many more bytes of files fit, less the space reserved for answers."""
    disk = shutil.disk_usage(folder)
    return disk.free - min(RESERVE_BYTES, disk.total // 4)


class DurableStorage(FileSystemStorage):
    """File storage in which a file gets its name only once it is complete and flushed to disk."""

    @property
    def partial_folder(self) -> Path:
        return Path(self.location) / "partial"

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name  # names are digests or random, so a second writer brings the same bytes

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        Path(self.location).mkdir(exist_ok=True)  # fails if the data folder has gone
        path.parent.mkdir(parents=True, exist_ok=True)
        if content.size > room_in(path.parent):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), self.location)
        with scratch.held(self.partial_folder, lambda new: new.touch(0o600)) as partial:
            with partial.open("wb") as file:
                file.writelines(content.chunks())
            sync(partial)
            partial.replace(path)
        sync(path.parent)  # or a power cut could leave a row whose file has no name
        return name


def clear_leftovers() -> list[Path]:
    """Deletes the unfinished files of processes that were killed.

    Returns their scratch folders, emptied but not deleted: the names say which workers died.
    """
    folders = scratch.left_behind(scratch.folders())
    left = scratch.left_behind(DurableStorage(settings.DATA_DIR / "files").partial_folder)
    for folder in folders:
        with suppress(FileNotFoundError, NotADirectoryError):  # another process is clearing it too
            left += folder.iterdir()
    for path in left:
        scratch.remove(path)
    return folders


def sync(path: Path) -> None:
    """Returns once the file's content, or the folder's names, are on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if hasattr(fcntl, "F_FULLFSYNC"):  # on macOS, fsync reaches only the drive's cache
            with suppress(OSError):  # which is all that a network drive offers
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)
