"""TUM RGB-D: `rgb/` and `depth/`, whose files are paired by the time at which they were taken."""

import re
from bisect import bisect_left
from pathlib import Path

from pipeline.errors import InputError
from pipeline.formats.archive import safe_relative_path
from pipeline.formats.depth import MILLIMETRES
from pipeline.formats.folders import NOTES, entries, name_of
from pipeline.formats.layouts.matching import add_matched, usable
from pipeline.formats.listing import Listing, SceneFiles, Search
from pipeline.formats.pictures import read_bytes
from pipeline.frame import Intrinsics

SCALE = 5000.0
# As in the data set's own associate.py.
MOST_SECONDS_APART = 0.02
STAMP = re.compile(r"\d+\.\d+")
SEQUENCE = re.compile(r"rgbd_dataset_([a-z0-9]+)\w*")
CAMERAS = {
    "freiburg1": Intrinsics(517.3, 516.5, 318.6, 255.3),
    "freiburg2": Intrinsics(520.9, 521.0, 325.1, 249.7),
    "freiburg3": Intrinsics(535.4, 539.2, 320.1, 247.6),
}

Timed = list[tuple[float, Path]]


def find(folder: Path, inside: list[Path], search: Search) -> Listing | None:
    named = {path.name.casefold(): path for path in inside}
    if not all(part in named and named[part].is_dir() for part in ("rgb", "depth")):
        return None
    listing = Listing(layouts=["TUM RGB-D"])
    is_listed = all(_is_a_list(named.get(name)) for name in ("rgb.txt", "depth.txt"))
    # The lists' comments name the recording, should the folder have been renamed.
    comments = read_bytes(named["rgb.txt"])[:200].decode("latin-1") if is_listed else ""
    theirs = SEQUENCE.search(f"{folder.name} {comments}")
    timed: dict[str, Timed] = {"rgb": [], "depth": []}
    for part in timed:
        files = [path for path in entries(named[part]) if path.suffix.casefold() not in NOTES]
        if is_listed:
            with listing.collecting_problems(named[f"{part}.txt"], search.root, concerns_all=True):
                timed[part] = _listed(named[f"{part}.txt"], {*files})
        elif files and all(STAMP.fullmatch(path.stem) for path in files):
            timed[part] = sorted((float(path.stem), path) for path in files)
        else:
            return None
    names = {part: {path.stem for _, path in timed[part]} for part in timed}
    if not (theirs or is_listed) and names["depth"] <= names["rgb"]:
        return None  # they pair by name

    pairs = _pairs(timed["rgb"], timed["depth"])
    if unpaired := len(timed["rgb"]) - len(pairs):
        listing.notes.append(
            f"Left out, with no depth within {MOST_SECONDS_APART:g} s: "
            f"{unpaired} of {len(timed['rgb'])} pictures."
        )
    if not pairs:
        with listing.collecting_problems(named["rgb"], search.root):
            raise InputError(f"no picture has depth from within {MOST_SECONDS_APART:g} s of it")
        return listing
    has_masks = "truth" in search.parts and "gt" in named and named["gt"].is_dir()
    masks = usable(entries(named["gt"]), listing, search) if has_masks else []
    add_matched({"rgb": list(pairs), "truth": masks}, listing, search)
    listing.scenes = [
        SceneFiles(
            name_of(scene.rgb),
            scene.rgb,
            pairs[scene.rgb],
            scene.truth,
            group=theirs[0] if theirs else f"sequence {timed['rgb'][0][0]:.0f}",
            kinect=CAMERAS.get(theirs[1]) if theirs else None,
            # Other recorders use this layout too, and often write millimetres.
            usual_scales=(SCALE,) if theirs else (SCALE, MILLIMETRES),
        )
        for scene in listing.scenes
    ]
    return listing


def _lines(path: Path) -> list[tuple[int, list[str]]]:
    lines = enumerate(read_bytes(path).decode("utf-8-sig", "replace").splitlines(), 1)
    return [(n, line.split(None, 1)) for n, line in lines if line.strip()[:1] not in ("", "#")]


def _is_a_list(path: Path | None) -> bool:
    """Returns whether the file lists timestamps with files, and not names alone."""
    if path is None or not path.is_file():
        return False
    return any(len(words) == 2 and STAMP.fullmatch(words[0]) for _, words in _lines(path))


def _listed(path: Path, there: set[Path]) -> Timed:
    """Reads a list of times and files. Missing files are skipped: people thin sequences out."""
    timed = {}
    for number, words in _lines(path):
        if len(words) != 2 or not re.fullmatch(r"\d+(\.\d*)?", words[0]):
            raise InputError(f"line {number} is not a time and a file")
        if (file := path.parent / safe_relative_path(words[1].strip())) in there:
            timed[file] = float(words[0])
    return sorted((time, file) for file, time in timed.items())


def _pairs(pictures: Timed, depths: Timed) -> dict[Path, Path]:
    """Pairs pictures with depth files, the closest in time first, and uses no file twice."""
    times = [time for time, _ in depths]
    near = []
    for time, picture in pictures:
        first, last = (bisect_left(times, time + way * MOST_SECONDS_APART) for way in (-1, 1))
        near += [(abs(other - time), picture, depth) for other, depth in depths[first:last]]
    pairs: dict[Path, Path] = {}
    used = set()
    for _, picture, depth in sorted(near):
        if picture not in pairs and depth not in used:
            pairs[picture] = depth
            used.add(depth)
    return dict(sorted(pairs.items()))
