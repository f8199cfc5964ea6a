"""Decides which of a project's datasets the scenes of an import belong to."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotation.imports.scenes.saving import is_same_scene, rgb_key_of
from annotation.models.scenes import NO_PICTURE
from pipeline.formats.archive import bare_name, is_archive
from pipeline.formats.datasets import dataset_key, dataset_of
from pipeline.formats.folders import some_of
from pipeline.formats.layouts.named_folders import NAMES, plain_name
from pipeline.formats.options import ImportOptions
from pipeline.formats.scenes import BadFile, Listing, SceneFiles, find_scenes, read_scene

Rows = dict[str, dict[str, Any]]


def list_scenes(
    source: Path, options: ImportOptions, manifest: Path | None, rows: Rows, name: str
) -> Listing:
    """Finds the scenes in `source`, which the user calls `name`, and gives each its dataset.

    `rows` are the project's scenes, from `saving.present_rows`. Unless the options choose a
    dataset, a scene that was imported before stays where it is: importing twice adds nothing.
    """
    listing = find_scenes(source, options, manifest=manifest, with_labels=True)
    present = {dataset_key(row["dataset"]): row["dataset"] for row in rows.values()}
    scenes = listing.scenes
    if options.dataset is None and rows and scenes:
        if any(files.dataset for files in scenes):
            if pooled := _as_pooled_before(source, options, manifest, rows, scenes):
                listing, scenes = pooled, pooled.scenes
        elif own := _folder_of(scenes, name):
            # A lone folder is a dataset only in a project whose scenes are kept by dataset.
            is_dataset = "" not in present or dataset_key(own) in present
            scenes = [replace(files, dataset=own) for files in scenes] if is_dataset else scenes
    scenes = [replace(f, dataset=present.get(dataset_key(f.dataset), f.dataset)) for f in scenes]
    listing.scenes = _where_they_are(scenes, listing, rows) if options.dataset is None else scenes
    return listing


def _folder_of(scenes: list[SceneFiles], name: str) -> str:
    """Returns the name of the folder that holds the scenes' `rgb/` or `gt/`, if it is one."""
    part, *others = {files.rgb.parent for files in scenes}
    if others or plain_name(part) not in (*NAMES["rgb"], *NAMES["truth"]):
        return ""
    is_top = scenes[0].root in (part, part.parent)
    folder = Path(bare_name(name) if is_archive(name) else name) if is_top else part.parent
    return dataset_of(folder) if folder.name and plain_name(folder) != plain_name(part) else ""


def _as_pooled_before(
    source: Path, options: ImportOptions, manifest: Path | None, rows: Rows, own: list[SceneFiles]
) -> Listing | None:
    """Lists the scenes without datasets, if that is how the project holds those of several folders.

    Versions up to 0.2.0 imported them so, with the folder's name before names that clashed.
    """
    if not any(f"{f.dataset}_{f.name}" in rows or f.name in rows for f in own):
        return None
    pooled = find_scenes(source, replace(options, dataset=""), manifest=manifest, with_labels=True)
    tagged = (files for files in pooled.scenes if _has_tags_of(rows.get(files.name), files))
    if (first := next(tagged, None)) is None or not _is_there(first, rows[first.name]):
        return None
    pooled.notes.append("These folders were imported before without datasets, and stay so.")
    return pooled


def _has_tags_of(row: dict[str, Any] | None, files: SceneFiles) -> bool:
    """Whether the row came from this file's folder, whose name an import makes a tag."""
    return bool(row and files.tags and files.tags[0] in row["tags"])


def _where_they_are(scenes: list[SceneFiles], listing: Listing, rows: Rows) -> list[SceneFiles]:
    """Gives their present dataset and name to scenes that were moved, renamed or first had none.

    New scenes of a dataset that was renamed follow the others.
    """
    by_origin, present = defaultdict(list), {row["dataset"] for row in rows.values()}
    for row in rows.values():
        first = dataset_key(row["imported_details"].get("dataset", ""))
        by_origin[first, row["imported_details"].get("name", row["name"])].append(row)
    found, renamed = [], {}
    for files in scenes:
        earlier = by_origin[dataset_key(files.dataset), files.name]
        if files.dataset and files.has_picture:
            earlier = earlier + by_origin["", files.name]
        is_there = files.full_name in rows and (not earlier or rows[files.full_name] in earlier)
        same = None if is_there else next((row for row in earlier if _is_there(files, row)), None)
        found.append(replace(files, dataset=same["dataset"], name=same["name"]) if same else None)
        if same and same["dataset"] and files.dataset not in present:
            renamed[files.dataset] = same["dataset"]
    placed = [
        known or replace(files, dataset=renamed.get(files.dataset, files.dataset))
        for files, known in zip(scenes, found, strict=True)
    ]
    if len({files.full_name for files in placed}) < len(placed):  # one picture in two datasets
        return scenes
    pairs = zip(scenes, placed, strict=True)
    if moved := [f"{old.full_name} as {new.full_name}" for old, new in pairs if old != new]:
        listing.notes.append(f"Named as the project has them now: {some_of(moved, 3)}.")
    return placed


def _is_there(files: SceneFiles, row: dict[str, Any]) -> bool:
    """Whether the row is of the scene that these files show."""
    if row["rgb_key"] == NO_PICTURE and files.dataset != row["imported_details"].get("dataset", ""):
        return False  # too many masks have the same name and size
    try:
        picture = read_scene(replace(files, depth=None, truth=None, labels=None), ImportOptions())
    except BadFile:  # reported when the scene is checked
        return False
    return is_same_scene(row, rgb_key_of(files, picture), picture.rgb.shape)
