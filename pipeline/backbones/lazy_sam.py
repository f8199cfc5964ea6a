"""SAM's functions, for `pipeline.isolation.call`: torch is imported only where they run."""

from collections.abc import Sequence

import numpy as np


def encode(rgb: np.ndarray) -> np.ndarray:
    from pipeline.backbones import sam

    return sam.encode(rgb)


def warm_up() -> None:
    from pipeline.backbones import sam

    sam.warm_up()


def select(
    encoding: np.ndarray, shape: tuple[int, int], clicks: Sequence[tuple[float, float, bool]]
) -> np.ndarray:
    from pipeline.backbones import sam

    return sam.select(encoding, shape, clicks)
