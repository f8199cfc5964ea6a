"""SUN RGB-D: a folder for each frame, with `image/`, `depth/`, `intrinsics.txt` and `scene.txt`."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.depth import MILLIMETRES
from pipeline.formats.depth_files import matlab, read_depth
from pipeline.formats.folders import NOTES, entries, folder_name, name_of
from pipeline.formats.listing import Listing, SceneFiles, Search
from pipeline.formats.pictures import as_labels, read_bytes
from pipeline.formats.stored import StoredArray
from pipeline.frame import Intrinsics
from pipeline.overlap.nyu_frames import room_of

SENSORS = ("kv1", "kv2", "realsense", "xtion")
DEPTH_FOLDERS = {"raw": "depth", "filled": "depth_bfx"}


def find(folder: Path, inside: list[Path], search: Search) -> Listing | None:
    named = {path.name: path for path in inside}
    is_frame = "intrinsics.txt" in named and {"scene.txt", "depth_bfx", "extrinsics"} & named.keys()
    if not is_frame or len(pictures := _files(named.get("image"))) != 1:
        return None
    listing = Listing(layouts=["SUN RGB-D"])
    kinds = {kind: _files(named.get(name)) for kind, name in DEPTH_FOLDERS.items()}
    depths = kinds[search.options.depth_kind or "raw"] or kinds["raw"] or kinds["filled"]
    if all(kinds.values()) and "depth" in search.parts:
        listing.chose_depth(f"{depths[0].parent.name}/")
    camera, scene_type = None, ""
    with listing.collecting_problems(named["intrinsics.txt"], search.root):
        camera = _camera(named["intrinsics.txt"])
    if "scene.txt" in named:
        with listing.collecting_problems(named["scene.txt"], search.root):
            scene_type = " ".join(filter(str.isprintable, _words(named["scene.txt"])))
    if len(depths) > 1:
        with listing.collecting_problems(depths[1], search.root):
            raise InputError(f"{depths[0].name} is this frame's depth too: keep one of the two")
    if listing.problems:
        return listing

    # The root may be a temporary folder, whose name means nothing.
    name = name_of(pictures[0]) if folder == search.root else folder_name(folder)
    above = folder.absolute().parts[:-1]
    # SUN3D's frames are numbered within each film, and a film shows one place.
    film = folder_name(folder.parent) if "sun3ddata" in above[:-1] else ""
    scene = SceneFiles(
        f"{film}_{name}" if film else name,
        pictures[0],
        depths[0] if depths else None,
        labels=named.get("seg.mat"),
        group=film or _nyu_room(name),
        scene_type=scene_type,
        tags=tuple(sensor for sensor in SENSORS if sensor in above),
        intrinsics=camera,
        scale=MILLIMETRES,
        read_depth=_read_depth,
        read_labels=_read_labels,
    )
    listing.scenes.append(scene)
    return listing


def _nyu_room(name: str) -> str:
    """Returns the room of a frame from NYU Depth v2, of which SUN RGB-D keeps only the number."""
    numbered = re.fullmatch(r"NYU(\d{4})", name, re.IGNORECASE)
    return room_of(int(numbered[1])) if numbered else ""


def _files(folder: Path | None) -> list[Path]:
    inside = entries(folder) if folder and folder.is_dir() else []
    return [path for path in inside if path.suffix.casefold() not in NOTES]


def _words(path: Path) -> list[str]:
    return read_bytes(path).decode("utf-8-sig", "replace").split()


def _camera(path: Path) -> Intrinsics:
    try:
        fx, _, cx, _, fy, cy, *_ = np.array(_words(path), float).reshape(9).tolist()
    except ValueError:
        raise InputError("the file must hold the nine numbers of a camera matrix") from None
    if not all(0 < value < np.inf for value in (fx, fy, cx, cy)):
        raise InputError("the camera matrix must have fx, fy, cx and cy above 0, row by row")
    return Intrinsics(fx, fy, cx, cy)


def _read_depth(path: Path) -> StoredArray:
    """Reads SUN RGB-D's depth: millimetres, with the 16 bits rotated three to the left."""
    stored = read_depth(path)
    if stored.array.dtype != np.uint16:
        raise InputError("SUN RGB-D's depth must be a 16-bit picture")
    return replace(stored, array=(stored.array >> 3) | (stored.array << 13))


def _read_labels(path: Path) -> StoredArray:
    if "seglabel" not in matlab.shapes_in(path):
        raise InputError("the file holds no array called seglabel")
    return StoredArray(as_labels(matlab.variable(path, "seglabel")))
