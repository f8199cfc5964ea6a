"""Scores folders of maps against a file of fixations, paired by name."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipeline.attention.metrics import METRICS, FixationScores, Targets
from pipeline.attention.recordings import gather, match_scenes, place, refuse_samples, set_clock
from pipeline.attention.screen import Screen
from pipeline.errors import InputError
from pipeline.formats.fixations import FixationRows, read_fixations
from pipeline.formats.folders import require_pictures, some_of
from pipeline.formats.pictures import read_grey, read_rgb, size_in_words
from pipeline.formats.problems import blaming


@dataclass(frozen=True)
class FixationPairing:
    """`maps` has each scene's file from every folder. `notes` tell what was left out."""

    source: str
    targets: Targets[str]
    maps: dict[str, list[Path]]
    are_resized: bool
    notes: list[str]


def pair_fixations(
    file: Path,
    map_folders: Sequence[Path],
    *,
    columns: Mapping[str, str],
    screen: Screen,
    sigma: float | None = None,
    pictures: Path | None = None,
    common: bool = False,
) -> FixationPairing:
    """Without `pictures`, each scene is taken to have its map's size."""
    if not file.is_file():
        raise InputError(f"{file}: there is no such file")
    rows = read_fixations([file], columns, required=("scene", "x", "y"))
    if len(rows.sources) > 1:
        raise InputError(f"{file.name}: gaze and pointer data are never pooled: score them apart")
    folders = [*map_folders, *([pictures] if pictures else [])]
    listings = [require_pictures(folder) for folder in folders]
    scene_of = _match(rows, dict(zip(folders, listings, strict=True)), common)
    found = gather(rows, scene_of)
    refuse_samples(rows, found, has_viewers=set(rows.participants) != {file.stem})
    set_clock(found, "scene")
    shapes = {}
    for scene in sorted(set(scene_of.values())):
        with blaming(path := listings[-1][scene]):
            height, width = (read_rgb if pictures else read_grey)(path).shape[:2]
        shapes[scene] = height, width
    place(found, screen, {scene: shape[::-1] for scene, shape in shapes.items()})
    by_scene = defaultdict(list)
    for (_, scene), points in found.points.items():
        by_scene[scene].append(points)
    targets = Targets({s: np.concatenate(by_scene[s]) for s in shapes}, shapes, sigma)
    notes = found.notes
    if spare := [p.name for n, p in listings[0].items() if n not in targets.points]:
        notes.append(f"Maps without a fixation, not scored ({len(spare)}): {some_of(spare)}")
    maps = {s: [listing[s] for listing in listings[: len(map_folders)]] for s in targets.points}
    return FixationPairing(min(rows.sources, default="gaze"), targets, maps, bool(pictures), notes)


def _match(
    rows: FixationRows, listings: Mapping[Path, dict[str, Path]], common: bool
) -> dict[str, str]:
    labels = sorted(set(rows.scenes) - {""})
    for folder, listing in listings.items():
        matched = match_scenes(labels, listing)
        if not common and (missing := [label for label in labels if label not in matched]):
            raise InputError(
                f"{folder}: {len(missing)} of {len(labels)} names are missing: "
                f"{some_of(missing)} (--common scores the rest)"
            )
    return match_scenes(labels, set.intersection(*map(set, listings.values())))


def score_fixations(pairing: FixationPairing) -> Iterator[list[FixationScores]]:
    """For each scene in turn, the scores of its maps."""
    for scene, target in pairing.targets:
        scores = []
        for path in pairing.maps[scene]:
            with blaming(path):
                grey = read_grey(path)
                if grey.shape != target.shape and not pairing.are_resized:
                    raise InputError(
                        f"it is {size_in_words(grey)}, unlike the other folder's map: "
                        "give the scenes' own size with --pictures"
                    )
            scores.append(target.score(grey))
        yield scores


def mean_scores(scenes: Sequence[FixationScores]) -> FixationScores:
    known = {key: [v for s in scenes if (v := s[key]) is not None] for key in METRICS}
    return {key: float(np.mean(values)) if values else None for key, values in known.items()}
