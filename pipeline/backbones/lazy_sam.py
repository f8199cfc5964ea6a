"""SAM's functions, for `pipeline.isolation.call`: torch is imported only where they run."""

import importlib
from collections.abc import Sequence
from types import ModuleType

import numpy as np

from pipeline import extras
from pipeline.errors import MissingExtra


def lacking() -> str:
    """Says which extra SAM needs and this install lacks, or is empty."""
    return extras.lacking("networks", "One-click selection")


def encode(rgb: np.ndarray) -> np.ndarray:
    return _sam().encode(rgb)


def warm_up() -> None:
    _sam().warm_up()


def select(
    encoding: np.ndarray, shape: tuple[int, int], clicks: Sequence[tuple[float, float, bool]]
) -> np.ndarray:
    return _sam().select(encoding, shape, clicks)


def _sam() -> ModuleType:
    if line := lacking():
        raise MissingExtra(line)
    return importlib.import_module("pipeline.backbones.sam")
