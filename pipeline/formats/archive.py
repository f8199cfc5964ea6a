"""Unpacks ZIP and TAR files within limits, and checks the paths that uploads bring."""

import re
import shutil
import tarfile
import zipfile
import zlib
from contextlib import nullcontext
from pathlib import Path, PurePosixPath
from typing import Any

from pipeline.errors import InputError
from pipeline.formats.folders import is_clutter
from pipeline.formats.pictures import Source

MAX_FILES = 250_000
MAX_UNPACKED_BYTES = 50 * 10**9
# Stops ZIP bombs: pictures compress about tenfold at most, and zeros a thousandfold.
MAX_GROWTH = 200
GROWTH_COUNTS_FROM_BYTES = 10**9
TAR_ENDINGS = (".tar", ".tgz", ".tar.gz")
MAX_NAME_BYTES = 255
MAX_PATH_BYTES = 1000
ENCRYPTED_FLAG = 1
# zipfile bounds the memory that these take, but not that of bzip2 or LZMA.
COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def safe_relative_path(name: str) -> PurePosixPath:
    """Returns `name` as a relative path. Raises if it could leave the folder that it is put in."""
    path = PurePosixPath(name.replace("\\", "/"))
    has_drive = any(re.match(r"[A-Za-z]:", part) for part in path.parts)
    if path.is_absolute() or ".." in path.parts or has_drive:
        raise InputError(f"the path {name!r} leaves its folder")
    if not path.parts or re.search(r"[\x00\ud800-\udfff]", name):
        raise InputError(f"{name!r} is not a file name")
    longest = max(len(part.encode()) for part in path.parts)
    if longest > MAX_NAME_BYTES or len(name.encode()) > MAX_PATH_BYTES:
        raise InputError(f"the path that starts {name[:40]!r} is too long")
    return path


def is_archive(name: str) -> bool:
    return name.casefold().endswith((".zip", *TAR_ENDINGS))


def bare_name(file_name: str) -> str:
    """Returns an archive's name without its extension, for use as a folder's name."""
    return Path(file_name).stem.removesuffix(".tar").lstrip(".") or "archive"


def unpack_named(name: str, source: Source, folder: Path) -> None:
    """Unpacks `source` into `folder`, as TAR or ZIP according to the extension of `name`."""
    (_unpack_tar if name.casefold().endswith(TAR_ENDINGS) else unpack)(source, folder)


def require_within_limits(what: str, files: int, size: int, packed: int | None = None) -> None:
    """Refuses too many files or bytes. `packed` is an archive's compressed size."""
    if files > MAX_FILES:
        raise InputError(f"{what} holds more than {MAX_FILES:,} files")
    if size > MAX_UNPACKED_BYTES:
        verb = "holds" if packed is None else "unpacks to"
        raise InputError(f"{what} {verb} more than {MAX_UNPACKED_BYTES / 10**9:g} GB")
    if packed is not None and size > max(MAX_GROWTH * packed, GROWTH_COUNTS_FROM_BYTES):
        raise InputError(f"{what} unpacks to more than {MAX_GROWTH} times its size")


def unpack(zip: Source, folder: Path) -> None:
    """Unpacks a ZIP file into `folder`, after checking its paths and limits.

    It writes only plain files, never overwrites one, and leaves out hidden and system files. After
    a failure the caller discards the folder.
    """
    try:
        # macOS writes UTF-8 names without saying so.
        with zipfile.ZipFile(zip, metadata_encoding="utf-8") as archive:
            members = _checked_members(archive)
            folder.mkdir(parents=True, exist_ok=True)
            _require_room(sum(member.file_size for member, _ in members), folder)
            for member, path in members:
                with archive.open(member) as packed:
                    extract(packed, member.filename, folder / path)
    except UnicodeDecodeError:
        raise InputError(
            "the names in the ZIP file are not UTF-8: use the unpacked folder instead"
        ) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise InputError("this is not a ZIP file, or it is damaged or cut short") from None


def _checked_members(archive: zipfile.ZipFile) -> list[tuple[zipfile.ZipInfo, PurePosixPath]]:
    files = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
    # zipfile never reads past a member's stated size, so the statement can be trusted.
    size, packed = sum(m.file_size for m in files), sum(m.compress_size for m in files)
    require_within_limits("the ZIP file", len(files), size, packed)
    if any(member.flag_bits & ENCRYPTED_FLAG for member in files):
        raise InputError("the ZIP file has a password: pack it without one")
    if any(member.compress_type not in COMPRESSIONS for member in files):
        raise InputError(
            "the ZIP file's kind of compression is not read: use the unpacked folder instead"
        )
    if any(member.header_offset < 0 for member in files):
        raise zipfile.BadZipFile("a part is missing")
    paths = [(member, safe_relative_path(member.filename)) for member in files]
    return [(member, path) for member, path in paths if not any(map(is_clutter, path.parts))]


def _unpack_tar(source: Source, folder: Path) -> None:
    """A TAR file has no index, so each member is checked as it comes. Links are left out."""
    folder.mkdir(parents=True, exist_ok=True)
    size, room = 0, shutil.disk_usage(folder).free / 2
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            packed = file.seek(0, 2)
            file.seek(0)
            with tarfile.open(fileobj=file, mode="r|*") as archive:
                for count, member in enumerate(archive, 1):
                    size += member.size
                    require_within_limits("the TAR file", count, size, packed)
                    if size > room:
                        raise InputError("the disk has no room for what is in the TAR file")
                    if not member.isfile():
                        continue
                    path = safe_relative_path(member.name)
                    if not any(map(is_clutter, path.parts)):
                        extract(archive.extractfile(member), member.name, folder / path)
                if archive.fileobj.tell() <= archive.offset:
                    raise tarfile.ReadError("it ends early")
    except (tarfile.TarError, zlib.error, EOFError):
        raise InputError("this is not a TAR file, or it is damaged or cut short") from None


def _require_room(size: int, folder: Path) -> None:
    """Allows half the free space at most: a full disk would stop answers from being stored."""
    if size > shutil.disk_usage(folder).free / 2:
        raise InputError(f"the disk has no room for the {size / 10**6:,.0f} MB in the ZIP file")


def extract(packed: Any, name: str, target: Path) -> None:
    """Copies an open file to `target`, which must not exist yet."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{name!r} clashes with another file of that name") from None
