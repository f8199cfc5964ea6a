"""Turns an eye tracker's rows into each person's points on each picture, noting what is left
out.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from pipeline.attention.screen import Screen
from pipeline.errors import InputError
from pipeline.formats.fixations import FixationRows
from pipeline.formats.pairing import PLAIN, Matches

UNITS = {"ms": "Milliseconds", "s": "Seconds", "us": "Microseconds", "ns": "Nanoseconds"}
MS_PER_UNIT = {"ms": 1.0, "s": 1000.0, "us": 1e-3, "ns": 1e-6}
CLOCKS = {"scene": "From when the scene appeared", "recording": "Through the whole recording"}
# How long a typical fixation may last. Units other than the usual one need stronger evidence.
LIKELY_DURATIONS_MS = {"ms": (20, 10_000), "s": (50, 2000), "us": (50, 2000), "ns": (50, 2000)}
# From one fixation's onset to the next, in units of its duration.
LIKELY_STEPS = (0.5, 30)
LIKELY_FIRST_ONSET_MS = 5000
# Shares of a screen stray past 1 where the tracker lost the eye, but few do.
LARGEST_SHARE, PERCENT_WITHIN = 2, 90
# With fewer places in a viewing, repeats may well be meant.
LEAST_STAYS = 5
LEAST_ZEROS = 3
# So many fixations past the right and bottom edges alone mean that the picture was larger. The
# share is by whether its size is only assumed, from its map's.
LEAST_BEYOND, SHARE_BEYOND = 5, {True: 0.03, False: 0.1}
# So many that come near the top left corner, and none the far edges, mean that it was smaller.
LEAST_HUDDLED, NEAR_EDGE, FAR_EDGE = 100, 0.1, 0.8

Size = tuple[int, int]


@dataclass
class Recordings:
    """Points by participant and scene. `left_out` counts the dropped rows by reason."""

    points: dict[tuple[str, str], np.ndarray] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)
    assumed: list[str] = field(default_factory=list)
    are_normalised: bool = False

    @property
    def count(self) -> int:
        return sum(map(len, self.points.values()))

    @property
    def notes(self) -> list[str]:
        notes = [f"Fixations {why}, left out: {n}" for why, n in self.left_out.items() if n]
        return self.assumed + notes

    def keep(self, points: np.ndarray, is_kept: np.ndarray, why_not: str) -> np.ndarray:
        self.left_out[why_not] += int((~is_kept).sum())
        return points[is_kept]


def gather(
    rows: FixationRows, matches: Matches, unit: str | None = None, *, needs_times: bool = True
) -> Recordings:
    """Groups the rows by viewing, and converts times to ms. Positions stay as the tracker gave
    them.

    `unit` is that of the durations. If it is not given and cannot be inferred, that is an error
    only if the caller `needs_times`.
    """
    scene_of, values = matches.names, np.array(rows.values)
    left_out = Counter({"without x or y": rows.lost})
    found = Recordings({}, left_out, [*rows.notes], rows.are_normalised)
    if matches.pattern != PLAIN:
        found.assumed.append(f"Scenes' names were read as {matches.pattern}")
    if rows.other_events:
        found.assumed.append(
            f"Rows of other kinds than fixations, or of a second eye, left out: {rows.other_events}"
        )
    if not np.isnan(values[:, 3]).all():
        unit = unit or _unit_of_durations(values, needs_times)
        onsets = _unit_of_onsets(values, unit)
        values[:, 2:] = np.round(values[:, 2:] * (MS_PER_UNIT[onsets], MS_PER_UNIT[unit]), 3)
        if {onsets, unit} != {"ms"}:
            found.assumed.append(
                f"Durations were read as {UNITS[unit].lower()}, and onsets as "
                f"{UNITS[onsets].lower()}"
            )
    members = defaultdict(list)
    for number, (participant, label) in enumerate(zip(rows.participants, rows.scenes, strict=True)):
        if label in scene_of:
            members[participant, scene_of[label]].append(number)
        else:
            found.left_out["on no known scene"] += 1
    if rows.has_viewers:
        _refuse_overlaps({viewing: values[numbers] for viewing, numbers in members.items()})
    for viewing, numbers in members.items():
        points = values[numbers]
        points = found.keep(points, ~_is_unfinished(points), "written more than once")
        points = points[np.lexsort((points[:, 1], points[:, 0], points[:, 2]))]
        found.points[viewing] = found.keep(points, ~_is_copy(points), "written more than once")
    if "pointer" not in rows.sources:
        _refuse_samples(rows, found)
    return found


def _unit_of_durations(values: np.ndarray, is_needed: bool) -> str:
    typical = np.nanmedian(values[:, 3])
    for unit, (least, most) in LIKELY_DURATIONS_MS.items():
        if least <= typical * MS_PER_UNIT[unit] <= most:
            return unit
    if is_needed:
        raise InputError(f"a typical fixation lasts {typical:g}: say in which unit of time")
    return "ms"


def _unit_of_onsets(values: np.ndarray, of_durations: str) -> str:
    """Infers the onsets' unit: that in which each fixation begins about when the last one ends."""
    firsts = _first_at_each_place(values)
    steps, durations = np.diff(firsts[:, 2]), firsts[:-1, 3] * MS_PER_UNIT[of_durations]
    if (is_usable := (steps > 0) & (durations > 0)).any():
        # Above the median, since half of the steps may only lead from one eye to the other.
        typical = np.percentile(steps[is_usable] / durations[is_usable], 70, method="lower")
        for unit, ms in MS_PER_UNIT.items():
            if LIKELY_STEPS[0] <= typical * ms <= LIKELY_STEPS[1]:
                return unit
    return of_durations


def _first_at_each_place(points: np.ndarray) -> np.ndarray:
    """Drops the rows that repeat the position before them, as a fixation's samples do."""
    has_moved = (np.diff(points[:, :2], axis=0) != 0).any(axis=1)
    return points[np.r_[True, has_moved]]


def _refuse_overlaps(viewings: Mapping[tuple[str, str], np.ndarray]) -> None:
    """Raises InputError if most of a participant's fixations overlap in time.

    Rows are in the file's order, in which a recording of both eyes overlaps in only half of them.
    """
    overlaps: dict[str, list[bool]] = defaultdict(list)
    for (participant, _), points in viewings.items():
        firsts = _first_at_each_place(points)
        steps = np.diff(firsts[:, 2])
        overlaps[participant] += (steps < firsts[:-1, 3] / 2)[steps > 0].tolist()
    for participant, each in overlaps.items():
        if len(each) >= LEAST_STAYS and 3 * sum(each) > 2 * len(each):
            raise InputError(
                f"most fixations of {participant!r} begin before the last has ended: give onsets "
                "in seconds, milli-, micro- or nanoseconds, and each viewer a name of their own"
            )


def _is_unfinished(points: np.ndarray) -> np.ndarray:
    """Marks the rows of exports that repeat a fixation on each sample, with its duration so far."""
    grows = np.r_[(np.diff(points[:, 2]) == 0) & (np.diff(points[:, 3]) > 0), False]
    return grows if grows.mean() > 2 / 3 else np.zeros_like(grows)


def _is_copy(points: np.ndarray) -> np.ndarray:
    """Marks the rows that repeat the fixation before them, as some exports do for each sample."""
    is_copy = np.zeros(len(points), bool)
    earlier, later = points[:-1], points[1:]
    is_alike = (earlier[:, [0, 1, 3]] == later[:, [0, 1, 3]]).all(axis=1)
    is_copy[1:] = is_alike & (later[:, 2] - earlier[:, 2] < earlier[:, 3] / 2)
    return is_copy


def _refuse_samples(rows: FixationRows, found: Recordings) -> None:
    """Raises InputError if the rows look like raw samples that could not be merged into fixations.

    Merging them needs each row's participant, and times in a known unit.
    """
    places = zip(rows.participants, rows.scenes, (row[:2] for row in rows.values), strict=True)
    stays = sum(1 for _ in groupby(places))
    if LEAST_STAYS * len(found.points) <= stays < found.count / 2:
        raise InputError(
            "most rows repeat the place before them, as a fixation's samples do: "
            "say which columns are participant, onset and duration, so that each counts once, "
            "and give times in seconds, milli-, micro- or nanoseconds"
        )


def set_clock(found: Recordings, clock: str | None) -> None:
    """Makes onsets count from when the scene appeared, and drops the fixations before that.

    If they count through the whole recording, a scene is taken to appear with its first fixation.
    """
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


def place(
    found: Recordings, screen: Screen, sizes: Mapping[str, Size], *, are_assumed: bool = False
) -> None:
    """Moves the points onto their pictures, whose `sizes` are width and height.

    Raises if they do not fit. The check is stricter where the sizes `are_assumed`.
    """
    if screen.origin != "centre":
        _drop_zeros(found)
    is_as_given = screen.placement == "picture"
    is_of_picture = found.are_normalised and is_as_given
    if is_of_picture:
        screen = Screen("stretch", screen.origin, 1, 1)
        found.assumed.append(f"x and y were read as shares of the picture ({screen.origin})")
    elif _are_shares(found) and not screen.takes_shares:
        if not screen.scales_shares:
            raise InputError(
                f"x and y are below {LARGEST_SHARE}, so they are not pixels: for shares of the "
                "screen from a corner, give its size in pixels, and where the picture lay on it"
            )
        found.assumed.append(f"x and y were read as shares of the screen ({screen.origin})")
        for points in found.points.values():
            points[:, :2] *= screen.width, screen.height
    placed = [np.empty((0, 4))]
    for (participant, scene), points in found.points.items():
        size = sizes[scene]
        points[:, :2] = screen.to_picture(points[:, :2], *size)
        placed.append(np.c_[points[:, :2], np.tile(size, (len(points), 1))])
        is_on = _is_on(points[:, :2], np.array(size))
        found.points[participant, scene] = found.keep(points, is_on, "off the picture")
    places, extents = np.hsplit(np.concatenate(placed), 2)
    if is_as_given and not is_of_picture:
        _require_fit(places, extents, are_assumed)
    off = len(places) - found.count
    # Networks save square maps, which say nothing of where an oblong picture lay on the screen.
    is_doubtful = are_assumed and all(width == height for width, height in sizes.values())
    if is_doubtful and screen.placement in ("fit", "actual") and _are_many(off, len(places), True):
        raise InputError(
            f"{off} of {len(places)} fixations are off their square maps: "
            "give the scenes themselves with --pictures"
        )
    # A tracker that maps gaze onto a picture also lists the fixations that missed it.
    if not found.count or (found.count * 2 < len(places) and not is_of_picture):
        raise InputError(
            f"{off} of {len(places)} fixations are off their pictures: "
            f"{_advice(are_assumed and screen.placement in ('picture', 'actual'))}"
        )


def _drop_zeros(found: Recordings) -> None:
    """Drops points at exactly 0, 0 if there are several: trackers write that for a lost eye."""
    is_placed = {v: np.asarray(points[:, :2].any(axis=1)) for v, points in found.points.items()}
    if any(placed.any() and (~placed).sum() >= LEAST_ZEROS for placed in is_placed.values()):
        for viewing, points in found.points.items():
            found.points[viewing] = found.keep(points, is_placed[viewing], "at exactly 0, 0")


def _is_on(places: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.asarray(((places >= 0) & (places < sizes)).all(axis=1))


def _are_many(off: int, total: int, are_assumed: bool) -> bool:
    return off >= max(LEAST_BEYOND, SHARE_BEYOND[are_assumed] * total)


def _require_fit(places: np.ndarray, sizes: np.ndarray, are_assumed: bool) -> None:
    """Raises InputError if the fixations seem to be for pictures of another size or shape.

    Such fixations fall off the right and bottom edges only, whereas strays fall off all four.
    """
    if not len(places):
        return
    shares, is_off = places / sizes, ~_is_on(places, sizes)
    is_beyond = (shares >= 1).any(axis=1)
    beyond, before = is_beyond.sum(), (shares < 0).any(axis=1).sum()
    what = "maps" if are_assumed else "pictures"
    if _are_many(beyond, len(places), are_assumed) and beyond >= 4 * before:
        if (~_is_on(places, sizes[:, ::-1])).sum() * 10 < is_off.sum():
            cause = "x and y may be swapped, or the pictures turned. If not, "
        else:
            cause = ""
        size = np.median(sizes[is_beyond], axis=0)
        reach = np.percentile(places, 99, axis=0)
        raise InputError(
            f"{is_off.sum()} of {len(places)} fixations are off their pictures: x and y reach "
            f"{reach[0]:.0f} and {reach[1]:.0f}, but the {what} are {size[0]:.0f}x{size[1]:.0f}: "
            f"{cause}{_advice(are_assumed)}"
        )
    if are_assumed and len(places) >= LEAST_HUDDLED:
        low, high = np.percentile(shares, (0.2, 99.8), axis=0)
        if (low < NEAR_EDGE).all() and (high < FAR_EDGE).all():
            raise InputError(
                f"the fixations keep to the top left {high[0]:.0%} by {high[1]:.0%} of the maps, "
                f"which may be larger than the pictures were: {_advice(are_assumed)}"
            )


def _advice(may_give_pictures: bool) -> str:
    on_screen = "say how large the screen was, and where the picture lay on it"
    if may_give_pictures:
        return f"give the scenes themselves with --pictures, or {on_screen} (--screen, --placement)"
    return on_screen


def _are_shares(found: Recordings) -> bool:
    is_small = [(np.abs(p[:, :2]) <= LARGEST_SHARE).all(axis=1) for p in found.points.values()]
    return found.count > 0 and 100 * sum(map(np.sum, is_small)) >= PERCENT_WITHIN * found.count


def overlap_note(found: Recordings) -> list[str]:
    """Returns a note that counts the viewings whose fixations overlap in time, if there are any."""
    count = sum(
        bool((np.diff(points[:, 2]) < points[:-1, 3] / 2).any()) for points in found.points.values()
    )
    note = f"Viewings whose fixations overlap in time, as with two eyes or trials: {count}"
    return [note] if count else []
