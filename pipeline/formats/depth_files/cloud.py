"""Organised point clouds: a point for every pixel, row by row, in the camera's own space.

The grid and the camera are recovered from the points, since a PLY file states neither.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.depth import METRES, MILLIMETRES
from pipeline.formats.depth_files import pcd, ply
from pipeline.formats.pictures import require_bearable, require_few_pixels
from pipeline.formats.stored import Stored
from pipeline.frame import Intrinsics

SIGNATURES = (*pcd.SIGNATURES, *ply.SIGNATURES)
POINTS_TO_FIT = 5000
WIDEST_ASPECT = 8
# Root mean square. Lens distortion stays below it; a wrong grid or a moved cloud lies far above.
MOST_ERROR_PER_SIDE = 0.01


@dataclass(frozen=True, eq=False)
class Grid:
    depth: np.ndarray
    rgb: np.ndarray | None
    camera: Intrinsics


def read_depth(path: Path) -> Stored:
    grid = _grid(path, path.stat().st_mtime_ns)
    return Stored(grid.depth, camera=grid.camera, usual_scales=(METRES, MILLIMETRES))


def read_colour(path: Path) -> Stored:
    if (rgb := _grid(path, path.stat().st_mtime_ns).rgb) is None:
        raise InputError("the cloud has no colours: put a picture of the same name beside it")
    return Stored(rgb)


@lru_cache(maxsize=1)  # a scene's picture and its depth are asked for one after the other
def _grid(path: Path, changed: int) -> Grid:
    require_bearable(path)
    with path.open("rb") as file:
        is_ply = file.read(3) in ply.SIGNATURES
    points, colours = (ply if is_ply else pcd).read_points(path)
    require_few_pixels((len(points),))
    is_known = np.isfinite(points).all(axis=1) & (points[:, 2] != 0)
    width, camera = _pinhole(points, np.flatnonzero(is_known))
    # Graphics programs look along -z.
    depth = np.where(is_known, np.abs(points[:, 2]), 0).reshape(-1, width)
    return Grid(depth, None if colours is None else colours.reshape(-1, width, 3), camera)


def _pinhole(points: np.ndarray, known: np.ndarray) -> tuple[int, Intrinsics]:
    """Of all widths that divide the points, the one at which a pinhole camera explains them."""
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
    """The focal length and centre along one axis, and the error in pixels."""
    if len(pixels) < 3 or not np.ptp(pixels) or not np.ptp(tangents):
        return 0, 0, math.inf
    (focal, centre), *_ = np.linalg.lstsq(np.vander(tangents, 2), pixels)
    error = np.sqrt(np.mean((focal * tangents + centre - pixels) ** 2))
    return round(abs(float(focal)), 3), round(float(centre), 3), float(error)
