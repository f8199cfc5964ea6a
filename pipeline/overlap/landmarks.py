"""Recognises a picture after cropping, by small features that keep their arrangement.

A crop, resized or not, moves every feature by one scale and shift along each axis. Another place
has other features, and a view from elsewhere in the same place has them in another arrangement.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

# `code` describes the patch around a blob. `x` and `y` run from 0 to 255 across the picture.
# Models and projects store these, so ones that are found in another way would not match.
LANDMARK = np.dtype([("code", "<u8"), ("x", "u1"), ("y", "u1")])

_SIDE = 160
_BLOBS_PER_SHAPE = 56
_SMALLEST_BLOB = 2
_PATCH_IN_BLOBS = 7
# The 64 lowest frequencies of a 16x16 patch, lowest first. Crops disturb the lowest least.
_FREQUENCIES = np.argsort(np.hypot(*np.indices((16, 16))), axis=None, kind="stable")[1:65]

# Landmarks are looked up by their 16 lowest bits. The limits keep a search's cost from growing
# with the number of known pictures.
_KEYS = 2**16
_MOST_PER_KEY = 100
_MOST_CANDIDATES = 4
_FEWEST_VOTES = 3
_CLOSE_BITS = 10
_ALIKE_BITS = 14

# In 256ths of the picture's side.
_TOLERANCE = 2.5
_LEAST_SPAN = 20
_MOST_ZOOM = 2.5
_FEWEST_AGREEING = 10
_LEAST_SHARE = 0.25


def landmarks_of(rgb: np.ndarray) -> bytes:
    """The picture's strongest blobs, as LANDMARK records. A plain picture has none.

    They are found twice: in the picture's own proportions, which a crop keeps, and squeezed into
    a square, which undoes a stretch.
    """
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    stretch = min(max(math.sqrt(grey.shape[1] / grey.shape[0]), 1 / 2), 2)
    sizes = dict.fromkeys([(round(_SIDE * stretch), round(_SIDE / stretch)), (_SIDE, _SIDE)])
    reduced = (cv2.resize(grey, size, interpolation=cv2.INTER_AREA) for size in sizes)
    return b"".join(_blobs(picture).tobytes() for picture in reduced)


def _blobs(grey: np.ndarray) -> np.ndarray:
    height, width = grey.shape
    detector = cv2.SIFT.create(contrastThreshold=0.01, enable_precise_upscale=True)
    # SIFT lists a blob once for each of its orientations.
    blobs = {(blob.response, blob.size, *blob.pt) for blob in detector.detect(grey, None)}
    found = []
    for _, size, x, y in sorted(blobs, reverse=True):
        side = round(size * _PATCH_IN_BLOBS)
        if size < _SMALLEST_BLOB or min(x, y, width - 1 - x, height - 1 - y) < 0.4 * side:
            continue
        patch = cv2.getRectSubPix(grey, (side, side), (x, y), patchType=cv2.CV_32F)
        waves = cv2.dct(cv2.resize(patch, (16, 16), interpolation=cv2.INTER_AREA))
        code = np.packbits(waves.ravel()[_FREQUENCIES] > 0, bitorder="little").view("<u8")[0]
        found.append((code, int((x + 0.5) * 256 / width), int((y + 0.5) * 256 / height)))
        if len(found) == _BLOBS_PER_SHAPE:
            break
    return np.array(found, LANDMARK)


def join_landmarks(pictures: Sequence[bytes]) -> np.ndarray:
    """One array for a file: a row of LANDMARK for each picture, filled up with zeros."""
    rows = np.zeros((len(pictures), 2 * _BLOBS_PER_SHAPE), LANDMARK)
    for row, landmarks in zip(rows, pictures, strict=True):
        found = np.frombuffer(landmarks, LANDMARK)
        row[: len(found)] = found
    return rows


def split_landmarks(rows: np.ndarray) -> tuple[bytes, ...]:
    """Undoes `join_landmarks`. No blob lies on the picture's very edge."""
    return tuple(row[row["x"] > 0].tobytes() for row in rows)


class LandmarkIndex:
    """The landmarks of known pictures, arranged so that a search takes about the same time however
    many there are."""

    def __init__(self, known: Sequence[bytes]) -> None:
        self._known = [np.frombuffer(landmarks, LANDMARK) for landmarks in known]
        codes = np.frombuffer(b"".join(known), LANDMARK)["code"]
        owners = np.repeat(np.arange(len(known)), np.array([len(k) for k in self._known], int))
        keys = codes.astype(np.uint16)
        order = np.argsort(keys, kind="stable")
        self._codes, self._owners = codes[order], owners[order]
        self._starts = np.searchsorted(keys[order], np.arange(_KEYS + 1))

    def has(self, landmarks: bytes) -> bool:
        """Whether this picture and a known one are the same, or parts of the same."""
        wanted = np.frombuffer(landmarks, LANDMARK)
        return any(_is_same(wanted, self._known[owner]) for owner in self._candidates(wanted))

    def _candidates(self, wanted: np.ndarray) -> np.ndarray:
        """The known pictures that have the most landmarks close to the wanted ones."""
        keys = (wanted["code"] % _KEYS).astype(int)
        starts = self._starts[keys]
        counts = np.minimum(self._starts[keys + 1] - starts, _MOST_PER_KEY)
        rows = np.arange(counts.sum()) + np.repeat(starts - counts.cumsum() + counts, counts)
        bits = np.bitwise_count(self._codes[rows] ^ np.repeat(wanted["code"], counts))
        if len(close := rows[bits <= _CLOSE_BITS]) < _FEWEST_VOTES:
            return close[:0]
        owners, votes = np.unique(self._owners[close], return_counts=True)
        best = np.argsort(-votes, kind="stable")[:_MOST_CANDIDATES]
        return owners[best[votes[best] >= _FEWEST_VOTES]]


def _is_same(ours: np.ndarray, theirs: np.ndarray) -> bool:
    agreeing, share = _agreement(ours, theirs)
    return agreeing >= _FEWEST_AGREEING and share >= _LEAST_SHARE


def _agreement(ours: np.ndarray, theirs: np.ndarray) -> tuple[int, float]:
    """How many landmarks one scale and shift lays on their like, and their share of those in the
    part that both pictures show."""
    bits = np.bitwise_count(ours["code"][:, None] ^ theirs["code"])
    nearest, least = bits.argmin(axis=1), bits.min(axis=1)
    alike = np.argsort(least, kind="stable")[: np.count_nonzero(least <= _ALIKE_BITS)]
    our_points, their_points = (np.column_stack([p["x"], p["y"]]) + 0.5 for p in (ours, theirs))
    here, there = our_points[alike], their_points[nearest[alike]]

    # Any two of the best pairs that lie apart on both axes propose a scale and a shift.
    first, second = np.triu_indices(min(len(alike), 20), 1)
    are_apart = (np.abs(here[first] - here[second]) >= _LEAST_SPAN).all(axis=1)
    first, second = first[are_apart], second[are_apart]
    scales = (there[first] - there[second]) / (here[first] - here[second])
    shifts = there[first] - scales * here[first]
    misses = np.abs(scales[:, None] * here + shifts[:, None] - there)
    agree = np.maximum(misses[..., 0], misses[..., 1]) <= _TOLERANCE
    agree[((scales < 1 / _MOST_ZOOM) | (scales > _MOST_ZOOM)).any(axis=1)] = False
    if not agree.any():
        return 0, 0.0
    best = agree.sum(axis=1).argmax()
    scale, shift = scales[best], shifts[best]
    agreeing = len(set(nearest[alike[agree[best]]].tolist()))
    shared = min(_inside(our_points * scale + shift), _inside((their_points - shift) / scale))
    return agreeing, agreeing / max(shared, 1)


def _inside(points: np.ndarray) -> int:
    return int(((points >= 0) & (points <= 256)).all(axis=1).sum())
