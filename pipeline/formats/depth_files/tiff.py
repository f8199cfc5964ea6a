"""Reads depth from TIFF files: with Pillow, which knows more compressions, or with tifffile, which
knows more types of number.
"""

import logging
from pathlib import Path

from pipeline.formats.depth_files import picture
from pipeline.formats.pictures import require_few_pixels
from pipeline.formats.problems import parsing
from pipeline.formats.stored import StoredArray

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
GREYS_OF_PILLOW = ("uint16", "int32", "float32")

# It logs each damaged tag, and the file is then refused in our own words.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def read(path: Path) -> StoredArray:
    import tifffile

    with parsing("TIFF"), tifffile.TiffFile(path) as file:
        page = file.pages.first
        kind = page.dtype.name if page.dtype else ""
        if kind in ("bool", "uint8") or (kind in GREYS_OF_PILLOW and page.samplesperpixel == 1):
            return picture.read(path)
        require_few_pixels(page.shape)
        orientation = int(page.tags.valueof("Orientation", 1))
        return StoredArray(page.asarray(), orientation if orientation in range(2, 9) else 1)
