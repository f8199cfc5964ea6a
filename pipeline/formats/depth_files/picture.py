"""Reads depth from an ordinary picture file, such as PNG or PGM."""

from pathlib import Path

import cv2
import numpy as np

from pipeline.errors import InputError
from pipeline.formats.pictures import decode, is_deep, orientation_of, read_bytes, rgb_of
from pipeline.formats.stored import StoredArray


def read(path: Path) -> StoredArray:
    data = read_bytes(path)
    image = decode(data)
    is_pnm = image.format == "PPM" and image.mode != "F"
    if is_pnm or (image.format == "PNG" and image.mode in ("RGB", "RGBA")):
        # Pillow would stretch a PGM to its stated maximum, and cut 16-bit colour to 8 bits.
        values = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        if values is None:
            raise InputError("the picture is truncated or damaged")
        if is_pnm and _roughness(values.byteswap()) < _roughness(values) / 2:
            raise InputError(
                "the PGM has its bytes in the wrong order, as a Kinect's raw disparity dumps do: "
                "convert it to a 16-bit PNG of millimetres, registered to the picture"
            )
        values = values[..., 2::-1] if values.ndim == 3 else values
    else:
        values = np.asarray(image) if is_deep(image) else rgb_of(image)
    return StoredArray(values, orientation_of(image))


def _roughness(values: np.ndarray) -> float:
    return float(np.abs(np.diff(values.astype(np.float32), axis=0)).sum())
