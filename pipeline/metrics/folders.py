"""Scores folders of maps against a folder of masks, paired by name."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from pipeline.formats.folders import require_partners, require_pictures
from pipeline.formats.pictures import read_grey, read_mask
from pipeline.formats.problems import blaming
from pipeline.metrics.dataset import Scores
from pipeline.metrics.scoring import Truth

# Decoding and OpenCV release the interpreter lock; the rest leaves more threads nothing to gain.
THREADS = 4


@dataclass(frozen=True)
class Pairing:
    """Each mask with its map from every folder, and the maps that no mask asks for."""

    scenes: list[tuple[Path, list[Path]]]
    spare_maps: list[Path]


def pair_folders(truth: Path, map_folders: Sequence[Path]) -> Pairing:
    """Raises unless every folder has a map for every mask."""
    masks = require_pictures(truth)
    methods = [require_pictures(folder) for folder in map_folders]
    for folder, maps in zip(map_folders, methods, strict=True):
        require_partners(masks, maps, folder)
    return Pairing(
        scenes=[(mask, [maps[name] for maps in methods]) for name, mask in masks.items()],
        spare_maps=[path for maps in methods for name, path in maps.items() if name not in masks],
    )


def score_pairs(pairing: Pairing) -> Iterator[list[Scores]]:
    """For each mask in turn, the scores of its maps."""
    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(lambda scene: _score_scene(*scene), pairing.scenes)


def _score_scene(mask: Path, maps: list[Path]) -> list[Scores]:
    with blaming(mask):
        truth = Truth(read_mask(mask))
    scores = []
    for path in maps:
        with blaming(path):
            scores.append(truth.score(read_grey(path)))
    return scores
