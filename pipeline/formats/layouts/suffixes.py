"""All parts in one folder, told apart by a word: `desk_1_1.png` and `desk_1_1_depth.png`.

UW's RGB-D Scenes are arranged so, and B3DO's frames (`_abs`) often are.
"""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from pipeline.formats.folders import name_of
from pipeline.formats.layouts.matching import add_matched, extension_of, usable, without_word
from pipeline.formats.layouts.named_folders import NAMES, plain_name
from pipeline.formats.listing import Listing, SceneFiles, Search
from pipeline.frame import Intrinsics

PICTURES = ("png", "jpg", "jpeg", "bmp", "tif", "tiff", "webp", "ppm", "pgm", "gif")
ARRAYS = ("npy", "npz", "exr", "mat", "h5", "hdf5", "pfm")
CLOUDS = ("pcd", "ply")
UW_FRAME = re.compile(r"((?:desk|kitchen_small|meeting_small|table|table_small)_\d)_\d+")
UW_SECOND_VERSION = re.compile(r"scene_\d\d/\d{5}-color")
UW_CAMERA = Intrinsics(570.3, 570.3, 320, 240)


def find(folder: Path, inside: list[Path], search: Search) -> Listing | None:
    files = _by_part(inside)
    if not files["depth"] and any(extension_of(path) in CLOUDS for path in inside):
        return None
    pictures = {_scene_name(path).casefold() for path in files["rgb"]}
    partners = [
        (without_word(name_of(path), part) or name_of(path)).casefold()
        for part in ("depth", "truth")
        for path in files[part]
    ]
    if pictures.isdisjoint(partners):
        return None
    return _listing(files, inside, search, "Parts named by a suffix")


def find_loose(folder: Path, inside: list[Path], search: Search) -> Listing | None:
    """Pictures without partners, unless a folder's name says that they are some, or have some."""
    files = _by_part(inside)
    around = {plain_name(path) for path in (folder, *inside) if path.is_dir()}
    if not files["rgb"] or around & {*NAMES["depth"], *NAMES["truth"], *NAMES["labels"]}:
        return None
    return _listing(files, inside, search, "Pictures alone")


def _by_part(inside: list[Path]) -> dict[str, list[Path]]:
    files = defaultdict(list)
    pictures = {name_of(path) for path in inside if extension_of(path) in PICTURES}
    for path in (path for path in inside if extension_of(path) in (*PICTURES, *ARRAYS)):
        name = name_of(path)
        part = next((p for p in ("depth", "truth", "labels") if without_word(name, p)), "rgb")
        if part != "rgb" or extension_of(path) in PICTURES:
            files[part].append(path)
        elif name in pictures:
            files["depth"].append(path)
    return files


def _listing(
    files: dict[str, list[Path]], inside: list[Path], search: Search, layout: str
) -> Listing:
    listing = Listing(layouts=[layout], unread=[path for path in inside if path.is_dir()])
    # These are tried as pictures too, so that none is left out unnoticed.
    files["rgb"] += [p for p in inside if extension_of(p) in ("heic", "heif", "avif", "jfif")]
    wanted = {part: usable(files[part], listing, search) for part in sorted(search.parts)}
    add_matched(wanted, listing, search)
    shortened = [replace(scene, name=_scene_name(scene.rgb)) for scene in listing.scenes]
    if len({scene.name.casefold() for scene in shortened}) == len(shortened):
        listing.scenes = shortened
    listing.scenes = [_as_uw(scene) for scene in listing.scenes]
    return listing


def _scene_name(picture: Path) -> str:
    return without_word(name_of(picture), "rgb") or name_of(picture)


def _as_uw(scene: SceneFiles) -> SceneFiles:
    """The frames of one of UW's films show one room."""
    if frame := UW_FRAME.fullmatch(scene.name):
        return replace(scene, group=frame[1], kinect=UW_CAMERA)
    if UW_SECOND_VERSION.fullmatch(f"{(film := scene.rgb.parent.name)}/{scene.rgb.stem}"):
        return replace(scene, name=f"{film}_{scene.name}", group=film, kinect=UW_CAMERA)
    return scene
