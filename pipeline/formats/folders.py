"""Finds the pictures in a folder by name."""

import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from pipeline.errors import InputError
from pipeline.formats.problems import BadFile, Problem

CLUTTER = ("__macosx", "thumbs.db", "desktop.ini", "icon\r")
# Any other file counts as a picture, so that none is left out for its extension.
NOTES = (".txt", ".md", ".csv", ".json", ".xml", ".log", ".tsv", ".xlsx")


def is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.casefold() in CLUTTER


def entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not is_clutter(path.name))


def name_of(path: Path) -> str:
    """The scene's name. macOS writes accents apart from their letters; NFC joins them."""
    return unicodedata.normalize("NFC", path.stem).strip()


def folder_name(folder: Path) -> str:
    """Fit to be part of a scene's name, group or tags."""
    return "".join(filter(is_readable, unicodedata.normalize("NFC", folder.name))).strip()


def is_readable(text: str) -> bool:
    return not any(unicodedata.category(letter) in ("Cc", "Cs") for letter in text)


def why_unusable(path: Path) -> str | None:
    """For an entry of a folder of pictures."""
    name = name_of(path)
    if not path.is_file():
        return f"this is not a file: pictures must lie directly in {path.parent.name}/"
    if not name or not is_readable(name):
        return "the name is not readable text: rename the file"
    return None


def require_pictures(folder: Path) -> dict[str, Path]:
    """The files by their name in lower case; never none."""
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
    """A line for each distinct remark, with the names that it was made on."""
    return [
        f"{remark}: {some_of([name for name in remarks if remarks[name] == remark])}."
        for remark in sorted(set(remarks.values()) - {""})
    ]


def some_of(names: Sequence[str], most: int = 5, between: str = ", ") -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return between.join(names[:most]) + more
