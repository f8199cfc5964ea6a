"""What we know of NYU Depth v2: its rooms, and how to recognise the frames that we trained on.

`python -m tools.index_nyu` writes the file, which holds no picture. It stands apart from the
shipped models because they all share it, and so do the models that projects derive from them.
"""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from pipeline.overlap.landmarks import join_landmarks, split_landmarks

INDEX = Path(__file__).with_suffix(".npz")
FRAME_COUNT = 1449


@dataclass(frozen=True, eq=False)
class NyuIndex:
    """`room_starts` has the number of each room's first frame. Frames count from 1.

    The other fields describe the labelled frames, which are all of the official test split.
    """

    room_starts: list[int]
    numbers: list[int]
    fingerprints: list[str]
    landmarks: tuple[bytes, ...]

    def save(self, target: Path) -> None:
        arrays = vars(self) | {"landmarks": join_landmarks(self.landmarks)}
        np.savez_compressed(target, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, source: Path) -> "NyuIndex":
        with np.load(source, allow_pickle=False) as stored:
            lists = [stored[name].tolist() for name in ("room_starts", "numbers", "fingerprints")]
            return cls(lists[0], lists[1], lists[2], split_landmarks(stored["landmarks"]))


@cache
def nyu_index() -> NyuIndex:
    return NyuIndex.load(INDEX)


def room_of(number: int) -> str:
    """The room's name, which gives its first and last frame. Empty if NYU has no such frame."""
    if not 1 <= number <= FRAME_COUNT:
        return ""
    starts = [*nyu_index().room_starts, FRAME_COUNT + 1]
    following = bisect_right(starts, number)
    return f"NYU{starts[following - 1]:04d}-{starts[following] - 1:04d}"


def landmarks_of_rooms(fingerprints: Iterable[str]) -> list[bytes]:
    """Those of every indexed frame in the rooms that these fingerprints come from."""
    index, known = nyu_index(), set(fingerprints)
    rooms = [room_of(number) for number in index.numbers]
    seen = {room for room, own in zip(rooms, index.fingerprints, strict=True) if own in known}
    return [found for room, found in zip(rooms, index.landmarks, strict=True) if room in seen]


def split_warning(fingerprints: Iterable[str]) -> dict[str, str]:
    """A line for the card of a model that was trained or tuned on these scenes, if it needs one."""
    count = len(set(fingerprints) & set(nyu_index().fingerprints))
    if not count:
        return {}
    return {
        "NYU Depth v2's official test split": (
            f"Trained or tuned on {count} of its frames. Do not report scores on that split, "
            "or on its copy in SUN RGB-D."
        )
    }
