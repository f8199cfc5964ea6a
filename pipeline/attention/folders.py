"""Scores folders of maps against tables or binary maps of fixations, paired by name."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipeline.attention import recordings
from pipeline.attention.metrics import METRICS, FixationScores, Shape, Target, Targets
from pipeline.attention.screen import Screen
from pipeline.errors import InputError
from pipeline.formats.datasets import dataset_key
from pipeline.formats.fixations import TABLES, files_in, read_fixation_map, read_fixations
from pipeline.formats.folders import NOTES, name_of, require_pictures, some_of
from pipeline.formats.pairing import Matcher, Matches, both_sides, pair_by_name, stem_of
from pipeline.formats.pictures import (
    has_fixed_size,
    read_grey,
    read_rgb,
    require_same_shape,
    size_in_words,
)
from pipeline.formats.problems import file_errors
from pipeline.formats.training_mark import marked_note, marked_scenes
from pipeline.parallel import in_threads, thread_count

# Each folder's pictures, by name.
Listings = list[tuple[Path, dict[str, Path]]]


@dataclass(frozen=True)
class FixationPairing:
    """Fixations paired with maps. `maps` has each scene's file from every folder.

    `notes` say what was left out.
    """

    source: str
    targets: Targets[str]
    maps: dict[str, list[Path]]
    are_resized: bool
    notes: list[str]


def pair_fixations(
    source: Path,
    map_folders: Sequence[Path],
    *,
    columns: Mapping[str, str],
    screen: Screen,
    scene: str | None = None,
    sigma: float | None = None,
    pictures: Path | None = None,
    common: bool = False,
) -> FixationPairing:
    """Reads the fixations, and pairs their scenes with the maps in each folder.

    `source` is a table, a folder of tables, or a folder of binary fixation maps. For tables without
    `pictures`, each scene is assumed to have its map's size.
    """
    if not source.exists():
        raise InputError(f"{source}: there is no such file or folder")
    files = files_in(source) if source.is_dir() else [source]
    folders = [*map_folders, *([pictures] if pictures else [])]
    listings = [(f, {name_of(p): p for p in require_pictures(f).values()}) for f in folders]
    if source.is_dir() and not {file.suffix.casefold() for file in files} <= {*TABLES, *NOTES}:
        if columns or scene or pictures or screen != Screen():
            raise InputError(
                f"{source} holds fixation maps: columns, a scene, a screen and --pictures are "
                "given only for tables"
            )
        return _pair_binary_maps(source, listings, sigma, common)
    if not files:
        raise InputError(f"{source}: the folder is empty")
    rows = read_fixations(files, columns, ("scene", "x", "y"), scene=scene, scenes=listings[0][1])
    if len(rows.sources) > 1:
        raise InputError(f"{source.name}: gaze and pointer data are never pooled: score them apart")
    labels = _of_one_dataset(sorted(set(rows.scenes) - {""}), map_folders[0])
    matches, paths = _match(labels, listings, common)
    found = recordings.gather(rows, matches, needs_times=False)
    recordings.set_clock(found, "scene")
    shapes = {}
    for name in sorted(paths):
        with file_errors(path := paths[name][-1]):
            height, width = (read_rgb if pictures else read_grey)(path).shape[:2]
        shapes[name] = height, width
    sizes = {name: shape[::-1] for name, shape in shapes.items()}
    recordings.place(found, screen, sizes, are_assumed=not pictures)
    notes = found.notes + (recordings.overlap_note(found) if rows.has_viewers else [])
    if not pictures:
        notes.append("Each scene was taken to have its map's size: --pictures gives their own")
    by_scene = defaultdict(list)
    for (_, name), points in found.points.items():
        by_scene[name].append(points)
    marked = set(marked_scenes(paths))
    points_of = {name: np.concatenate(by_scene[name]) for name in shapes if name not in marked}
    targets = Targets(points_of, shapes, sigma)
    maps = {name: paths[name][: len(map_folders)] for name in targets.points}
    notes += _left_out_notes(listings, maps, marked)
    return FixationPairing(min(rows.sources, default="gaze"), targets, maps, bool(pictures), notes)


def _pair_binary_maps(
    folder: Path, listings: Listings, sigma: float | None, common: bool
) -> FixationPairing:
    read: dict[str, tuple[np.ndarray, Shape]] = {}
    blurred = []
    for file in require_pictures(folder).values():
        with file_errors(file):
            points, shape = read_fixation_map(file)
        if points is None:
            blurred.append(file.name)
        else:
            read[name_of(file)] = points, shape
    # Some data sets keep each scene's density beside its points.
    if blurred and len(blurred) != len(read):
        raise InputError(
            f"{folder}: {some_of(blurred, 3)}: a fixation map has one pixel for each fixation, and "
            "these have patches, as a blurred density or a mask does"
        )
    matches, paths = _match(sorted(read), listings, common)
    labels: dict[str, str] = {}
    for label, name in matches.names.items():
        if labels.setdefault(name, label) != label:
            raise InputError(f"{folder}: both {labels[name]} and {label} fit {name}: keep one")
    shapes = {name: read[label][1] for name, label in labels.items()}
    marked = set(marked_scenes(paths))
    points_of = {name: read[label][0] for name, label in labels.items() if name not in marked}
    targets = Targets(points_of, shapes, sigma)
    if not targets.points:
        raise InputError(f"{folder}: the fixation maps are all black")
    maps = {name: paths[name] for name in targets.points}
    notes = ["Each marked pixel of a fixation map was taken for one fixation"]
    if blurred:
        notes.append(f"Blurred maps, not read ({len(blurred)}): {some_of(blurred)}")
    if unmatched := sorted(read.keys() - matches.names.keys()):
        notes.append(f"Fixation maps without a map ({len(unmatched)}): {some_of(unmatched)}")
    notes += _left_out_notes(listings, maps, marked)
    return FixationPairing("gaze", targets, maps, True, notes)


def _of_one_dataset(labels: list[str], maps: Path) -> list[str]:
    """Of scenes written as `DES/1` and `DUT/1`, keeps those whose dataset `maps` is named for.

    Raises if it is named for none, since their fixations would be taken for one scene's.
    """
    parts = [label.partition("/") for label in labels if label.count("/") == 1]
    uses = Counter(name for _, _, name in parts if name == stem_of(name))
    key = dataset_key(maps.resolve().name)
    if own := ["".join(each) for each in parts if dataset_key(each[0]) == key]:
        return own
    if twice := ["".join(each) for each in parts if uses[each[2]] > 1]:
        raise InputError(
            f"{some_of(twice, 3)} are scenes of several datasets: score one at a time, with its "
            "maps in a folder of its name"
        )
    return labels


def _match(
    labels: list[str], listings: Listings, common: bool
) -> tuple[Matches, dict[str, list[Path]]]:
    """Each label's scene, named as in the first folder, and each scene's file in every folder."""
    found = []
    for folder, listing in listings:
        with file_errors(folder):
            matches = _match_folder(labels, listing)
            for label in matches.ambiguous:
                matches.require_clear(label)
            missing = [label for label in labels if label not in matches.names]
            if not matches.names or (missing and not common):
                spare = sorted(listing.keys() - matches.names.values())
                advice = " (--common scores the rest)" if matches.names else ""
                raise InputError(
                    f"{len(missing)} of {len(labels)} names are missing: {some_of(missing)}{advice}"
                    f"; {both_sides(labels, spare or listing, 'scenes looked at', 'files')}"
                )
        found.append(matches)
    names = {k: name for k, name in found[0].names.items() if all(k in m.names for m in found)}
    if not names:
        raise InputError("no scene with fixations has a file in every folder")
    paths = {
        name: [listing[m.names[label]] for m, (_, listing) in zip(found, listings, strict=True)]
        for label, name in names.items()
    }
    return Matches(names, pattern=found[0].pattern), paths


def _match_folder(labels: Collection[str], listing: Mapping[str, Path]) -> Matches:
    """Either the labels or the files may be the ones with a prefix or suffix."""
    matches = Matcher(listing).match(labels)
    if len(matches.names) + len(matches.ambiguous) < len(labels):
        files = pair_by_name(listing.values(), {*map(stem_of, labels)}).files
        names = {k: name_of(files[stem_of(k)]) for k in labels if stem_of(k) in files}
        if len(names) > len(matches.names):
            return Matches(names)
    return matches


def _left_out_notes(listings: Listings, scored: Iterable[str], marked: set[str]) -> list[str]:
    notes = [marked_note(sorted(marked))] if marked else []
    used = marked.union(scored)
    if spare := [path.name for name, path in listings[0][1].items() if name not in used]:
        notes.append(f"Maps without a fixation, not scored ({len(spare)}): {some_of(spare)}")
    return notes


def score_fixations(pairing: FixationPairing) -> Iterator[list[FixationScores]]:
    """Yields, for each scene in turn, the scores of its maps."""
    shapes = [pairing.targets.shapes[scene] for scene in pairing.maps]
    are_fixed = [has_fixed_size(maps, shapes) for maps in zip(*pairing.maps.values(), strict=True)]

    def score(scene: str, target: Target) -> list[FixationScores]:
        scores = []
        for path, is_fixed in zip(pairing.maps[scene], are_fixed, strict=True):
            with file_errors(path):
                grey = read_grey(path)
                if grey.shape != target.shape and not pairing.are_resized:
                    raise InputError(
                        f"it is {size_in_words(grey)}, unlike the other folder's map: "
                        "give the scenes' own size with --pictures"
                    )
                require_same_shape(grey.shape, target.shape, is_fixed)
            scores.append(target.score(grey))
        return scores

    threads = thread_count(max(map(math.prod, shapes), default=1))
    yield from in_threads(lambda pair: score(*pair), pairing.targets, threads)


def mean_scores(scenes: Sequence[FixationScores]) -> FixationScores:
    """Returns each metric's mean over the scenes."""
    known = {key: [v for s in scenes if (v := s[key]) is not None] for key in METRICS}
    return {key: float(np.mean(values)) if values else None for key, values in known.items()}
