"""Reads depth files, with a module for each format. The content decides, never the extension.

A format's module has SIGNATURES, the bytes that its files start with, and `read`. It imports its
library on first use, so that no command waits for all of them. `arrays` holds what the formats
share, and `colour_maps` recovers depth from false colours.
"""

from dataclasses import replace
from pathlib import Path

from pipeline.formats.depth_files import cloud, exr, hdf5, matlab, npy, picture, tiff
from pipeline.formats.depth_files.arrays import as_raw_depth
from pipeline.formats.stored import Reader, StoredArray

READERS: dict[tuple[bytes, ...], Reader] = {
    npy.SIGNATURES: npy.read,
    exr.SIGNATURES: exr.read,
    matlab.SIGNATURES: matlab.read,
    hdf5.SIGNATURES: hdf5.read,
    tiff.SIGNATURES: tiff.read,
    cloud.SIGNATURES: cloud.read_depth,
}


def read_depth(path: Path) -> StoredArray:
    """Reads a file of any supported format as raw depth, or as HxWx3 uint8 if colour-mapped."""
    with path.open("rb") as file:
        start = file.read(16)
    read = next((read for marks, read in READERS.items() if start.startswith(marks)), picture.read)
    stored = read(path)
    return replace(stored, array=as_raw_depth(stored.array))
