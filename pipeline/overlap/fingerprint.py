"""Recognises a picture by what it shows, also after it was cropped, resized or saved again."""

from collections.abc import Sequence

import cv2
import numpy as np

from pipeline.overlap.landmarks import LandmarkIndex, landmarks_of
from pipeline.overlap.nyu_frames import landmarks_of_rooms

# Of 256 bits. Copies differ in under ten; two views of one room in far more.
SAME_PICTURE_BITS = 24


class TrainingScenes:
    """Recognises the pictures behind a model's `scenes` and `landmarks`, whole or cropped."""

    def __init__(self, fingerprints: Sequence[str], landmarks: Sequence[bytes] = ()) -> None:
        self._fingerprints = fingerprints
        known = dict.fromkeys([*landmarks, *landmarks_of_rooms(fingerprints)])
        self._index = LandmarkIndex(list(known))

    def contain(self, pictures: Sequence[tuple[str, bytes]]) -> list[bool]:
        """Whether each picture, given as its fingerprint and landmarks, is a training scene."""
        same = set(self._fingerprints)
        same |= among([own for own, _ in pictures if own not in same], self._fingerprints)
        return [own in same or self._index.has(landmarks) for own, landmarks in pictures]

    def has(self, rgb: np.ndarray) -> bool:
        """Whether one picture is a training scene."""
        is_same = bool(among([fingerprint(rgb)], self._fingerprints))
        return is_same or self._index.has(landmarks_of(rgb))


def fingerprint(rgb: np.ndarray) -> str:
    """64 hex digits: which of the lowest 16x16 frequencies lie above their median."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    low = cv2.dct(cv2.resize(grey, (64, 64), interpolation=cv2.INTER_AREA))[:16, :16]
    return np.packbits(low > np.median(low)).tobytes().hex()


def among(candidates: Sequence[str], fingerprints: Sequence[str]) -> frozenset[str]:
    """The candidates that show the same picture as one of `fingerprints`."""
    known = _words(fingerprints).T.copy()
    return frozenset(
        candidate
        for candidate, words in zip(candidates, _words(candidates), strict=True)
        if (np.bitwise_count(known ^ words[:, None]).sum(axis=0) <= SAME_PICTURE_BITS).any()
    )


def _words(fingerprints: Sequence[str]) -> np.ndarray:
    return np.frombuffer(bytes.fromhex("".join(fingerprints)), np.uint64).reshape(-1, 4)
