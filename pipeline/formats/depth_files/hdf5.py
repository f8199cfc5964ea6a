"""Reads depth from HDF5 files, which include MATLAB's from version 7.3."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.depth_files.arrays import depth_among
from pipeline.formats.pictures import require_few_pixels
from pipeline.formats.problems import parsing
from pipeline.formats.stored import StoredArray

SIGNATURES = (b"\x89HDF",)


def read(path: Path) -> StoredArray:
    with opened(path) as file:
        shapes = {}

        def note(name: str, found: Any) -> None:
            if hasattr(found, "shape") and found.dtype.kind in "uif":
                shapes[name] = found.shape or ()

        file.visititems(note)
        return StoredArray(numbers_of(own_dataset(file, depth_among(shapes))))


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """Opens an HDF5 file for reading. A damaged one raises InputError."""
    import h5py

    # Without a lock, which read-only and network folders may refuse.
    with parsing("HDF5"), h5py.File(path, "r", locking=False) as file:
        yield file


def own_dataset(file: Any, key: Any) -> Any:
    """Returns a dataset by name or reference, and refuses one whose data lies in another file.

    HDF5 allows that, so an upload could otherwise read any file on the server.
    """
    import h5py

    is_link = isinstance(key, str) and not isinstance(file.get(key, getlink=True), h5py.HardLink)
    if is_link or (found := file[key]).is_virtual or found.external:
        raise InputError("the HDF5 file does not hold its data itself: save it as one file")
    return found


def numbers_of(dataset: Any, frame: int | None = None) -> np.ndarray:
    """Reads a numeric dataset: all of it, or one `frame` along its first axis."""
    if dataset.dtype.kind not in "uif":
        raise InputError(f"{dataset.name} must hold numbers")
    require_few_pixels(dataset.shape if frame is None else dataset.shape[1:])
    return dataset[() if frame is None else frame]
