"""All parts in one folder, told apart by a word: `desk_1_1.png` and `desk_1_1_depth.png`.

UW's RGB-D Scenes are arranged so, and B3DO's frames (`_abs`) often are.
"""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from pipeline.formats.folders import folder_name, name_of, some_of
from pipeline.formats.layouts.matching import (
    ARRAYS,
    CLOUDS,
    DEEP_MODES,
    PARTNERS,
    PICTURES,
    Pictures,
    add_matched,
    depth_beside,
    extension_of,
    has_word,
    header_of,
    mode_of,
    scene_words,
    usable,
    without_word,
)
from pipeline.formats.layouts.named_folders import holds_part
from pipeline.formats.listing import Listing, SceneFiles, Search
from pipeline.frame import Intrinsics

UW_FRAME = re.compile(r"((?:desk|kitchen_small|meeting_small|table|table_small)_\d)_\d+")
UW_SECOND_VERSION = re.compile(r"scene_\d\d/\d{5}-color")
UW_SECOND_VERSION_SCALE = 10_000.0
UW_CAMERA = Intrinsics(570.3, 570.3, 320, 240)


def find(folder: Path, inside: list[Path], search: Search) -> Listing | None:
    files = _by_part(inside)
    if not files["depth"] and any(extension_of(path) in CLOUDS for path in inside):
        return None
    pictures = Pictures(files["rgb"])
    if not any(pictures.owner_of(f, part) for part in ("depth", "truth") for f in files[part]):
        return None
    return _listing(files, inside, search, "Parts named by a suffix")


def find_loose(folder: Path, inside: list[Path], search: Search) -> Listing | None:
    """Lists pictures that have no depth or masks as scenes.

    Returns None if this folder or one inside it is named for depth, masks or labels.
    """
    files = _by_part(inside)
    around = [path for path in (folder, *inside) if path.is_dir()]
    if not files["rgb"] or any(holds_part(path, part) for path in around for part in PARTNERS):
        return None
    return _listing(files, inside, search, "Pictures alone")


def _by_part(inside: list[Path]) -> dict[str, list[Path]]:
    """Sorts files into parts. Depth is recognised by name or by values, so it is never a scene."""
    files: dict[str, list[Path]] = defaultdict(list)
    rest = []
    for path in inside:
        name, extension = name_of(path), extension_of(path)
        if extension not in (*PICTURES, *ARRAYS, *CLOUDS) or not path.is_file():
            continue
        part = next((part for part in PARTNERS if without_word(name, part)), None)
        if part is None and has_word(name, "depth"):
            part = "depth"
        if part and (part == "depth" or extension not in CLOUDS):
            files[part].append(path)
        elif extension not in CLOUDS:
            rest.append(path)
    beside = {*depth_beside(rest)}
    # A word inside a name, as in face_mask_1, makes a mask only where its picture is there too.
    worded = {path: part for path in rest for part in PARTNERS if has_word(name_of(path), part)}
    pictures = Pictures(path for path in rest if path not in beside and path not in worded)
    for path in rest:
        if path in worded and pictures.owner_of(path, worded[path]):
            files[worded[path]].append(path)
        elif path in beside:
            files["depth"].append(path)
        elif extension_of(path) not in PICTURES:
            continue
        elif (mode := mode_of(path)) in DEEP_MODES:
            files["depth"].append(path)
        # A grey a_z.png beside a.jpg is some part of that scene, and is named as not read.
        elif mode not in ("1", "L") or not pictures.have_start_of(path):
            files["rgb"].append(path)
    return files


def _listing(
    files: dict[str, list[Path]], inside: list[Path], search: Search, layout: str
) -> Listing:
    listing = Listing(layouts=[layout])
    # These are tried as pictures too, so that none is left out unnoticed.
    files["rgb"] += [p for p in inside if extension_of(p) in ("heic", "heif", "avif", "jfif")]
    wanted = {part: usable(files[part], listing, search) for part in sorted(search.parts)}
    add_matched(wanted, listing, search)
    partners = [*files["depth"], *files["truth"]]
    shortened = [replace(scene, name=_scene_name(scene, partners)) for scene in listing.scenes]
    if len({scene.name.casefold() for scene in shortened}) == len(shortened):
        listing.scenes = shortened
    listing.scenes = [_as_uw(scene) for scene in listing.scenes]
    if grey := _like_depth([scene.rgb for scene in listing.scenes if not scene.depth]):
        listing.notes.append(
            f"Grey pictures that were taken for scenes, but may be depth or masks: {some_of(grey)}."
            " If so, call each after its photograph, as in NAME_depth.png or NAME_mask.png."
        )
    return listing


def _like_depth(pictures: list[Path]) -> list[str]:
    """Returns the names of the grey pictures that have the same size as a colour one."""
    headers = {path.name: header for path in pictures if (header := header_of(path))}
    sizes = {size for mode, size in headers.values() if mode in ("RGB", "RGBA")}
    return [name for name, (mode, size) in headers.items() if mode == "L" and size in sizes]


def _scene_name(scene: SceneFiles, partners: list[Path]) -> str:
    """Returns the name without its word for rgb. A bare `rgb.png` takes its folder's name."""
    is_nameless = not scene_words(scene.name, "rgb")
    if is_nameless and any(_is_bare(file, scene) for file in partners):
        return folder_name(scene.rgb.parent.resolve()).lstrip(".") or scene.name
    return without_word(scene.name, "rgb") or scene.name


def _is_bare(partner: Path, scene: SceneFiles) -> bool:
    name = name_of(partner)
    has_no_scene = not scene_words(name, "depth") or not scene_words(name, "truth")
    return has_no_scene and not name.startswith(scene.name)


def _as_uw(scene: SceneFiles) -> SceneFiles:
    """Gives a frame of UW's RGB-D Scenes its camera, and its video's name as its group."""
    if frame := UW_FRAME.fullmatch(scene.name):
        return replace(scene, group=frame[1], kinect=UW_CAMERA)
    if UW_SECOND_VERSION.fullmatch(f"{(film := scene.rgb.parent.name)}/{scene.rgb.stem}"):
        return replace(
            scene,
            name=f"{film}_{scene.name}",
            group=film,
            kinect=UW_CAMERA,
            usual_scales=(UW_SECOND_VERSION_SCALE,),
        )
    return scene
