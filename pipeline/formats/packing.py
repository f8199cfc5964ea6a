"""Makes downloads: file names that every system accepts, and ZIP files that are streamed."""

import hashlib
import io
import json
import re
import time
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

Key = TypeVar("Key")
# A path with forward slashes, and the content, whole or in pieces.
File = tuple[str, bytes | Iterator[bytes]]

# Leaves room for a number and an extension within the usual 255.
MAX_STEM_BYTES = 200
ILLEGAL = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\ufffe\uffff]|^[. ]|[. ]$')
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
WINDOWS_DEVICE = re.compile(r"^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.I)


@dataclass(frozen=True)
class Download:
    """A download that can be read once: a ZIP of `files` if `name` ends in .zip, or one file."""

    name: str
    files: Iterable[File]

    @property
    def is_archive(self) -> bool:
        return self.name.endswith(".zip")

    def chunks(self) -> Iterator[bytes]:
        if self.is_archive:
            yield from zip_chunks(self.files)
        else:
            for _, content in self.files:
                yield from pieces_of(content)


def pieces_of(content: bytes | Iterator[bytes]) -> Iterable[bytes]:
    """Returns a file's content as an iterable of pieces, even if it is whole."""
    return [content] if isinstance(content, bytes) else content


def file_stem(name: str) -> str:
    """Returns `name`, changed only as needed for Windows, macOS and Linux to accept and show it."""
    short = name.encode()[:MAX_STEM_BYTES].decode(errors="ignore")
    return WINDOWS_DEVICE.sub(r"\1_", ILLEGAL.sub("_", short)) or "_"


def distinct(
    names: Mapping[Key, str], tidy: Callable[[str], str] = file_stem, reserved: Iterable[str] = ()
) -> dict[Key, str]:
    """Applies `tidy` to the names, and numbers those that then look alike, as in "a (2)".

    Names that needed no tidying are the first to keep their spelling.
    """
    taken, found = set(map(_look, reserved)), {}
    for key in sorted(names, key=lambda key: tidy(names[key]) != names[key]):
        name = stem = tidy(names[key])
        number = 1
        while _look(name) in taken:
            number += 1
            name = f"{stem} ({number})"
        taken.add(_look(name))
        found[key] = name
    return found


def plain_text(text: str) -> str:
    """Returns the text as one line, without unprintable characters."""
    return " ".join("".join(filter(str.isprintable, " ".join(text.split()))).split())


def xml_text(text: str) -> str:
    """Replaces each character that XML forbids with its code, so that names stay distinct."""
    return NOT_IN_XML.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def json_of(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def joined(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Yields the pieces with commas between them, for the inside of a JSON list or object."""
    for number, piece in enumerate(pieces):
        yield b",\n" + piece if number else piece


def with_checksums(files: Iterable[File]) -> Iterator[File]:
    """Yields the files, and then SHA256SUMS.txt, which `sha256sum -c` reads."""
    lines = []
    for path, content in files:
        whole = b"".join(pieces_of(content))
        lines.append(f"{hashlib.sha256(whole).hexdigest()}  {path}\n")
        yield path, whole
    yield "SHA256SUMS.txt", "".join(lines).encode()


def zip_chunks(files: Iterable[File]) -> Iterator[bytes]:
    """Yields the bytes of a ZIP file, holding only one piece of one file in memory at a time."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for path, content in files:
            member = zipfile.ZipInfo(path, time.localtime()[:6])
            member.external_attr = 0o100644 << 16
            # Some readers take a member of unstated size only if it is deflated, at whatever level.
            member.compress_type = zipfile.ZIP_DEFLATED
            if isinstance(content, bytes):
                is_packed = path.endswith((".png", ".ply"))
                archive.writestr(member, content, compresslevel=0 if is_packed else None)
            else:
                with archive.open(member, "w", force_zip64=True) as opened:
                    for piece in content:
                        opened.write(piece)
                        yield from pipe.drain()
            yield from pipe.drain()
    yield from pipe.drain()


class _Pipe(io.RawIOBase):
    """A write-only file that keeps what zipfile writes until it is drained."""

    def __init__(self) -> None:
        self.waiting = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.waiting += data
        return len(data)

    def drain(self) -> Iterator[bytes]:
        if self.waiting:
            yield bytes(self.waiting)
            self.waiting.clear()


def _look(name: str) -> str:
    return plain_text(unicodedata.normalize("NFKC", name)).casefold()
