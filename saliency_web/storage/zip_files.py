"""Writes and reads the ZIP files of archives and backups, as streams."""

import hashlib
import json
import re
import shutil
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from annotation.core import blobs, scratch
from annotation.core.storage import sync
from annotation.jobs.progress import Progress
from pipeline import __version__
from pipeline.errors import InputError
from saliency_web.storage.databases import Migrations, known_migrations

Entry = tuple[str, Iterable[bytes]]
MANIFEST = "manifest.json"
FILES = "files/"
PIECE_BYTES = 2**20
MAX_MANIFEST_BYTES = 2**20
ENCRYPTED_FLAG = 1
FIRST_NAME_AT = 30


@dataclass(frozen=True)
class Format:
    """A kind of ZIP file: a project archive or a backup.

    `version` is that of the file's layout; the manifest's migrations give the tables' version.
    `opener` tells a user how to open such a file.
    """

    noun: str
    version: int
    opener: str

    @property
    def name(self) -> str:
        return f"Saliency Web {self.noun}"

    def manifest(self, migrations: Migrations, **facts: object) -> Entry:
        about = {"format": self.name, "version": self.version, "made": timezone.now().isoformat()}
        about |= {"release": __version__, **facts, "migrations": sorted(migrations)}
        return MANIFEST, [json.dumps(about, indent=1).encode()]

    def damaged(self, cause: object) -> InputError:
        return InputError(f"This {self.noun} is damaged: {cause}.")


ARCHIVE = Format("project archive", 1, "import it from the Projects page, or with import_project")
BACKUP = Format("backup", 1, "open it with the command restore")


class _Pieces(list[bytes]):
    """A write-only buffer for zipfile. It cannot seek, so each piece can be sent on at once."""

    def write(self, piece: bytes) -> int:
        self.append(bytes(piece))
        return len(piece)

    def flush(self) -> None:
        pass

    def take(self) -> Iterator[bytes]:
        if taken := b"".join(self):
            self.clear()
            yield taken


def pack(entries: Iterable[Entry]) -> Iterator[bytes]:
    """Yields the bytes of a ZIP file with these entries, without holding it in memory."""
    written: Any = _Pieces()
    with zipfile.ZipFile(written, "w") as packed:
        for name, pieces in entries:
            member = zipfile.ZipInfo(name, time.localtime()[:6])
            if not name.endswith((".png", ".jpg", ".npz", ".safetensors")):
                member.compress_type = zipfile.ZIP_DEFLATED
            with packed.open(member, "w", force_zip64=True) as content:
                for piece in pieces:
                    content.write(piece)
                    yield from written.take()
    yield from written.take()


def pieces_of(file: IO[bytes]) -> Iterator[bytes]:
    """Yields a file's content in chunks, and closes it."""
    with file:
        yield from iter(partial(file.read, PIECE_BYTES), b"")


def save_whole(pieces: Iterable[bytes], target: Path) -> None:
    """Writes a file atomically and durably. Only its owner may read it."""
    with scratch.draft_of(target) as draft:
        draft.touch(0o600)
        with draft.open("wb") as file:
            file.writelines(pieces)
        sync(draft)
        draft.replace(target)
    with suppress(OSError):  # some network drives cannot sync a folder
        sync(target.parent)


def new_file(chosen: Path, usual_name: str) -> Path:
    """Returns the path to write to: `chosen`, or `usual_name` within it if it is a folder.

    Raises InputError if that file exists or its folder does not.
    """
    target = chosen / usual_name if chosen.is_dir() else chosen
    if target.exists():
        raise InputError(f"{target} exists already: choose another name")
    if not target.parent.is_dir():
        raise InputError(f"there is no folder {target.parent}")
    return target


def _is_named_after(name: str, pieces: Iterable[bytes]) -> bool:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return not blobs.NAME.fullmatch(name) or name.replace("/", "").startswith(digest.hexdigest())


def stored_entry(name: str) -> Entry | None:
    """Returns the ZIP entry for a stored file, or None if the file is missing or damaged."""
    try:
        if not blobs.NAME.fullmatch(name):  # a waiting upload, of any size
            return FILES + name, pieces_of(default_storage.open(name))
        content = [blobs.load(name).getvalue()]
    except FileNotFoundError:
        return None
    return (FILES + name, content) if _is_named_after(name, content) else None


class Packed:
    """An open archive or backup that this version can read."""

    def __init__(self, members: zipfile.ZipFile, expected: Format) -> None:
        self.members, self.format = members, expected
        self.names = [name for name in members.namelist() if not name.endswith("/")]
        self.files = [name.removeprefix(FILES) for name in self.names if name.startswith(FILES)]
        self._require_readable()
        self.manifest = self._read_manifest()

    def pieces(self, name: str) -> Iterator[bytes]:
        return pieces_of(self.open(name))

    def open(self, name: str) -> IO[bytes]:
        try:
            return self.members.open(name)
        except KeyError:
            raise self.format.damaged(f"it lacks {name}") from None

    def verify(self, progress: Progress) -> None:
        """Reads every member, to check its CRC and that stored files match their digests."""
        for name in progress.track(self.names, "Checking files"):
            if not _is_named_after(name.removeprefix(FILES), self.pieces(name)):
                raise self.format.damaged(f"{name} is not the file that its name says")

    def _require_readable(self) -> None:
        members = self.members.infolist()
        # zipfile bounds the memory that these two take, but not that of bzip2 or LZMA.
        usual = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if any(m.compress_type not in usual or m.flag_bits & ENCRYPTED_FLAG for m in members):
            raise InputError("This ZIP file has a password or an unusual compression.")
        if any(member.header_offset < 0 for member in members):
            raise self.format.damaged("a part of it is missing")
        # With an S3 store, the pictures do not stay on this machine.
        size = sum(m.file_size for m in members if m.compress_type or not settings.STORE)
        if size > shutil.disk_usage(settings.DATA_DIR).free * 0.9:
            raise InputError(f"The disk has no room for this file's {size / 10**6:,.0f} MB.")

    def _read_manifest(self) -> dict[str, Any]:
        foreign = f"This is not a {self.format.name}"
        if MANIFEST not in self.names:
            raise InputError(f"{foreign}: it has no {MANIFEST} at its top.")
        try:
            manifest = json.loads(self.open(MANIFEST).read(MAX_MANIFEST_BYTES))
            name = manifest["format"]
        except (ValueError, LookupError, TypeError, RecursionError):
            name = None
        if name != self.format.name:
            other = next((known for known in (ARCHIVE, BACKUP) if known.name == name), None)
            hint = f" but a {other.noun}: {other.opener}" if other else f": see its {MANIFEST}"
            raise InputError(f"{foreign}{hint}.")
        version, migrations = manifest.get("version"), manifest.get("migrations")
        if not (isinstance(version, int) and isinstance(migrations, list) and migrations):
            raise self.format.damaged(f"{MANIFEST} gives no version")
        if version > self.format.version or not set(map(str, migrations)) <= known_migrations():
            raise InputError(
                f"This {self.format.noun} was made by a newer Saliency Web: upgrade this site."
            )
        return manifest


@contextmanager
def unpacked(file: IO[bytes], expected: Format) -> Iterator[Packed]:
    """Opens an archive or backup. Raises InputError if it is damaged or of another kind."""
    first_name = file.read(FIRST_NAME_AT + len(MANIFEST))[FIRST_NAME_AT:]
    try:
        members = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        members = None
    # In a truncated file, zipfile may mistake the directory of an .npz member for the file's own.
    if first_name == MANIFEST.encode() and not (members and MANIFEST in members.namelist()):
        raise expected.damaged("its end is missing, as after an interrupted copy")
    if members is None:
        raise InputError(f"This is not a {expected.name}: it is no ZIP file.")
    try:
        with members:
            yield Packed(members, expected)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        member = re.search(r"for file '(.+)'", str(error))
        part = member[1] if member else "a part of it"
        raise expected.damaged(f"{part} is changed or cut short") from None
