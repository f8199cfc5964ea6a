"""Pairs pictures with depth, masks and labels by name, looking past words such as `_depth`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from pipeline.errors import InputError
from pipeline.formats.folders import NOTES, name_of, why_unusable
from pipeline.formats.listing import Listing, SceneFiles, Search
from pipeline.formats.problems import OpenQuestion, Problem

FILLED = "(?:abs|depth)[-_. ](?:smooth(?:ed)?|filled|bfx)"
WORDS = {
    "rgb": "rgb|colou?r|image",
    "depth": f"{FILLED}|(?:sync_)?depth|abs",
    "truth": "gt|mask",
    "labels": "labels?",
}
# The word for a part, after the name or before it.
MARKED = {
    part: re.compile(rf"(?P<before>.+?)[-_. ](?:{words})|(?:{words})[-_. ](?P<after>.+)", re.I)
    for part, words in WORDS.items()
}


def without_word(name: str, part: str) -> str | None:
    """The rest of a name that says which part its file is."""
    found = MARKED[part].fullmatch(name)
    return found["before"] or found["after"] if found else None


def usable(paths: Iterable[Path], listing: Listing, search: Search) -> list[Path]:
    """Without notes. What cannot be a scene's file becomes a problem."""
    found = []
    for path in paths:
        if path.suffix.casefold() in NOTES:
            continue
        if cause := why_unusable(path):
            listing.problems.append(Problem.at(path, cause, search.root))
        else:
            found.append(path)
    return found


def add_matched(files: dict[str, list[Path]], listing: Listing, search: Search) -> None:
    """Adds a scene for each picture among `files`, which are by part.

    A picture may lack any partner. A partner without a picture is a problem, since it is most
    often a pair whose names differ.
    """
    scenes: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in files["rgb"]:
        scenes[name_of(path).casefold()]["rgb"].append(path)
    owners = {without_word(key, "rgb"): key for key in scenes} | {key: key for key in scenes}
    owners.pop(None, None)
    for part in (part for part in WORDS if part != "rgb" and part in search.parts):
        for path in files.get(part, []):
            name = name_of(path).casefold()
            if owner := owners.get(name) or owners.get(without_word(name, part)):
                scenes[owner][part].append(path)
            else:
                cause = f"no picture is called {name_of(path)!r}"
                listing.problems.append(Problem.at(path, cause, search.root))
    for parts in scenes.values():
        chosen = {part: _one_of(paths, part, listing, search) for part, paths in parts.items()}
        if (rgb := chosen["rgb"]) and all(chosen.values()):
            depth, truth, labels = (chosen.get(part) for part in ("depth", "truth", "labels"))
            listing.scenes.append(SceneFiles(name_of(rgb), rgb, depth, truth, labels))


def _one_of(paths: list[Path], part: str, listing: Listing, search: Search) -> Path | None:
    if part == "depth" and len(paths) > 1:
        filled = [path for path in paths if re.search(f"{FILLED}$", path.stem, re.I)]
        if 0 < len(filled) < len(paths):
            wants_filled = search.options.depth_kind == "filled"
            paths = [path for path in paths if (path in filled) == wants_filled]
            if not listing.has_depth_kinds:
                listing.chose_depth(f"files like {paths[0].name}")
    ranked = ([p for p in paths if extension_of(p) == kind] for kind in search.options.prefer)
    preferred = next(filter(None, ranked), [])
    first, *others = preferred or paths
    if not others:
        return first
    kinds = tuple(sorted({extension_of(path) for path in paths}))
    cause, advice = f"{first.name} has the same name", "keep one of the two"
    with listing.noting(others[0], search.root):
        if len(kinds) == 1 or preferred:
            raise InputError(f"{cause}: {advice}")
        advice += f", or say whether to prefer {' or '.join(kinds)} (--prefer)"
        raise OpenQuestion(cause, advice, "prefer", choices=kinds)
    return None


def extension_of(path: Path) -> str:
    return path.suffix.casefold().lstrip(".")
