"""ZIP files, and the paths that uploads bring."""

import re
import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from pipeline.errors import InputError
from pipeline.formats.folders import is_clutter
from pipeline.formats.pictures import Source

MAX_FILES = 50_000
MAX_UNPACKED_BYTES = 20 * 10**9
MAX_NAME_BYTES = 255
MAX_PATH_BYTES = 1000
ENCRYPTED_FLAG = 1
# zipfile bounds the memory that these take, but not that of bzip2 or LZMA.
COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def safe_relative_path(name: str) -> PurePosixPath:
    """`name`, with either kind of slash, as a path that cannot leave the folder it is put in."""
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


def unpack(zip: Source, folder: Path) -> None:
    """Writes plain files under `folder`, never over one. Paths and limits are checked first.

    Clutter is left out. After a failure the caller discards the folder.
    """
    try:
        # macOS writes UTF-8 names without saying so.
        with zipfile.ZipFile(zip, metadata_encoding="utf-8") as archive:
            members = _checked_members(archive)
            folder.mkdir(parents=True, exist_ok=True)
            _require_room(sum(member.file_size for member, _ in members), folder)
            for member, path in members:
                _extract(archive, member, folder / path)
    except UnicodeDecodeError:
        raise InputError(
            "the names in the ZIP file are not UTF-8: use the unpacked folder instead"
        ) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(f"this is not a ZIP file, or it is damaged ({error})") from None


def _checked_members(archive: zipfile.ZipFile) -> list[tuple[zipfile.ZipInfo, PurePosixPath]]:
    files = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
    if len(files) > MAX_FILES:
        raise InputError(f"the ZIP file holds more than {MAX_FILES:,} files")
    # zipfile never reads past a member's stated size, so the statement can be trusted.
    if sum(member.file_size for member in files) > MAX_UNPACKED_BYTES:
        raise InputError(f"the ZIP file unpacks to more than {MAX_UNPACKED_BYTES / 10**9:g} GB")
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


def _require_room(size: int, folder: Path) -> None:
    """Half the free space at most: a full disk would stop people's answers from being stored."""
    if size > shutil.disk_usage(folder).free / 2:
        raise InputError(f"the disk has no room for the {size / 10**6:,.0f} MB in the ZIP file")


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member) as packed, target.open("xb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{member.filename!r} clashes with another file of that name") from None
