"""Scores folders of maps against folders of masks, paired by name."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.errors import InputError
from pipeline.formats.datasets import (
    MASK_FOLDERS,
    dataset_key,
    dataset_of,
    map_folders,
    mask_folders,
)
from pipeline.formats.folders import NOTES, entries, name_of, require_pictures, some_of
from pipeline.formats.pairing import MissingNames, both_sides, pair_folder
from pipeline.formats.pictures import (
    MaskValues,
    has_fixed_size,
    read_grey,
    read_mask_with_remark,
    require_same_shape,
    stored_shape,
)
from pipeline.formats.problems import file_errors
from pipeline.formats.training_mark import marked_note, marked_scenes
from pipeline.metrics.dataset import Scores
from pipeline.metrics.profiles import DEFAULT, Profile
from pipeline.metrics.scoring import Truth
from pipeline.parallel import in_threads, thread_count


@dataclass(frozen=True)
class Pairing:
    """Each mask with its map from every folder, and the maps and masks that are left over."""

    scenes: list[tuple[Path, list[Path]]]
    spare_maps: list[Path]
    spare_masks: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # How many masks are not scored, for a missing map or as training scenes.
    left_out: int = 0
    # How many of the masks each folder has no map of.
    missing: Sequence[int] = ()


@dataclass(frozen=True)
class Benchmark:
    """The folders to score: `masks` by dataset, and `maps` by dataset and then by method.

    It `is_flat` if the folders that were given hold the pictures themselves.
    """

    masks: dict[str, Path]
    maps: dict[str, dict[str, Path]]
    is_flat: bool = False
    notes: Sequence[str] = ()


def find_benchmark(truth: Path, maps: Sequence[Path]) -> Benchmark:
    """Finds the datasets in `truth`, and each method's maps of them in the `maps` folders."""
    masks = mask_folders(truth)
    is_one = list(masks) == [""]
    if is_one:
        masks = {_name_above(masks[""], MASK_FOLDERS): masks[""]}
    names = {folder: _name_above(folder, ()) for folder in maps}
    if len(set(names.values())) < len(names):
        names = {folder: str(folder) for folder in maps}
    if is_one and all(map(_holds_its_maps, maps)):
        return Benchmark(masks, {min(masks): {name: at for at, name in names.items()}}, True)
    found: dict[str, dict[str, Path]] = {dataset: {} for dataset in masks}
    unknown: list[str] = []
    for folder, name in names.items():
        inside = map_folders(folder, masks)
        unknown += map(str, inside.unknown)
        for method, by_dataset in inside.methods.items():
            for dataset, path in by_dataset.items():
                if dataset not in masks and len(masks) > 1:
                    raise InputError(
                        f"{path}: put the maps in a folder named after their dataset "
                        f"({some_of(list(masks))})"
                    )
                own = found[dataset if dataset in masks else min(masks)]
                if (first := own.setdefault(method or name, path)) != path:
                    raise InputError(f"{first} and {path} have one method's name: rename one")
    if not any(found.values()):
        raise InputError(
            f"no folder of maps ({some_of(unknown, 3)}) is named after a dataset of {truth} "
            f"({some_of(list(masks))})"
        )
    left_out = {
        "Maps of datasets without masks": unknown,
        "Datasets without maps": [dataset for dataset, own in found.items() if not own],
    }
    notes = [f"{what}, not scored ({len(x)}): {some_of(x)}" for what, x in left_out.items() if x]
    return Benchmark(masks, {dataset: own for dataset, own in found.items() if own}, notes=notes)


def _name_above(folder: Path, passed_over: Sequence[str]) -> str:
    """Returns the folder's name, or its parent's if its own only says what it holds."""
    folder = Path(os.path.abspath(folder))  # noqa: PTH100, since a link keeps its own name
    return dataset_of(folder.parent if dataset_key(folder.name) in passed_over else folder)


def _holds_its_maps(folder: Path) -> bool:
    inside = entries(folder) if folder.is_dir() else []
    are_folders = [path.is_dir() for path in inside if path.suffix.casefold() not in NOTES]
    return not any(are_folders)


def pair_folders(truth: Path, folders: Sequence[Path], common: bool = False) -> Pairing:
    """Pairs each mask with its map in every folder, and raises InputError if one is missing.

    With `common`, such masks are left out instead. A scene whose map is marked as a training
    scene's is left out for every folder.
    """
    masks = {name_of(path): path for path in require_pictures(truth).values()}
    try:
        methods = [pair_folder(folder, masks, may_lack=common) for folder in folders]
    except MissingNames as error:
        raise InputError(f"{error} (--common scores the rest)") from None
    shared = [name for name in masks if all(name in maps.files for maps in methods)]
    if not shared and all(maps.files for maps in methods):
        counts = [
            f"{at} has {len(maps.files):,}" for at, maps in zip(folders, methods, strict=True)
        ]
        raise InputError(
            f"{truth}: no mask has a map in every folder: of {len(masks):,}, {some_of(counts)}. "
            "Compare fewer methods, or give each dataset its own folders of masks and maps."
        )
    if not shared:
        fewest = min(methods, key=lambda maps: len(maps.files))
        files = (path.name for path in [*fewest.spare, *fewest.files.values()])
        examples = both_sides(files, (path.name for path in masks.values()), "maps", "masks")
        raise InputError(f"{truth}: no mask has a map of its name in every folder: {examples}")
    notes = []
    for folder, maps in zip(folders, methods, strict=True):
        renamed = [n for n in shared if name_of(maps.files[n]).casefold() != n.casefold()]
        if renamed:
            example = f"{maps.files[renamed[0]].name} with {masks[renamed[0]].name}"
            notes.append(f"{folder}: paired by similar names ({len(renamed)}), such as {example}")
    paired = {name: [maps.files[name] for maps in methods] for name in shared}
    if marked := marked_scenes(paired):
        notes.append(marked_note(marked))
    left_out = set(marked)
    return Pairing(
        scenes=[(masks[name], files) for name, files in paired.items() if name not in left_out],
        spare_maps=[path for maps in methods for path in maps.spare],
        spare_masks=[mask for name, mask in masks.items() if name not in paired],
        notes=notes,
        left_out=len(masks) - len(paired) + len(left_out),
        missing=[len(masks) - len(maps.files) for maps in methods],
    )


def score_pairs(
    pairing: Pairing,
    profile: Profile = DEFAULT,
    masks: MaskValues | None = None,
    remarks: dict[Path, str] | None = None,
) -> Iterator[list[Scores]]:
    """Yields, for each mask in turn, the scores of its maps.

    `remarks` gets each mask's `remark_on_mask`.
    """
    remarks = {} if remarks is None else remarks
    truths = [mask for mask, _ in pairing.scenes]
    by_method = zip(*(maps for _, maps in pairing.scenes), strict=True)
    are_fixed = [has_fixed_size(maps, map(stored_shape, truths)) for maps in by_method]

    def score(mask: Path, maps: list[Path]) -> list[Scores]:
        with file_errors(mask):
            salient, remarks[mask] = read_mask_with_remark(mask, masks)
        truth, scores = Truth(salient, profile), []
        for path, is_fixed in zip(maps, are_fixed, strict=True):
            with file_errors(path):
                grey = read_grey(path)
                require_same_shape(grey.shape, salient.shape, is_fixed)
                scores.append(truth.score(grey))
        return scores

    threads = thread_count(math.prod(stored_shape(truths[0])))
    yield from in_threads(lambda scene: score(*scene), pairing.scenes, threads)
