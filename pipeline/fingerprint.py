"""Recognises a picture by what it shows, also after it was resized or saved as another format."""

from collections.abc import Sequence

import cv2
import numpy as np

# Of 256 bits. Copies differ in under ten; two views of one room in far more.
SAME_PICTURE_BITS = 24


def fingerprint(rgb: np.ndarray) -> str:
    """64 hex digits: which of the lowest 16x16 frequencies lie above their median."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    low = cv2.dct(cv2.resize(grey, (64, 64), interpolation=cv2.INTER_AREA))[:16, :16]
    return np.packbits(low > np.median(low)).tobytes().hex()


def is_among(candidate: str, fingerprints: Sequence[str]) -> bool:
    return bool(among([candidate], fingerprints))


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
