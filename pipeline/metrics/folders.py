"""Scores folders of maps against a folder of masks, paired by name."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.errors import InputError
from pipeline.formats.folders import require_partners, require_pictures
from pipeline.formats.pictures import read_grey, read_mask
from pipeline.formats.problems import blaming
from pipeline.metrics.dataset import Scores
from pipeline.metrics.profiles import DEFAULT, Profile
from pipeline.metrics.scoring import Truth

# Decoding and OpenCV release the interpreter lock; the rest leaves more threads nothing to gain.
THREADS = min(os.cpu_count() or 1, 4)


@dataclass(frozen=True)
class Pairing:
    """Each mask with its map from every folder, and the maps and masks that are left over."""

    scenes: list[tuple[Path, list[Path]]]
    spare_maps: list[Path]
    spare_masks: list[Path] = field(default_factory=list)


def pair_folders(truth: Path, map_folders: Sequence[Path], common: bool = False) -> Pairing:
    """Raises unless every folder has a map for every mask. `common` leaves out other masks."""
    masks = require_pictures(truth)
    methods = [require_pictures(folder) for folder in map_folders]
    if not common:
        for folder, maps in zip(map_folders, methods, strict=True):
            try:
                require_partners(masks, maps, folder)
            except InputError as error:
                raise InputError(f"{error} (--common scores the rest)") from None
    shared = {name: mask for name, mask in masks.items() if all(name in maps for maps in methods)}
    if not shared:
        raise InputError(f"{truth}: no mask has a map of its name in every folder")
    return Pairing(
        scenes=[(mask, [maps[name] for maps in methods]) for name, mask in shared.items()],
        spare_maps=[path for maps in methods for name, path in maps.items() if name not in masks],
        spare_masks=[mask for name, mask in masks.items() if name not in shared],
    )


def score_pairs(pairing: Pairing, profile: Profile = DEFAULT) -> Iterator[list[Scores]]:
    """For each mask in turn, the scores of its maps."""
    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(lambda scene: _score_scene(scene[0], scene[1], profile), pairing.scenes)


def _score_scene(mask: Path, maps: list[Path], profile: Profile) -> list[Scores]:
    with blaming(mask):
        truth = Truth(read_mask(mask), profile)
    scores = []
    for path in maps:
        with blaming(path):
            scores.append(truth.score(read_grey(path)))
    return scores
