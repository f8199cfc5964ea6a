"""Files on their way out: names that every system takes, and a ZIP made as it is sent."""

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
    """A ZIP of `files` if `name` ends so, and otherwise the only one of them. Read it once."""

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
    return [content] if isinstance(content, bytes) else content


def file_stem(name: str) -> str:
    """`name` itself, unless Windows, macOS or Linux would refuse or hide a file so called."""
    short = name.encode()[:MAX_STEM_BYTES].decode(errors="ignore")
    return WINDOWS_DEVICE.sub(r"\1_", ILLEGAL.sub("_", short)) or "_"


def distinct(
    names: Mapping[Key, str], tidy: Callable[[str], str] = file_stem, reserved: Iterable[str] = ()
) -> dict[Key, str]:
    """Tidy names of which no two look alike. One that needs no tidying has the first claim."""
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
    """One line, with nothing unprintable."""
    return " ".join("".join(filter(str.isprintable, " ".join(text.split()))).split())


def xml_text(text: str) -> str:
    """Spells each character that XML forbids by its code, so that different names stay apart."""
    return NOT_IN_XML.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def json_of(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def joined(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The inside of a JSON list or object."""
    for number, piece in enumerate(pieces):
        yield b",\n" + piece if number else piece


def zip_chunks(files: Iterable[File]) -> Iterator[bytes]:
    """Holds one piece of one file at a time."""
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
