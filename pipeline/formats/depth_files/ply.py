"""PLY, as text or binary."""

import io
import re
from pathlib import Path

import numpy as np

from pipeline.formats.problems import parsing

SIGNATURES = (b"ply",)
# The Point Cloud Library writes one without properties, on which trimesh fails.
EMPTY_ELEMENT = re.compile(rb"element \w+ 0\s+(property .*\n)*")


def read_points(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Nx3 coordinates, and Nx3 uint8 colours if there are any."""
    from trimesh.exchange.ply import load_ply
    from trimesh.visual.color import to_rgba

    with parsing("PLY"):
        header, end, body = path.read_bytes().partition(b"end_header")
        file = io.BytesIO(EMPTY_ELEMENT.sub(b"", header) + end + body)
        loaded = load_ply(file, fix_texture=False, skip_materials=True, prefer_color="vertex")
        points, colours = loaded["vertices"], loaded.get("vertex_colors")
        if len(points) != (stated := loaded["metadata"]["_ply_raw"]["vertex"]["length"]):
            raise ValueError(f"{len(points)} of {stated} points")
        return points, None if colours is None else to_rgba(colours)[:, :3]
