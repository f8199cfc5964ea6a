"""Turns a tracker's rows into each person's points on each picture, and tells what is left out."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from pipeline.attention.screen import Screen
from pipeline.errors import InputError
from pipeline.formats.fixations import FixationRows
from pipeline.formats.folders import some_of

UNITS = {"ms": "Milliseconds", "s": "Seconds", "us": "Microseconds"}
MS_PER_UNIT = {"ms": 1.0, "s": 1000.0, "us": 0.001}
CLOCKS = {"scene": "From when the scene appeared", "recording": "Through the whole recording"}
# Past these, a typical fixation or a typical first onset is not what the defaults take it for.
LIKELY_DURATIONS_MS = (20, 10_000)
LIKELY_FIRST_ONSET_MS = 5000
# Shares of a screen stray past 1 where the tracker lost the eye, but few do.
LARGEST_SHARE, PERCENT_WITHIN = 2, 90
# With fewer places in a viewing, repeats may well be meant.
LEAST_STAYS = 5
EXTENSION = re.compile(r"\.(png|jpe?g|bmp|tiff?|webp|gif|ppm|pgm)$")

Size = tuple[int, int]


@dataclass
class Recordings:
    """`points` is by participant and scene. `left_out` counts rows by the reason."""

    points: dict[tuple[str, str], np.ndarray] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)
    were_shares: bool = False

    @property
    def count(self) -> int:
        return sum(map(len, self.points.values()))

    @property
    def notes(self) -> list[str]:
        notes = [f"Fixations {why}, left out: {n}" for why, n in self.left_out.items() if n]
        return notes + ["x and y were read as shares of the screen"] * self.were_shares

    def keep(self, points: np.ndarray, is_kept: np.ndarray, why_not: str) -> np.ndarray:
        self.left_out[why_not] += int((~is_kept).sum())
        return points[is_kept]


def match_scenes(labels: Collection[str], names: Collection[str]) -> dict[str, str]:
    """Each label's scene, where just one fits. A label may be the picture's path or file name,
    in any case, or a number that a spreadsheet has robbed of its zeros.
    """
    matched: dict[str, str] = {}
    readings: list[Callable[[str], str]] = [str, _folded, _bare, _unpadded]
    for read in readings:
        candidates = defaultdict(list)
        for name in names:
            candidates[read(name)].append(name)
        for label in set(labels) - matched.keys():
            if len(fitting := candidates.get(read(label), [])) == 1:
                matched[label] = fitting[0]
    return matched


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _bare(text: str) -> str:
    return EXTENSION.sub("", re.split(r"[/\\]", _folded(text))[-1])


def _unpadded(text: str) -> str:
    return re.sub(r"^0+(?=\d+$)", "", _bare(text))


def gather(rows: FixationRows, scene_of: Mapping[str, str], unit: str | None = "ms") -> Recordings:
    """By viewing and in ms, but still where the tracker put them."""
    if not scene_of:
        labels = some_of([repr(label) for label in dict.fromkeys(rows.scenes)], 3)
        raise InputError(f"no fixation is on a known scene: the file names {labels}")
    values = np.array(rows.values)
    if unit is None:
        typical = np.median(values[:, 3])
        if not LIKELY_DURATIONS_MS[0] <= typical <= LIKELY_DURATIONS_MS[1]:
            raise InputError(f"a typical fixation lasts {typical:g}: say in which unit of time")
    values[:, 2:] = np.round(values[:, 2:] * MS_PER_UNIT[unit or "ms"], 3)
    found = Recordings(left_out=Counter({"without x or y": rows.lost}))
    members = defaultdict(list)
    for number, (participant, label) in enumerate(zip(rows.participants, rows.scenes, strict=True)):
        if label in scene_of:
            members[participant, scene_of[label]].append(number)
        else:
            found.left_out["on no known scene"] += 1
    for viewing, numbers in members.items():
        points = values[numbers]
        points = points[np.lexsort((points[:, 1], points[:, 0], points[:, 2]))]
        found.points[viewing] = found.keep(points, ~_is_copy(points), "written more than once")
    return found


def _is_copy(points: np.ndarray) -> np.ndarray:
    """Some exports repeat a fixation on the row of each of its samples."""
    is_copy = np.zeros(len(points), bool)
    earlier, later = points[:-1], points[1:]
    is_alike = (earlier[:, [0, 1, 3]] == later[:, [0, 1, 3]]).all(axis=1)
    is_copy[1:] = is_alike & (later[:, 2] - earlier[:, 2] < earlier[:, 3] / 2)
    return is_copy


def refuse_samples(rows: FixationRows, found: Recordings, *, has_viewers: bool) -> None:
    """Without every viewer and time, `gather` cannot know a fixation's samples for copies."""
    is_whole = has_viewers and not np.isnan(rows.values[0]).any()
    places = zip(rows.participants, rows.scenes, (row[:2] for row in rows.values), strict=True)
    stays = sum(1 for _ in groupby(places))
    if not is_whole and LEAST_STAYS * len(found.points) <= stays < found.count / 2:
        raise InputError(
            "most rows repeat the place before them, as a fixation's samples do: "
            "say which columns are participant, onset and duration, so that each counts once"
        )


def set_clock(found: Recordings, clock: str | None) -> None:
    """With the recording's clock, a scene is taken to appear with its first fixation."""
    typical = np.median([points[0, 2] for points in found.points.values()])
    if clock is None and typical > LIKELY_FIRST_ONSET_MS:
        raise InputError(
            f"a scene's first fixation typically comes after {typical / 1000:.0f} s: "
            "say whether onsets count from the scene or through the recording"
        )
    for viewing, points in found.points.items():
        if clock == "recording":
            points[:, 2] = np.round(points[:, 2] - points[0, 2], 3)
        is_early = points[:, 2] < 0
        found.points[viewing] = found.keep(points, ~is_early, "that began before the scene")


def place(found: Recordings, screen: Screen, sizes: Mapping[str, Size]) -> None:
    """Moves the points onto their pictures, whose `sizes` are width and height."""
    before = found.count
    if _are_shares(found) and not screen.takes_shares:
        if not screen.scales_shares:
            raise InputError(
                f"x and y are below {LARGEST_SHARE}, so they are not pixels: for shares of the "
                "screen from a corner, give its size in pixels, and where the picture lay on it"
            )
        found.were_shares = True
        for points in found.points.values():
            points[:, :2] *= screen.width, screen.height
    for (participant, scene), points in found.points.items():
        width, height = sizes[scene]
        points[:, :2] = screen.to_picture(points[:, :2], width, height)
        x, y = points[:, 0], points[:, 1]
        is_on = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        found.points[participant, scene] = found.keep(points, is_on, "off the picture")
    if found.count * 2 < before or not found.count:
        raise InputError(
            f"{before - found.count} of {before} fixations are off their pictures: "
            "say how large the screen was, and where the picture lay on it"
        )


def _are_shares(found: Recordings) -> bool:
    is_small = [(np.abs(p[:, :2]) <= LARGEST_SHARE).all(axis=1) for p in found.points.values()]
    return found.count > 0 and 100 * sum(map(np.sum, is_small)) >= PERCENT_WITHIN * found.count


def count_overlapping(found: Recordings) -> int:
    """Viewings in which a fixation begins well before the last has ended."""
    return sum(
        bool((np.diff(points[:, 2]) < points[:-1, 3] / 2).any()) for points in found.points.values()
    )
