"""Finds the scenes in a folder, with a module for each way that data sets arrange their files.

A layout has `find(folder, inside, search) -> Listing | None`, where `inside` are the folder's
entries and None means that the folder is not of that layout. `matching` pairs files by name for the
layouts, and `unread` lists the files that no scene uses.
"""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pipeline.errors import InputError
from pipeline.formats.datasets import MAP_FOLDERS, dataset_key, dataset_of
from pipeline.formats.depth_sets import DepthSet
from pipeline.formats.folders import entries, folder_name, some_of
from pipeline.formats.layouts import (
    by_dataset,
    clouds,
    hypersim,
    listed,
    named_folders,
    nyu,
    suffixes,
    sun_rgbd,
    tum,
)
from pipeline.formats.layouts.named_folders import NAMES, plain_name
from pipeline.formats.layouts.unread import unread_in, unread_note
from pipeline.formats.listing import Listing, SceneFiles, Search
from pipeline.formats.manifest import open_manifest, read_manifest, tags_in, without_pictures
from pipeline.formats.options import ImportOptions
from pipeline.formats.problems import Problem
from pipeline.formats.spellings import Spellings
from pipeline.formats.stored import StoredArray

# The first layout that recognises a folder handles it, with everything below it.
LAYOUTS = (sun_rgbd, hypersim, tum, named_folders, nyu, suffixes)
MANIFEST = re.compile(r"(scenes|manifest)\.(csv|tsv|xlsx)", re.I)
MISNAMED_MANIFEST = re.compile(r"scenes?(\.csv)?\.(csv|tsv|xlsx?|ods)|scenes\.csv\.txt", re.I)
TABLES = (".csv", ".tsv", ".xlsx")
DEEPEST = 30
MOST_SETS = 12
SPLITS = {
    "train": "train", "training": "train", "trainset": "train",
    "val": "val", "valid": "val", "validation": "val",
    "test": "test", "testing": "test", "testset": "test",
}  # fmt: skip
NOTHING = (
    "no scenes were found: put the pictures in rgb/, with depth/ and gt/ beside it, "
    "or list the files in scenes.csv"
)


def find_scenes(
    source: Path,
    options: ImportOptions | None = None,
    *,
    manifest: Path | None = None,
    with_depth: bool = True,
    with_truth: bool = True,
    with_labels: bool = False,
) -> Listing:
    """Pairs the files into scenes without reading pixels. `read_scene` finds the other problems.

    `source` is a folder, or one file: a table of paths, NYU's MAT file or a cloud. `manifest` takes
    the place of any table in it.
    """
    if not source.exists():
        return Listing(problems=[Problem.for_all(source, "there is no such file or folder")])
    wanted = {"rgb": True, "depth": with_depth, "truth": with_truth, "labels": with_labels}
    root = source if source.is_dir() else source.parent
    parts = frozenset(part for part, is_wanted in wanted.items() if is_wanted)
    search = Search(root, parts, options or ImportOptions())
    if source.suffix.casefold() in TABLES and source.is_file():
        manifest = source
    listing = listed.find(manifest, root, search) if manifest else None
    if listing is None:
        inside = entries(root) if source in (root, manifest) else [source]
        search = _with_lone_masks(search, manifest) if manifest else search
        listing = _walk(root, inside, search, reads_tables=not manifest, is_alone=True)
        if manifest:
            _add_details(listing, manifest, search)
    if source in (root, manifest):
        listing.unread = unread_in(listing, search)
    not_read = unread_note(listing.unread) if listing.unread else None
    unwanted: dict[str, Any] = {part: None for part in wanted if part not in parts}
    scenes = [replace(scene, root=root, **unwanted) for scene in listing.scenes]
    are_in_folders = any(scene.set_name or scene.dataset for scene in scenes)
    listing.scenes = _in_sets_within(scenes) if are_in_folders else _in_sets(scenes)
    _name_datasets(listing, search.options.dataset)
    _join_depth_sets(listing, search.options, are_in_folders)
    _spell_alike(listing)
    if not listing.scenes:
        listing.problems = [replace(each, concerns_all=True) for each in listing.problems]
        cause = f"{NOTHING}. {not_read}" if not_read else NOTHING
        listing.problems = listing.problems or [Problem.for_all(Path("rgb/"), cause)]
    sets = list(dict.fromkeys(scene.set_name for scene in listing.scenes if scene.set_name))
    known = {name for scene in listing.scenes for name in scene.set_names}
    for name in sorted(search.options.sets.keys() - known) if listing.scenes else ():
        cause = f"no set has this name: the sets are {some_of(sets, MOST_SETS) or 'not told apart'}"
        listing.problems.append(Problem.for_all(Path(name), cause))
    if search.options.columns and not listing.titles and not listing.problems:
        cause = "columns were chosen, but there is no such table"
        listing.problems.append(Problem.for_all(Path("scenes.csv"), cause))
    if not_read:
        listing.notes.append(f"{not_read}.")
    if search.parts > {"rgb", "depth"} and any(Path(p).name == "pred" for p in listing.unread):
        listing.notes.append("To score the maps in pred/, upload them on the Runs page.")
    return listing


def _walk(
    folder: Path, inside: list[Path], search: Search, reads_tables: bool, is_alone: bool
) -> Listing:
    """Tries each layout on the folder, and searches its subfolders if none fits.

    `is_alone` says that the folders above it hold no other folder.
    """
    tables = [path for path in inside if reads_tables and MANIFEST.fullmatch(path.name)]
    ours = [path for path in tables if path.stem.casefold() == "scenes"]
    for table in ours or tables:
        if listing := listed.find(table, folder, search):
            return listing
        search = _with_lone_masks(search, table)
    if datasets := by_dataset.find(folder, inside, search):
        listing = _merged(datasets, search, are_datasets=True)
    else:
        found = (layout.find(folder, inside, search) for layout in LAYOUTS)
        listing = next(filter(None, found), None)
    if listing is None:
        is_too_deep = len(folder.parts) - len(search.root.parts) >= DEEPEST
        below = [path for path in inside if path.is_dir() and not is_too_deep and not _loops(path)]
        if any(plain_name(path) in NAMES["truth"] for path in below):
            below = [path for path in below if plain_name(path) not in MAP_FOLDERS]
        # Loose pictures in one of several folders may as well be depth or masks.
        loose = suffixes.find_loose(folder, inside, search) if is_alone else None
        only_wraps = is_alone and len(below) == 1 and loose is None
        listing = _merged(
            {path: _walk(path, entries(path), search, reads_tables, only_wraps) for path in below},
            search,
        )
        if not listing.scenes and not listing.problems:
            listing = (
                clouds.find(folder, inside, search)
                or loose
                or by_dataset.find_masks(folder, inside, search, is_alone)
                or listing
            )
    if listing.scenes and reads_tables:
        _use_tables(listing, inside, search)
    return listing


def _with_lone_masks(search: Search, table: Path) -> Search:
    with suppress(InputError, OSError):  # reported when the table is read for its details
        lone = without_pictures(open_manifest(table, search.options.columns))
        return replace(search, lone_masks=search.lone_masks | lone)
    return search


def _loops(folder: Path) -> bool:
    return folder.is_symlink() and folder.parent.resolve().is_relative_to(folder.resolve())


def _use_tables(listing: Listing, inside: list[Path], search: Search) -> None:
    tables = [path for path in inside if MANIFEST.fullmatch(path.name)]
    # Other programs also write a manifest.csv.
    ours = [path for path in tables if path.stem.casefold() == "scenes"] or [
        path for path in tables if listed.has_names(path, search)
    ]
    if ours:  # the CSV, if the workbook that it was saved from lies beside it
        _add_details(listing, min(ours, key=lambda path: path.suffix.casefold()), search)
        return
    listing.problems += [  # the groups would be lost unnoticed
        Problem.for_all(path, "the table is read only as scenes.csv or scenes.xlsx", search.root)
        for path in inside
        if MISNAMED_MANIFEST.fullmatch(path.name)
    ]


def _add_details(listing: Listing, table: Path, search: Search) -> None:
    by_name = {scene.full_name.casefold(): scene for scene in listing.scenes}
    with listing.collecting_problems(table, search.root, concerns_all=True):
        opened = open_manifest(table, search.options.columns)
        listing.note_columns(table, opened)
        details = read_manifest(opened, by_name)
        listing.scenes = [
            details[name].applied_to(scene) if name in details else scene
            for name, scene in by_name.items()
        ]


def _join_depth_sets(listing: Listing, options: ImportOptions, are_in_folders: bool) -> None:
    """Gives each scene without stated units a DepthSet of the files that share its units.

    A first word in lower case, as in hall_1 and garden_1, names a place and not another sensor.
    """
    members: dict[str, list[int]] = defaultdict(list)
    for number, scene in enumerate(listing.scenes):
        if scene.depth and not (scene.scale or scene.near):
            name = scene.set_name
            is_apart = are_in_folders or name.isupper() or name in options.sets
            members[name if is_apart else ""].append(number)
    every_set: list[DepthSet] = []
    for numbers in members.values():
        depth_set = DepthSet([partial(_read_depth, listing.scenes[n]) for n in numbers], every_set)
        for number in numbers:
            listing.scenes[number] = replace(listing.scenes[number], depth_set=depth_set)


def _read_depth(scene: SceneFiles) -> StoredArray:
    assert scene.depth
    stored = scene.read_depth(scene.depth)
    return replace(stored, usual_scales=stored.usual_scales or scene.usual_scales)


def _spell_alike(listing: Listing) -> None:
    """Gives one spelling to the groups, types, splits and tags that look alike."""
    spellings = Spellings(map(vars, listing.scenes))
    for number, scene in enumerate(listing.scenes):
        details = spellings.respell(vars(scene))
        details["tags"] = tuple(details["tags"])
        listing.scenes[number] = replace(scene, **details)
    listing.notes += spellings.notes()


def _in_sets(scenes: list[SceneFiles]) -> list[SceneFiles]:
    """Splits benchmarks that were mixed in one folder into sets, by their names' first words."""
    words = [re.split(r"[-_. ]", scene.name)[0] for scene in scenes]
    sizes = Counter(words)
    if (
        not 1 < len(sizes) <= MOST_SETS
        or len(sizes) == len(scenes)
        or any(map(str.isdecimal, sizes))
    ):
        return scenes
    # Benchmarks have names in capitals, and a tag gives each its own column on the dashboards.
    return [
        replace(scene, set_name=word, tags=scene.tags or ((word,) if word.isupper() else ()))
        for scene, word in zip(scenes, words, strict=True)
    ]


def _in_sets_within(scenes: list[SceneFiles]) -> list[SceneFiles]:
    """Gives each dataset a set, or several if it is a mix of benchmarks with names in capitals."""
    members: dict[str, list[SceneFiles]] = defaultdict(list)
    for scene in scenes:
        members[scene.set_name or scene.dataset].append(scene)
    found = []
    for name, own in members.items():
        words = [scene.set_name for scene in _in_sets([replace(s, set_name="") for s in own])]
        is_mix = name and all(word.isupper() for word in words)
        for scene, word in zip(own, words, strict=True):
            found.append(replace(scene, set_name=f"{name}:{word}" if is_mix else name))
    return found


def _name_datasets(listing: Listing, chosen: str | None) -> None:
    """Gives each dataset one spelling, or all scenes the `chosen` one, and refuses equal names."""
    spellings: dict[str, str] = {}
    firsts: dict[str, SceneFiles] = {}
    for number, scene in enumerate(listing.scenes):
        spelt = spellings.setdefault(dataset_key(scene.dataset), scene.dataset)
        listing.scenes[number] = scene = replace(scene, dataset=spelt if chosen is None else chosen)
        if (first := firsts.setdefault(scene.full_name.casefold(), scene)) is not scene:
            listing.problems.append(_same_name(first, scene))
    listing.problems = list(dict.fromkeys(listing.problems))


def _same_name(first: SceneFiles, second: SceneFiles) -> Problem:
    cause = f"{first.rgb.name} gives a scene of the same name: rename one of the two"
    return Problem(second.full_name, cause, concerns_all=True)


def _merged(below: dict[Path, Listing], search: Search, are_datasets: bool = False) -> Listing:
    """Joins the listings of subfolders. Sets that lie side by side are datasets or splits.

    If names clash within a dataset, the scenes of those folders start with the folder's name.
    """
    found = {path: each for path, each in below.items() if each.scenes or each.problems}
    for path, each in found.items():
        if are_datasets or (each.is_a_set and len(found) > 1):
            name = folder_name(path)
            each.scenes = [_as_part_of(name, s, is_tagged=not are_datasets) for s in each.scenes]
            # Numbered folders, as in BOP, are recordings.
            is_dataset = are_datasets or not (name.casefold() in SPLITS or name.isdecimal())
            if is_dataset and search.options.dataset is None:
                dataset = dataset_of(path)
                each.scenes = [replace(s, dataset=s.dataset or dataset) for s in each.scenes]
    whole = Listing()
    uses = Counter(scene.full_name.casefold() for each in found.values() for scene in each.scenes)
    for path, each in found.items():
        scenes, name = each.scenes, folder_name(path)
        if any(uses[scene.full_name.casefold()] > 1 for scene in scenes):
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
        if (first := firsts.setdefault(scene.full_name.casefold(), scene)) is not scene:
            whole.problems.append(_same_name(first, scene))
    return whole


def _as_part_of(folder: str, scene: SceneFiles, is_tagged: bool) -> SceneFiles:
    scene = replace(scene, set_name=f"{folder}:{scene.set_name}".rstrip(":"))
    if split := SPLITS.get(folder.casefold()):
        return replace(scene, split=scene.split or split)
    return replace(scene, tags=tuple(tags_in([folder, *scene.tags]))) if is_tagged else scene
