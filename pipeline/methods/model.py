"""A trained model: plain arrays and a card, stored without pickled code."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Model:
    """A trained model's arrays, its description, and the scenes that it has seen.

    `card` maps labels that people read to JSON values: what was learnt, from what, how well.
    `scenes` holds the fingerprint of every scene that was trained or tuned on. `landmarks`
    recognises crops of them, but may leave out the frames in `pipeline.overlap.nyu_frames`.
    """

    arrays: dict[str, np.ndarray]
    card: dict[str, Any] = field(default_factory=dict)
    scenes: tuple[str, ...] = ()
    landmarks: tuple[bytes, ...] = ()

    def save(self, target: Path | IO[bytes]) -> None:
        from pipeline.overlap.landmarks import (
            join_landmarks,  # listing classifiers must not load OpenCV
        )

        about = json.dumps({"card": self.card, "scenes": self.scenes})
        arrays = self.arrays | {"_about": np.array(about)}
        if self.landmarks:
            arrays["_landmarks"] = join_landmarks(self.landmarks)
        np.savez_compressed(target, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, source: Path | IO[bytes]) -> "Model":
        from pipeline.overlap.landmarks import split_landmarks

        with np.load(source, allow_pickle=False) as stored:
            arrays = dict(stored)
        about = json.loads(str(arrays.pop("_about")))
        landmarks = split_landmarks(arrays.pop("_landmarks")) if "_landmarks" in arrays else ()
        return cls(arrays, about["card"], tuple(about["scenes"]), landmarks)
