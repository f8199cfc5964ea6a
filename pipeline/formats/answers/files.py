"""Finds the files that hold answers, each file's format, and the person that it belongs to."""

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from defusedxml import ElementTree

from pipeline.errors import InputError
from pipeline.formats.answers import coco, cvat, label_studio, labelme, masks, parsed, via
from pipeline.formats.answers.exported import IMAGES, NOT_COUNTED
from pipeline.formats.answers.parsed import ParsedAnswer
from pipeline.formats.folders import entries, some_of
from pipeline.formats.pairing import shared_length
from pipeline.formats.pictures import MaskValues

MAX_DOCUMENT_BYTES = 500 * 10**6
DOCUMENTS = (".json", ".xml")
# Neither answers nor masks.
IGNORED = (".txt", ".md", ".csv", ".xlsx", ".log", ".yaml", ".yml", ".html", ".pdf")
ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".7z", ".rar")
PHOTO_FOLDERS = (IMAGES, "rgb", "depth", "jpegimages")
# Usual names of files and folders, which do not identify a person.
COMMON_NAMES = (
    "annotations", "answers", "gt", "instances_default", "json", "labels", "masks", "result",
    "segmentationclass", "via_region_data",
)  # fmt: skip
FORMATS_READ = "labelme, COCO, CVAT for images, VIA 2 or Label Studio's full JSON"


@dataclass(frozen=True)
class Listing:
    """The files to read as answers, and notes on those that were left out."""

    files: list[Path]
    notes: list[str]


def list_answers(root: Path) -> Listing:
    """Lists the JSON and XML files under `root`. If there are none, lists the pictures as masks."""
    found, notes = list(_walk(root)), []
    if packed := [path.name for path in found if path.suffix.casefold() in ARCHIVES]:
        raise InputError(f"archives inside others are not read: unpack {some_of(packed)}")
    counted = [path for path in found if NOT_COUNTED not in path.relative_to(root).parts]
    if len(counted) < len(found):
        notes.append(f"Left out: the answers in {NOT_COUNTED}/.")
    documents = [path for path in counted if path.suffix.casefold() in DOCUMENTS]
    pictures = [
        path
        for path in counted
        if path.suffix.casefold() not in (*DOCUMENTS, *IGNORED) and not _is_photo(path, root)
    ]
    if documents and pictures:
        notes.append(
            f"Not read, since masks must be sent without JSON or XML files: "
            f"{some_of([path.name for path in pictures], 3)}."
        )
    if not documents and (photos := {path.parent for path in counted if _is_photo(path, root)}):
        folders = sorted(f"{folder.relative_to(root).as_posix()}/" for folder in photos)
        notes.append(f"Taken for photographs, and not read: {some_of(folders, 3)}.")
    if not (documents or pictures):
        raise InputError(f"there are no masks, and no files of {FORMATS_READ}")
    return Listing(documents or pictures, notes)


def _is_photo(path: Path, root: Path) -> bool:
    return any(part.casefold() in PHOTO_FOLDERS for part in path.relative_to(root).parts)


def _walk(folder: Path) -> Iterator[Path]:
    for path in entries(folder):
        yield from _walk(path) if path.is_dir() else [path]


def read_answers(path: Path, values: MaskValues | None) -> tuple[str, Iterable[ParsedAnswer]]:
    """Returns the title of the tool that wrote the file, and the answers in it."""
    if path.suffix.casefold() not in DOCUMENTS:
        return masks.TITLE, masks.read(path, values)
    document = _parse(path)
    for tool in (labelme, coco, cvat, via, label_studio):
        if tool.recognises(document):
            return tool.TITLE, _guarded(tool, document)
    # Label Studio's interface, and the list of classes that comes with its exports.
    if getattr(document, "tag", "") == "View" or path.name == "notes.json":
        return "", iter(())
    raise InputError(f"this is not a file of {FORMATS_READ}: leave it out, or export it as one")


def _parse(path: Path) -> Any:
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise InputError(f"the file is over {MAX_DOCUMENT_BYTES // 10**6} MB: export it in parts")
    is_xml = path.suffix.casefold() == ".xml"
    try:
        return (ElementTree.fromstring if is_xml else json.loads)(path.read_bytes())
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 or UTF-16 text: save it as UTF-8") from None
    except (ValueError, SyntaxError, LookupError, RecursionError) as error:
        kind = "XML" if is_xml else "JSON"
        line = getattr(error, "position", [getattr(error, "lineno", None)])[0]
        where = f": look at line {line}" if line else ""
        raise InputError(f"the file is not {kind}, or is cut short{where}") from None


def _guarded(tool: ModuleType, document: Any) -> Iterator[ParsedAnswer]:
    with parsed.reading():
        yield from tool.read(document)


def place_of(path: Path, root: Path, tool: str) -> tuple[str, ...]:
    """Returns the path parts of the folder or file that holds one person's work."""
    is_per_picture = tool in (masks.TITLE, labelme.TITLE)
    return path.relative_to(root).parent.parts + (() if is_per_picture else (path.stem,))


def names_of(places: Collection[tuple[str, ...]], fallback: str) -> dict[tuple[str, ...], str]:
    """Names the person of each place after the path parts that differ from the other places."""
    start = shared_length(places)
    end = shared_length([place[start:][::-1] for place in places])
    names = {}
    for place in places:
        own = list(place[start : len(place) - end])
        while len(own) > 1 and own[-1].casefold() in COMMON_NAMES:
            own.pop()
        telling = [part for part in place if part.casefold() not in COMMON_NAMES]
        names[place] = "/".join(own or telling[-1:]) or fallback
    return names
