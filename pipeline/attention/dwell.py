"""Finds where a pointer rested, as a dispersion threshold finds fixations in gaze samples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from pipeline.errors import InputError

SHORTEST_MS = 100
# The time that a viewer may take to see the scene and leave the starting cross.
START_MS = 1000
# Of the picture's longer side.
RADIUS = 0.015

Path = Sequence[Sequence[float]]


@dataclass
class _Rest:
    """A rest of the pointer. `x` and `y` are its mean position so far, weighted by time."""

    x: float
    y: float
    onset: float
    duration: float

    def extend(self, x: float, y: float, duration: float) -> None:
        self.duration += duration
        self.x += (x - self.x) * duration / self.duration
        self.y += (y - self.y) * duration / self.duration


def check_path(path: Path, width: int, height: int) -> None:
    """Validates a pointer's path. A sample is time, x and y, or only a time if it left the
    picture.
    """
    if any(len(sample) not in (1, 3) for sample in path):
        raise InputError("Each sample of a path is a time with x and y, or a time alone.")
    times = [0, *(sample[0] for sample in path)]
    if not all(earlier <= later < math.inf for earlier, later in pairwise(times)):
        raise InputError("A path's times must rise from 0.")
    if not all(0 <= s[1] < width and 0 <= s[2] < height for s in path if len(s) == 3):
        raise InputError(f"The path leaves the {width}x{height} picture.")


def dwell_points(path: Path, end_ms: float, width: int, height: int) -> list[list[float]]:
    """Returns the points at which the pointer rested.

    The pointer stays where a sample puts it until the next one, since a resting pointer sends none.
    A rest that begins at time 0 is on the starting cross, which nobody chose, so it counts only
    from `START_MS` on. It does not count at all if the pointer never moves: nobody may be looking.
    """
    radius = RADIUS * max(width, height)
    rests: list[_Rest] = []
    current = None
    for (time, *place), (until, *_) in pairwise([*path, [end_ms]]):
        duration = min(until, end_ms) - time
        if not place:
            current = None
        elif duration <= 0:
            continue
        elif current and math.dist(place, (current.x, current.y)) <= radius:
            current.extend(place[0], place[1], duration)
        else:
            current = _Rest(place[0], place[1], time, duration)
            rests.append(current)
    if rests and rests[0].onset == 0:
        first = rests.pop(0)
        if len({tuple(sample[1:]) for sample in path if len(sample) == 3}) > 1:
            rests.insert(0, _Rest(first.x, first.y, START_MS, first.duration - START_MS))
    return [
        [_within(rest.x, width), _within(rest.y, height), rest.onset, round(rest.duration, 1)]
        for rest in rests
        if rest.duration >= SHORTEST_MS
    ]


def _within(place: float, side: int) -> float:
    return min(round(place, 2), side - 0.01)
