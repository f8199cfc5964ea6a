"""Lists a folder's files, names scenes after them, and shortens lists of names for messages."""

import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from pipeline.errors import InputError
from pipeline.formats.problems import BadFile, Problem

CLUTTER = ("__macosx", "thumbs.db", "desktop.ini", "icon\r")
# Any other file counts as a picture, so that none is left out for its extension.
NOTES = (".txt", ".md", ".csv", ".json", ".xml", ".log", ".tsv", ".xlsx")


def is_clutter(name: str) -> bool:
    """Returns whether the name is that of a hidden, temporary or system file."""
    return name.startswith((".", "~$")) or name.casefold() in CLUTTER


def entries(folder: Path) -> list[Path]:
    """Returns the folder's files and folders in order, without hidden and system files."""
    return sorted(path for path in folder.iterdir() if not is_clutter(path.name))


def name_of(path: Path) -> str:
    """Returns the name of the file's scene, in NFC, since macOS stores accents decomposed."""
    return unicodedata.normalize("NFC", path.stem).strip()


def folder_name(folder: Path) -> str:
    """Returns the folder's name, cleaned for use in a scene's name, group or tags."""
    return "".join(filter(is_readable, unicodedata.normalize("NFC", folder.name))).strip()


def is_readable(text: str) -> bool:
    """Returns whether the text is free of control characters and undecodable bytes."""
    return not any(unicodedata.category(letter) in ("Cc", "Cs") for letter in text)


def why_unusable(path: Path) -> str | None:
    """Returns why an entry in a folder of pictures cannot be a scene's file, or None if it can."""
    name = name_of(path)
    if not path.is_file():
        return f"this is not a file: pictures must lie directly in {path.parent.name}/"
    if not name or not is_readable(name):
        return "the name is not readable text: rename the file"
    return None


def require_pictures(folder: Path) -> dict[str, Path]:
    """Returns the folder's pictures by their name in lower case. Raises if there are none."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder")
    found: dict[str, Path] = {}
    for path in entries(folder):
        if path.suffix.casefold() in NOTES:
            continue
        if cause := why_unusable(path):
            raise BadFile(Problem.at(path, cause))
        if (first := found.setdefault(name_of(path).casefold(), path)) != path:
            raise BadFile(Problem.at(path, f"{first.name} has the same name: keep one of the two"))
    if not found:
        raise InputError(f"{folder}: the folder holds no pictures")
    return found


def notes_on(remarks: Mapping[str, str]) -> list[str]:
    """Turns remarks by name into one line for each distinct remark, listing its names."""
    return [
        f"{remark}: {some_of([name for name in remarks if remarks[name] == remark])}."
        for remark in sorted(set(remarks.values()) - {""})
    ]


def some_of(names: Sequence[str], most: int = 5, between: str = ", ") -> str:
    """Joins the first few names for a message, as in "a, b and 3 more"."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return between.join(names[:most]) + more
