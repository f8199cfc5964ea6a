"""Writes coloured point clouds as binary PLY."""

from collections.abc import Iterable

import numpy as np

PROPERTIES = {
    "x": "float", "y": "float", "z": "float",
    "red": "uchar", "green": "uchar", "blue": "uchar",
    "saliency": "float",
}  # fmt: skip
VERTEX = np.dtype([(name, "<f4" if kind == "float" else "u1") for name, kind in PROPERTIES.items()])


def encode_ply(
    points: np.ndarray, colours: np.ndarray, saliency: np.ndarray, comments: Iterable[str] = ()
) -> bytes:
    """Encodes Nx3 points, Nx3 uint8 colours and N values. Each comment is one line of ASCII."""
    header = [
        "ply",
        "format binary_little_endian 1.0",
        *(f"comment {comment}" for comment in comments),
        f"element vertex {len(points)}",
        *(f"property {kind} {name}" for name, kind in PROPERTIES.items()),
        "end_header\n",
    ]
    vertices = np.rec.fromarrays([*points.T, *colours.T, saliency], dtype=VERTEX)
    return "\n".join(header).encode("ascii") + vertices.tobytes()
