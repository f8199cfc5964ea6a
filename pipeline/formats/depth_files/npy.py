"""Reads depth from NumPy's NPY and NPZ files. Nothing is ever unpickled."""

import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.depth_files.arrays import depth_among
from pipeline.formats.problems import parsing
from pipeline.formats.stored import StoredArray

SIGNATURES = (b"\x93NUMPY", b"PK\x03\x04")


def read(path: Path) -> StoredArray:
    with parsing("NumPy"), path.open("rb") as file:
        is_single = file.read(len(SIGNATURES[0])) == SIGNATURES[0]
        if is_single:
            return _depth_of({"depth": file})
        with zipfile.ZipFile(file) as archive:
            return _depth_of({Path(name).stem: archive.open(name) for name in archive.namelist()})


def _depth_of(files: dict[str, IO[bytes]]) -> StoredArray:
    file = files[depth_among({name: _shape(file) for name, file in files.items()})]
    file.seek(0)
    return StoredArray(np.lib.format.read_array(file, allow_pickle=False))


def _shape(file: IO[bytes]) -> tuple[int, ...]:
    """Returns the array's shape from its header, or () if it does not hold numbers."""
    file.seek(0)
    if np.lib.format.read_magic(file) != (1, 0):  # later versions are for large records alone
        raise InputError("the file holds records, not an array of numbers")
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    return shape if dtype.kind in "uif" else ()
