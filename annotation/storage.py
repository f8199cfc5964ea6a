import errno
import os
import shutil
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage

from annotation import scratch

RESERVE_BYTES = 200_000_000


def room_in(folder: Path) -> int:
    """The bytes that files may take. The last of a disk is kept for people's answers."""
    disk = shutil.disk_usage(folder)
    return disk.free - min(RESERVE_BYTES, disk.total // 4)


class DurableStorage(FileSystemStorage):
    """A file appears under its name only when it is whole and on the disk."""

    @property
    def partial_folder(self) -> Path:
        return Path(self.location) / "partial"

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name  # names are digests or random, so a second writer brings the same bytes

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        if content.size > room_in(path.parent):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), self.location)
        with scratch.held(self.partial_folder, lambda new: new.touch(0o600)) as partial:
            with partial.open("wb") as file:
                file.writelines(content.chunks())
            _sync(partial)
            partial.replace(path)
        _sync(path.parent)  # or a power cut could leave a row whose file has no name
        return name


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
