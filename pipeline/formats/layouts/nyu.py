"""NYU Depth v2's labelled MAT file, which is HDF5. Only one frame is ever in memory.

MATLAB's HxWx3xN and HxWxN arrays are stored with their axes reversed.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.depth import METRES
from pipeline.formats.depth_files import hdf5, matlab
from pipeline.formats.depth_files.arrays import as_raw_depth
from pipeline.formats.layouts.matching import extension_of
from pipeline.formats.listing import Listing, SceneFiles, Search
from pipeline.formats.pictures import as_labels
from pipeline.formats.stored import StoredArray
from pipeline.frame import Intrinsics

CAMERA = Intrinsics(518.857901, 519.469611, 325.582449, 253.736166)
DEPTHS = {"raw": "rawDepths", "filled": "depths"}
SPLITS = {"train": "trainNdxs", "test": "testNdxs"}
MOST_FRAMES = 100_000


def find(folder: Path, inside: list[Path], search: Search) -> Listing | None:
    if not (files := [path for path in inside if _is_labelled_set(path)]):
        return None
    listing, splits = Listing(layouts=["NYU Depth v2"]), {}
    if (table := folder / "splits.mat").is_file():
        with listing.collecting_problems(table, search.root, concerns_all=True):
            splits = _splits(table)
    with listing.collecting_problems(files[-1], search.root, concerns_all=True):
        if len(files) > 1:
            raise InputError(f"{files[0].name} numbers its frames alike: import one of the two")
        with hdf5.opened(files[0]) as file:
            _add_frames(files[0], file, splits, listing, search)
    return listing


def _is_labelled_set(path: Path) -> bool:
    if extension_of(path) not in ("mat", "h5", "hdf5") or not path.is_file():
        return False
    with suppress(InputError, OSError), hdf5.opened(path) as file:
        return "images" in file and len(hdf5.own_dataset(file, "images").shape) == 4
    return path.name.casefold().startswith("nyu_depth")  # a download that broke off


def _add_frames(
    path: Path, file: Any, splits: dict[int, str], listing: Listing, search: Search
) -> None:
    if (count := len(file["images"])) > MOST_FRAMES:
        raise InputError(f"the file holds more than {MOST_FRAMES:,} frames")
    kinds = [name for name in (DEPTHS["filled"], DEPTHS["raw"]) if name in file]
    depth = kinds[0] if kinds else ""
    if len(kinds) > 1 and "depth" in search.parts:
        listing.chose_depth(depth := DEPTHS[search.options.depth_kind or "filled"])
    rooms, types = (_texts(file, name, count) for name in ("scenes", "sceneTypes"))
    has_labels = "labels" in file
    listing.scenes = [
        SceneFiles(
            f"{frame + 1:04d}",
            path,
            path if depth else None,
            labels=path if has_labels else None,
            # A room that was filmed in parts has a letter after its number.
            group=re.sub(r"(?<=\d)[a-z]$", "", rooms[frame]),
            scene_type=types[frame] or re.sub(r"_\d+[a-z]?$", "", rooms[frame]),
            split=splits.get(frame + 1, ""),
            kinect=CAMERA,
            scale=METRES,
            read_rgb=partial(_read, "images", frame, _as_rgb),
            read_depth=partial(_read, depth, frame, as_raw_depth),
            read_labels=partial(_read, "labels", frame, as_labels),
        )
        for frame in range(count)
    ]


def _texts(file: Any, name: str, count: int) -> list[str]:
    """Reads a MATLAB cell array of text, which is references to arrays of UTF-16 code units."""
    if name not in file:
        return [""] * count
    if (cells := hdf5.own_dataset(file, name)).size != count:
        raise InputError(f"{name} has {cells.size} entries for {count} frames")
    codes = (hdf5.numbers_of(hdf5.own_dataset(file, cell)) for cell in cells[()].ravel())
    texts = (each.astype("<u2").tobytes().decode("utf-16-le", "replace") for each in codes)
    return ["".join(filter(str.isprintable, text)) for text in texts]


def _splits(path: Path) -> dict[int, str]:
    return {
        int(number): split
        for split, name in SPLITS.items()
        for number in matlab.variable(path, name).ravel()
    }


def _read(
    name: str, frame: int, convert: Callable[[np.ndarray], np.ndarray], path: Path
) -> StoredArray:
    try:
        with hdf5.opened(path) as file:
            return StoredArray(convert(hdf5.numbers_of(hdf5.own_dataset(file, name), frame).T))
    except InputError as error:
        raise InputError(f"frame {frame + 1}: {error}") from None


def _as_rgb(array: np.ndarray) -> np.ndarray:
    if array.dtype != np.uint8 or array.shape[2:] != (3,):
        raise InputError("images must be MATLAB's HxWx3xN array of 8-bit colours")
    return array
