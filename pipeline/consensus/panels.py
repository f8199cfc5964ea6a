"""Panels: subsets of a scene's annotators with a voting rule, for sensitivity analyses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.consensus.agreement import staple
from pipeline.consensus.vote import consensus

MOST_STEPS = 10
PANELS_OF_A_SIZE = 4


@dataclass(frozen=True)
class Panel:
    """Some of a scene's annotators, by index, and the votes that a pixel needs. None means
    STAPLE.
    """

    members: tuple[int, ...]
    min_votes: int | None

    def mask(self, masks: Sequence[np.ndarray]) -> np.ndarray:
        theirs = [masks[member] for member in self.members]
        return consensus(theirs, self.min_votes) if self.min_votes else staple(theirs) > 0.5


def leave_one_out(annotators: int, min_votes: int | None) -> list[Panel]:
    """For each annotator, the panel of all the others.

    A pixel never needs more than half of them, or one careless person could empty the mask.
    """
    half = annotators // 2
    if min_votes:
        needed: int | None = min(min_votes, half)
    else:  # STAPLE cannot tell which of two people is right
        needed = None if annotators > 3 else half
    everyone = range(annotators) if annotators > 1 else ()
    return [Panel(tuple(other for other in everyone if other != one), needed) for one in everyone]


def by_votes(annotators: int, min_votes: int | None) -> list[Panel]:
    """Returns panels of all the annotators, one for each number of votes that a pixel may need."""
    steps = sorted({*_steps(1, annotators), min_votes or 1})
    return [Panel(tuple(range(annotators)), needed) for needed in steps]


def by_size(annotators: int, min_votes: int | None) -> list[Panel]:
    """Returns panels of fewer annotators under the same rule: a few of each size, evenly spread."""
    count = min(annotators, PANELS_OF_A_SIZE)
    starts = [number * annotators // count for number in range(count)]
    panels = (
        Panel(tuple(sorted((start + step) % annotators for step in range(size))), min_votes)
        for size in _steps(min_votes or 1, annotators)
        for start in starts
    )
    return list(dict.fromkeys(panels))


def _steps(first: int, last: int) -> list[int]:
    return sorted(set(np.linspace(first, last, MOST_STEPS).round().astype(int).tolist()))
