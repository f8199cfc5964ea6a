"""Reads organised point clouds, as PCD or PLY: a point for every pixel, row by row.

The points are in the camera's own coordinates. The picture's size and the camera are recovered from
them, since a PLY file states neither.
"""

import io
import math
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.depth import METRES, MILLIMETRES
from pipeline.formats.pictures import MAX_FILE_BYTES, require_few_pixels, require_file_size_limit
from pipeline.formats.problems import parsing
from pipeline.formats.stored import StoredArray
from pipeline.frame import Intrinsics

PLY_SIGNATURE = b"ply"
SIGNATURES = (b"# .PCD", b"VERSION", PLY_SIGNATURE)
PCD_HEADER_LINES = 30
# The Point Cloud Library writes an element without properties, on which trimesh fails.
EMPTY_PLY_ELEMENT = re.compile(rb"element \w+ 0\s+(property .*\n)*")
POINTS_TO_FIT = 5000
WIDEST_ASPECT = 8
# Root mean square. Lens distortion stays below it; a wrong grid or a moved cloud lies far above.
MOST_ERROR_PER_SIDE = 0.01


@dataclass(frozen=True, eq=False)
class Grid:
    """A cloud as a picture: HxW depth, HxWx3 colours if it has any, and the fitted camera."""

    depth: np.ndarray
    rgb: np.ndarray | None
    camera: Intrinsics


def read_depth(path: Path) -> StoredArray:
    grid = _grid(path, path.stat().st_mtime_ns)
    return StoredArray(grid.depth, camera=grid.camera, usual_scales=(METRES, MILLIMETRES))


def read_colour(path: Path) -> StoredArray:
    if (rgb := _grid(path, path.stat().st_mtime_ns).rgb) is None:
        raise InputError("the cloud has no colours: put a picture of the same name beside it")
    return StoredArray(rgb)


@lru_cache(maxsize=1)  # a scene's picture and its depth are asked for one after the other
def _grid(path: Path, changed: int) -> Grid:
    require_file_size_limit(path)
    with path.open("rb") as file:
        is_ply = file.read(3) == PLY_SIGNATURE
    points, colours = _read_ply(path) if is_ply else _read_pcd(path)
    require_few_pixels((len(points),))
    is_known = np.isfinite(points).all(axis=1) & (points[:, 2] != 0)
    width, camera = _pinhole(points, np.flatnonzero(is_known))
    # Graphics programs look along -z.
    depth = np.where(is_known, np.abs(points[:, 2]), 0).reshape(-1, width)
    return Grid(depth, None if colours is None else colours.reshape(-1, width, 3), camera)


def _pinhole(points: np.ndarray, known: np.ndarray) -> tuple[int, Intrinsics]:
    """Returns the picture's width, and the pinhole camera that best explains the points."""
    count = len(points)
    places = np.random.default_rng(0).choice(known, min(len(known), POINTS_TO_FIT), replace=False)
    across, down = points[places, :2].T.astype(float) / np.abs(points[places, 2])
    narrowest, widest = math.isqrt(count // WIDEST_ASPECT), math.isqrt(count * WIDEST_ASPECT)
    fits = []
    for width in range(max(narrowest, 2), widest + 1):
        if count % width == 0:
            fx, cx, error_x = _line(across, places % width)
            fy, cy, error_y = _line(down, places // width)
            error = max(error_x / width, error_y / (count // width))
            fits.append((error, width, Intrinsics(fx, fy, cx, cy)))
    if not fits or (best := min(fits, key=lambda fit: fit[0]))[0] > MOST_ERROR_PER_SIDE:
        raise InputError(
            "the cloud is not organised: it needs a point for every pixel, row by row, in the "
            "camera's own coordinates, with NaN or 0 where depth is missing"
        )
    return best[1], best[2]


def _line(tangents: np.ndarray, pixels: np.ndarray) -> tuple[float, float, float]:
    """Fits one axis, and returns its focal length, its centre and the error in pixels."""
    if len(pixels) < 3 or not np.ptp(pixels) or not np.ptp(tangents):
        return 0, 0, math.inf
    (focal, centre), *_ = np.linalg.lstsq(np.vander(tangents, 2), pixels)
    error = np.sqrt(np.mean((focal * tangents + centre - pixels) ** 2))
    return round(abs(float(focal)), 3), round(float(centre), 3), float(error)


def _read_pcd(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Returns a PCD file's Nx3 coordinates, and its Nx3 uint8 colours if it has any."""
    from pypcd4 import Encoding, MetaData, PointCloud

    with parsing("PCD"), path.open("rb") as file:
        lines = [line.decode("latin-1").strip() for line in islice(file, PCD_HEADER_LINES)]
        last = [line[:4] for line in lines].index("DATA")
        header = MetaData.parse_header(lines[: last + 1])
        require_few_pixels((header.points,))
        if header.points * np.dot(header.size, header.count) > MAX_FILE_BYTES:
            raise InputError(f"the cloud unpacks to more than {MAX_FILE_BYTES / 10**9:g} GB")
        file.seek(0)
        if header.data == Encoding.ASCII:  # pypcd4 takes nothing but single spaces between values
            fields = np.loadtxt(file, header.build_dtype(), skiprows=last + 1, ndmin=1)
        else:
            fields = PointCloud.from_fileobj(file).pc_data
        if len(fields) != header.points:
            raise ValueError(f"{len(fields)} of {header.points} points")
        points = np.column_stack([fields[axis] for axis in "xyz"])
        packed = next((fields[name] for name in ("rgb", "rgba") if name in header.fields), None)
        if packed is None:
            return points, None
        # Whatever type the header gives them, the four bytes are blue, green, red and alpha.
        return points, np.ascontiguousarray(packed).view(np.uint8).reshape(len(points), 4)[:, 2::-1]


def _read_ply(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Returns a PLY file's Nx3 coordinates, and its Nx3 uint8 colours if it has any."""
    from trimesh.exchange.ply import load_ply
    from trimesh.visual.color import to_rgba

    with parsing("PLY"):
        header, end, body = path.read_bytes().partition(b"end_header")
        file = io.BytesIO(EMPTY_PLY_ELEMENT.sub(b"", header) + end + body)
        loaded = load_ply(file, fix_texture=False, skip_materials=True, prefer_color="vertex")
        points, colours = loaded["vertices"], loaded.get("vertex_colors")
        if len(points) != (stated := loaded["metadata"]["_ply_raw"]["vertex"]["length"]):
            raise ValueError(f"{len(points)} of {stated} points")
        return points, None if colours is None else to_rgba(colours)[:, :3]
