"""Joins what the folders of one folder hold."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from pipeline.formats.folders import folder_name
from pipeline.formats.listing import Listing, SceneFiles
from pipeline.formats.manifest import tags_in
from pipeline.formats.problems import Problem

SPLITS = {
    "train": "train", "training": "train", "trainset": "train",
    "val": "val", "valid": "val", "validation": "val",
    "test": "test", "testing": "test", "testset": "test",
}  # fmt: skip


def merged(below: dict[Path, Listing]) -> Listing:
    """Where names would clash, all scenes of those folders get the folder's name before theirs."""
    found = {path: each for path, each in below.items() if each.scenes or each.problems}
    whole = Listing()
    uses = Counter(scene.name.casefold() for each in found.values() for scene in each.scenes)
    for path, each in found.items():
        scenes, name = each.scenes, folder_name(path)
        if each.is_a_set and len(found) > 1:
            scenes = [_as_part_of(name, scene) for scene in scenes]
        if any(uses[scene.name.casefold()] > 1 for scene in scenes):
            scenes = [replace(scene, name=f"{name}_{scene.name}") for scene in scenes]
            whole.notes.append("Names that occur in several folders start with the folder's name.")
        whole.scenes += scenes
        whole.problems += each.problems
        whole.layouts += each.layouts
        whole.notes += each.notes
        whole.used |= each.used
        whole.titles += each.titles
        whole.columns |= each.columns
        whole.has_depth_kinds |= each.has_depth_kinds
        whole.is_a_set |= each.is_a_set
    whole.layouts = list(dict.fromkeys(whole.layouts))
    whole.notes = list(dict.fromkeys(whole.notes))
    firsts: dict[str, SceneFiles] = {}
    for scene in whole.scenes:
        if (first := firsts.setdefault(scene.name.casefold(), scene)) is not scene:
            cause = f"{first.rgb.name} gives a scene of the same name: rename one of the two"
            whole.problems.append(Problem(scene.name, cause, concerns_all=True))
    return whole


def _as_part_of(folder: str, scene: SceneFiles) -> SceneFiles:
    scene = replace(scene, set_name=f"{folder}:{scene.set_name}".rstrip(":"))
    if split := SPLITS.get(folder.casefold()):
        return replace(scene, split=scene.split or split)
    return replace(scene, tags=tuple(tags_in([folder, *scene.tags])))
