"""Reads depth from MATLAB's MAT files, version 5 and later."""

from pathlib import Path

import numpy as np

from pipeline.formats.depth_files import hdf5
from pipeline.formats.depth_files.arrays import depth_among
from pipeline.formats.pictures import require_few_pixels
from pipeline.formats.problems import parsing
from pipeline.formats.stored import StoredArray

SIGNATURES = (b"MATLAB",)
NUMBERS = ("double", "single", "int", "uint")


def read(path: Path) -> StoredArray:
    if is_hdf5(path):  # which holds MATLAB's columns as rows
        return StoredArray(hdf5.read(path).array.T)
    return StoredArray(variable(path, depth_among(shapes_in(path))))


def is_hdf5(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(512)
        return file.read(4) in hdf5.SIGNATURES


def shapes_in(path: Path) -> dict[str, tuple[int, ...]]:
    """Returns the shape of each numeric array by name, without reading the arrays."""
    from scipy.io import whosmat

    with parsing("MATLAB"), path.open("rb") as file:
        return {name: shape for name, shape, kind in whosmat(file) if kind.startswith(NUMBERS)}


def variable(path: Path, name: str) -> np.ndarray:
    """Reads one array from a MAT file that is older than version 7.3."""
    from scipy.io import loadmat

    with parsing("MATLAB"), path.open("rb") as file:
        require_few_pixels(shapes_in(path)[name])
        # MATLAB packs whole doubles into the smallest type, in which they would pass for 8-bit.
        return loadmat(file, variable_names=[name], mat_dtype=True)[name]
