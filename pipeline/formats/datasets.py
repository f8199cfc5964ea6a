"""Reads the field's folders of several datasets: `gt/DATASET/` and `pred/METHOD/DATASET/`.

The empty name stands for scenes whose files name no dataset.
"""

import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.errors import InputError
from pipeline.formats.folders import NOTES, entries, folder_name, some_of
from pipeline.formats.packing import file_stem, plain_text
from pipeline.formats.spellings import spelling_key

MASK_FOLDERS = ("gt", "gts", "groundtruth", "masks", "mask", "trainmasks", "testmasks")
MAP_FOLDERS = ("pred", "preds", "prediction", "predictions", "salmap", "salmaps", "saliencymaps")
# Beside the folders of datasets, this one holds the scenes that have none.
NO_DATASET = "no-dataset"
MAX_NAME_LENGTH = 100
DEEPEST = 8


def full_name(dataset: str, name: str) -> str:
    """Returns a scene's name as it is shown among several datasets, such as `DES/1`."""
    return f"{dataset}/{name}" if dataset else name


def dataset_key(name: str) -> str:
    """Returns a key that is equal for `DUT-OMRON` and `dut_omron`."""
    key = spelling_key(name)
    return "".join(letter for letter in key if letter not in "-_ ") or key


def dataset_of(folder: Path) -> str:
    """Returns the dataset that a folder is named after."""
    name = file_stem(plain_text(folder_name(folder))[:MAX_NAME_LENGTH])
    return "" if name == NO_DATASET else name


def checked_name(text: str) -> str:
    """Returns a dataset's name as a user typed it, tidied. It must do as the name of a folder."""
    name = plain_text(unicodedata.normalize("NFC", text))
    if name and name != dataset_of(Path(file_stem(name))):
        raise InputError(
            f"{name[:MAX_NAME_LENGTH]!r} cannot name a dataset. Downloads use it for a folder, so "
            f'give up to {MAX_NAME_LENGTH} characters, without <>:"/\\|?* or a dot at either end.'
        )
    return name


def mask_folders(folder: Path) -> dict[str, Path]:
    """Returns the folder of masks of each dataset in `gt/DATASET/` or in `DATASET/GT/`.

    A folder that holds the masks itself is one dataset without a name.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder")
    pictures, inside = _contents(folder)
    if pictures or not inside:
        return {"": folder}
    if masks := _called(inside, MASK_FOLDERS):
        return mask_folders(masks)
    found: dict[str, Path] = {}
    for path in inside:
        if (first := found.setdefault(dataset_key(path.name), path)) != path:
            raise InputError(f"{path}: {first.name} is the same dataset: keep one of the two")
    return {
        folder_name(path): _called(_contents(path)[1], MASK_FOLDERS) or path
        for path in found.values()
    }


@dataclass
class MapFolders:
    """The folders of maps that were found.

    `methods[method][dataset]` is a folder, with the dataset spelt as it was asked for. Either name
    is empty where the folders do not give it. `unknown` are folders of other datasets' maps.
    """

    methods: dict[str, dict[str, Path]] = field(default_factory=dict)
    unknown: list[Path] = field(default_factory=list)


def map_folders(folder: Path, datasets: Collection[str]) -> MapFolders:
    """Finds `METHOD/DATASET/`, `DATASET/METHOD/`, `METHOD/` or `DATASET/` in the folder.

    Folders that only wrap these are passed through. Where `pred/` lies beside others, such as
    `gt/`, it alone is read. Raises if there are no maps.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder")
    known = {dataset_key(name): name for name in datasets if name}
    if known:
        known.setdefault(dataset_key(NO_DATASET), "")
    leaves = {path: path.relative_to(folder).parts for path in _picture_folders(folder, folder)}
    if not leaves:
        raise InputError(f"{folder}: the folder holds no pictures")
    below = {path: _below_pred(parts, known) for path, parts in leaves.items()}
    has_methods = all(below.values()) or dataset_key(folder.name) in MAP_FOLDERS
    leaves = {path: below[path] or parts for path, parts in leaves.items()}

    # The place of the dataset's name in each path.
    places = {
        path: max((n for n, part in enumerate(parts) if dataset_key(part) in known), default=None)
        for path, parts in leaves.items()
    }
    depths = {len(leaves[path]) for path, place in places.items() if place is not None}
    if not depths and known:
        wrapping = 0 if has_methods else _shared_start(leaves.values())
        depths = {len(parts) for parts in leaves.values() if len(parts) - wrapping > 1}
    found, named = MapFolders(), {}
    for path, parts in leaves.items():
        if (place := places[path]) is not None:
            named[path] = parts[:place] + parts[place + 1 :], known[dataset_key(parts[place])]
        elif depths and len(parts) >= min(depths):
            found.unknown.append(path)
        else:
            named[path] = parts, ""

    paths = {parts for parts, _ in named.values()}
    start = 0 if has_methods else _shared_start(paths)
    are_told_apart = len({parts[start : start + 1] for parts in paths}) == len(paths)
    for path, (parts, dataset) in named.items():
        own = parts[start : start + 1] if are_told_apart else parts[start:]
        method = " ".join(folder_name(Path(part)) for part in own)
        if (first := found.methods.setdefault(method, {}).setdefault(dataset, path)) != path:
            both = f"{first.relative_to(folder)} and {path.relative_to(folder)}"
            raise InputError(f"{folder}: {both} hold the same method's maps: keep one of the two")
    return found


def _contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """Returns the folder's pictures and its folders."""
    inside = entries(folder)
    pictures = [p for p in inside if not p.is_dir() and p.suffix.casefold() not in NOTES]
    return pictures, [path for path in inside if path.is_dir()]


def _called(folders: list[Path], names: Collection[str]) -> Path | None:
    return next((path for path in folders if dataset_key(path.name) in names), None)


def _picture_folders(folder: Path, root: Path) -> Iterator[Path]:
    """Yields the folders that hold pictures and no folder."""
    pictures, inside = _contents(folder)
    if not inside:
        if pictures:
            yield folder
        return
    if len(folder.parts) - len(root.parts) >= DEEPEST:
        raise InputError(f"{root}: the maps lie more than {DEEPEST} folders deep")
    if maps := _called(inside, MAP_FOLDERS):
        inside = [maps]
    elif loose := [p.name for p in pictures if p.suffix.casefold() in (".png", ".jpg", ".jpeg")]:
        folders = some_of([path.name for path in inside], 3)
        raise InputError(
            f"{folder}: it holds both pictures ({some_of(loose, 3)}) and folders ({folders}): "
            "put each method's maps in a folder of their own"
        )
    for path in inside:
        yield from _picture_folders(path, root)


def _below_pred(parts: tuple[str, ...], known: Collection[str]) -> tuple[str, ...]:
    """Returns the folders below `pred/`, if any. `DATASET/pred/METHOD` gives METHOD and DATASET."""
    places = [n for n, part in enumerate(parts[:-1]) if dataset_key(part) in MAP_FOLDERS]
    if not places:
        return ()
    above, below = parts[: places[-1]][-1:], parts[places[-1] + 1 :]
    is_in_dataset = len(below) == 1 and any(dataset_key(part) in known for part in above)
    return below + above if is_in_dataset else below


def _shared_start(paths: Collection[tuple[str, ...]]) -> int:
    """Counts the folders that wrap all the paths. The last of each path is never one of them."""
    count = 0
    while all(len(parts) > count + 1 for parts in paths) and len({p[count] for p in paths}) == 1:
        count += 1
    return count
