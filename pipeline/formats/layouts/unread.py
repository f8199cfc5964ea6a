"""Finds and names everything in a folder that no scene uses."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pipeline.formats.folders import entries, name_of, some_of
from pipeline.formats.layouts.matching import WORDS, has_word
from pipeline.formats.layouts.named_folders import holds_part
from pipeline.formats.listing import Listing, Search
from pipeline.formats.problems import Problem

MOST_ALIKE = 5
MOST_KINDS = 40


def unread_in(listing: Listing, search: Search) -> list[str]:
    """Returns the paths that no scene uses, relative to the innermost wrapping folder.

    A wholly unused folder is one entry, ending in a slash. Files that have a problem, and the parts
    that were not looked for, are not listed.
    """
    files = (file for s in listing.scenes for file in (s.rgb, s.depth, s.truth, s.labels) if file)
    used = {*files, *listing.used, *(search.root / each.file for each in listing.problems)}
    opened = {folder for parent in {path.parent for path in used} for folder in parent.parents}
    opened |= {path.parent for path in used}
    unwanted = WORDS.keys() - search.parts
    start = search.root
    while len(inner := entries(start)) == 1 and inner[0].is_dir() and not inner[0].is_symlink():
        start = inner[0]

    def look(folder: Path) -> Iterator[str]:
        for path in entries(folder):
            if path in opened:
                yield from look(path)
            elif path not in used and not any(_is_part(path, part) for part in unwanted):
                name = Problem.at(path, "", start).file
                yield f"{name}/" if path.is_dir() else name

    return list(look(start))


def unread_note(unread: list[str]) -> str:
    """Returns a note that names the unread paths, with one example for many similar ones."""
    kinds: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name in unread:
        path = Path(name)
        if name.endswith("/"):
            kinds["/", re.sub(r"\d+", "", path.name)].append(name)
        else:
            kinds[re.sub(r"\d+", "", path.parent.name), path.suffix].append(name)
    shown = []
    for names in kinds.values():
        if len(names) > MOST_ALIKE:
            shown.append(f"{names[0]} and {len(names) - 1:,} like it")
        else:
            shown += names
    return f"Not read: {some_of(shown, MOST_KINDS)}"


def _is_part(path: Path, part: str) -> bool:
    return holds_part(path, part) if path.is_dir() else has_word(name_of(path), part)
