"""The folders of evaluation toolboxes: `gt/DATASET/`, perhaps with `rgb/DATASET/` and so on.

Toolboxes need only the masks, so masks without pictures are scenes too.
"""

from collections import defaultdict
from pathlib import Path

from pipeline.formats.datasets import dataset_key
from pipeline.formats.folders import NOTES, entries, name_of
from pipeline.formats.layouts.matching import add_matched, usable, without_word
from pipeline.formats.layouts.named_folders import NAMES, plain_name
from pipeline.formats.listing import Listing, Search, mask_alone
from pipeline.formats.problems import Problem

TITLE = "A folder for each dataset"
NO_PICTURES = (
    "Masks without pictures can be used to score uploaded maps. Methods and studies need the "
    "pictures, which you can import later from rgb/."
)


def find(folder: Path, inside: list[Path], search: Search) -> dict[Path, Listing] | None:
    """Lists each dataset, by its first folder. None if the parts have no folders of datasets."""
    folders = [path for path in inside if path.is_dir()]
    parts = {
        part: next((p for name in names for p in folders if plain_name(p) == name), None)
        for part, names in NAMES.items()
    }
    if folder == search.root and plain_name(folder) == "gt" and not any(parts.values()):
        parts["truth"], folders = folder, [folder]
    if first := parts["rgb"]:
        # A lone images/ may only wrap a set.
        is_layout = plain_name(first) == "rgb" or any(parts[p] for p in ("depth", "truth"))
    elif first := parts["truth"]:
        # Beside other folders, masks/ may as well have a folder for each annotator.
        is_layout = "truth" in search.parts and (plain_name(first) == "gt" or len(folders) == 1)
    if not (first and is_layout and _datasets_in(first)):
        return None

    datasets: dict[str, dict[str, Path]] = defaultdict(dict)
    twins = []
    for part, top in parts.items():
        for path in _datasets_in(top) if top and part in search.parts else ():
            if (other := datasets[dataset_key(path.name)].setdefault(part, path)) != path:
                cause = f"{other.name} is the same dataset: keep one of the two"
                twins.append(Problem.for_all(path, cause, search.root))
    listings = {next(iter(own.values())): _listing(own, search) for own in datasets.values()}
    next(iter(listings.values())).problems += twins
    return listings


def find_masks(folder: Path, inside: list[Path], search: Search, is_alone: bool) -> Listing | None:
    """Lists the masks in `gt/`, in a folder that has no scenes with pictures."""
    folders = [path for path in inside if path.is_dir()]
    names = NAMES["truth"] if is_alone else ("gt",)
    found = [path for path in folders if plain_name(path) in names]
    if folder == search.root and not folders and plain_name(folder) in names:
        found = [folder]
    # Beside depth, the pictures are most likely in a folder of another name.
    if not found or "truth" not in search.parts or any("depth" in plain_name(f) for f in folders):
        return None
    listing = _listing({"truth": found[0]}, search)
    listing.layouts = ["Masks alone"]
    return listing if listing.scenes else None


def _datasets_in(part: Path) -> list[Path]:
    """Returns the folders in a part's folder, if it holds nothing else and wraps no set."""
    inside = [path for path in entries(part) if path.is_dir() or path.suffix.lower() not in NOTES]
    if not all(path.is_dir() for path in inside):
        return []
    if len(inside) == 1 and plain_name(inside[0]) == plain_name(part):  # unpacked from gt.zip
        return [] if inside[0].is_symlink() else _datasets_in(inside[0])
    is_wrapping = any(_is_part(each) for path in inside for each in (path, *entries(path)))
    return [] if is_wrapping else inside


def _is_part(path: Path) -> bool:
    return any(plain_name(path) in names for names in NAMES.values()) and path.is_dir()


def _listing(folders: dict[str, Path], search: Search) -> Listing:
    listing = Listing(layouts=[TITLE], is_a_set=True)
    if "rgb" in folders:
        files = {part: usable(entries(path), listing, search) for part, path in folders.items()}
        add_matched(files, listing, search)
    elif "truth" in folders:
        add_matched({"rgb": usable(entries(folders["truth"]), listing, search)}, listing, search)
        shorter = [without_word(name_of(scene.rgb), "truth") for scene in listing.scenes]
        names = shorter if all(shorter) else [None] * len(shorter)
        listing.scenes = [
            mask_alone(name or scene.name, scene.rgb)
            for scene, name in zip(listing.scenes, names, strict=True)
        ]
        listing.notes.append(NO_PICTURES)
    return listing
