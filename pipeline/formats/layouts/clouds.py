"""Organised PCD or PLY clouds, each a scene. A picture of the same name gives its colours."""

from dataclasses import replace
from pathlib import Path

from pipeline.formats.depth_files.cloud import read_colour
from pipeline.formats.folders import name_of
from pipeline.formats.layouts.matching import (
    CLOUDS,
    PICTURES,
    add_matched,
    extension_of,
    usable,
    without_word,
)
from pipeline.formats.listing import Listing, Search


def find(folder: Path, inside: list[Path], search: Search) -> Listing | None:
    if not (clouds := [path for path in inside if extension_of(path) in CLOUDS]):
        return None
    listing = Listing(layouts=["Organised point clouds"])
    pictures = {name_of(path): path for path in inside if extension_of(path) in PICTURES}
    masks = [path for name, path in pictures.items() if without_word(name, "truth")]
    add_matched({"rgb": usable(clouds, listing, search), "truth": masks}, listing, search)
    listing.scenes = [
        replace(scene, depth=scene.rgb, rgb=pictures[scene.name])
        if scene.name in pictures
        else replace(scene, depth=scene.rgb, read_rgb=read_colour)
        for scene in listing.scenes
    ]
    return listing
