"""A folder for each part, as in the salient-object benchmarks: `RGB/`, `depth/` and `GT/`."""

import re
from collections import Counter
from pathlib import Path

from pipeline.formats.datasets import MASK_FOLDERS
from pipeline.formats.folders import entries, name_of
from pipeline.formats.layouts.matching import (
    PARTNERS,
    Pictures,
    add_matched,
    depth_beside,
    has_word,
    scene_words,
    usable,
)
from pipeline.formats.listing import Listing, Search
from pipeline.formats.problems import Problem

RAW_DEPTH = ("rawdepth", "rawdepths", "depthraw")
FILLED_DEPTH = ("smootheddepth", "depthfilled", "filleddepth", "depthbfx")
# In order of preference, without case, spaces, underscores or hyphens.
NAMES = {
    "rgb": (
        "rgb", "rgbs", "image", "images", "img", "imgs", "color", "colour", "kinectcolor",
        "trainimages", "testimages",
    ),
    "depth": (
        "depth", "depths", "registereddepthdata", "traindepth", "testdepth",
        *RAW_DEPTH, *FILLED_DEPTH,
    ),
    "truth": MASK_FOLDERS,
    "labels": ("labels",),
}  # fmt: skip


def find(folder: Path, inside: list[Path], search: Search) -> Listing | None:
    folders = [path for path in inside if path.is_dir()]
    found = {
        part: [path for name in names for path in folders if plain_name(path) == name]
        or [path for path in folders if holds_part(path, part)]
        for part, names in NAMES.items()
    }
    # Such as masks/ with a folder for each annotator, which is no ground truth.
    found["truth"] = [p for p in found["truth"] if plain_name(p) == "gt" or _holds_files(p)]
    if not found["rgb"] or not _holds_pictures(found["rgb"][0], folders):
        return None
    listing = Listing(layouts=["A folder for each part"], is_a_set=True)
    if "depth" in search.parts:
        found["depth"] = _depth_folders(found["depth"], folders, listing, search)
    files = {}
    for part, (first, *others) in ((p, f) for p, f in found.items() if f and p in search.parts):
        files[part] = usable(entries(first), listing, search)
        for twin in (path for path in others if plain_name(path) == plain_name(first)):
            _stop(twin, f"{first.name} has the same name: keep one", listing, search)
    if not files["rgb"]:
        _stop(found["rgb"][0], "the folder holds no pictures", listing, search)
        return listing
    # A file with a mask or depth of its own name is a picture, whatever it is called.
    partnered = {name_of(path) for part in PARTNERS for path in files.get(part, [])}
    names = Counter(map(name_of, files["rgb"]))
    if beside := {
        path
        for path in depth_beside(files["rgb"])
        if name_of(path) not in partnered or names[name_of(path)] > 1
    }:
        files["rgb"] = [path for path in files["rgb"] if path not in beside]
        files["depth"] = [*files.get("depth", []), *sorted(beside)]
    if _are_numbered(files.get("truth", []), Pictures(files["rgb"])):
        del files["truth"]
        listing.notes.append(
            f"{found['truth'][0].name}/ holds numbered masks for each picture, as for its objects, "
            "and is not ground truth: join the salient ones into one mask for each picture."
        )
    add_matched(files, listing, search)
    return listing


def holds_part(folder: Path, part: str) -> bool:
    """Returns whether the folder's name means this part and no more, as `rgb-imgs` does."""
    if plain_name(folder) in NAMES[part]:
        return True
    return has_word(folder.name, part) and not scene_words(folder.name, part)


def plain_name(folder: Path) -> str:
    """Returns the folder's name in lower case, without spaces, underscores or hyphens."""
    return re.sub(r"[-_ ]", "", folder.name.casefold())


def _are_numbered(masks: list[Path], pictures: Pictures) -> bool:
    """Returns whether every mask is named after a picture plus a number, as objects' masks are."""
    for mask in masks:
        numbered = re.fullmatch(r"(.+)[-_. ]\d+", name_of(mask))
        if not numbered or pictures.owner_of(mask, "truth"):
            return False
        if not pictures.owner_of(mask.with_name(f"{numbered[1]}.png"), "truth"):
            return False
    return bool(masks)


def _holds_pictures(candidate: Path, folders: list[Path]) -> bool:
    """Returns whether this is the layout's folder of pictures.

    A lone `images/` is not: it may only wrap a set, or hold depth among its pictures.
    """
    if plain_name(candidate) == "rgb":
        return True
    return len(folders) > 1 and _holds_files(candidate)


def _holds_files(folder: Path) -> bool:
    return any(path.is_file() for path in entries(folder))


def _depth_folders(
    known: list[Path], folders: list[Path], listing: Listing, search: Search
) -> list[Path]:
    if not known:  # the scenes would lose their depth unnoticed
        for path in (path for path in folders if "depth" in plain_name(path)):
            _stop(path, "depth is read only from depth/: rename or remove this", listing, search)
    kinds = {
        "raw": [path for path in known if plain_name(path) not in FILLED_DEPTH],
        "filled": [path for path in known if plain_name(path) in FILLED_DEPTH],
    }
    if search.options.depth_kind == "raw":
        kinds["raw"].sort(key=lambda path: plain_name(path) not in RAW_DEPTH)
    if not all(kinds.values()):
        return kinds["raw"] or known
    chosen = kinds[search.options.depth_kind or "raw"]
    listing.chose_depth(f"{chosen[0].name}/")
    return chosen


def _stop(path: Path, cause: str, listing: Listing, search: Search) -> None:
    listing.problems.append(Problem.for_all(path, cause, search.root))
