"""Region growing over a depth image's normals (Rabbani et al., 2006)."""

import math

import numpy as np

from pipeline.compiled import compiled
from pipeline.frame import Intrinsics

NO_REGION = -1

# A point's neighbours are those of the pixels this near...
_REACH = 2
# ...that are also near in space, counted in pixels' footprints, so that no region spans a gap.
_FOOTPRINTS = 8.0
# A point this far (metres) off its neighbour's plane joins the region but does not extend it.
_RESIDUAL = 0.05


def grow_regions(
    points: np.ndarray,
    normals: np.ndarray,
    curvature: np.ndarray,
    intrinsics: Intrinsics,
    angle: float = 30.0,
    step: float = 0.0,
) -> np.ndarray:
    """HxW int32 labels from 0, and NO_REGION where a pixel has no normal.

    Each region starts at the flattest free point and takes in neighbours whose normals lie within
    `angle` degrees of that point's. `step` is the depth's rounding (see `cloud.depth_step`).
    """
    # Sixteen bits are finer than curvature's noise, and NumPy sorts them in linear time.
    flatness = np.nan_to_num(curvature.ravel() * (3 * 65535), nan=65535).clip(0, 65535)
    return _grow(
        np.ascontiguousarray(points, np.float32),
        np.ascontiguousarray(normals, np.float32),
        np.argsort(flatness.astype(np.uint16), kind="stable"),
        math.cos(math.radians(angle)),
        2 * _FOOTPRINTS / (intrinsics.fx + intrinsics.fy),
        1.5 * step,
    )


@compiled()
def _grow(
    points: np.ndarray,
    normals: np.ndarray,
    seeds: np.ndarray,
    least_cosine: float,
    gap_per_metre: float,
    rounding: float,
) -> np.ndarray:
    height, width, _ = points.shape
    labels = np.full((height, width), NO_REGION, np.int32)
    queue = np.empty((height * width, 2), np.int32)
    region = 0
    for seed in seeds:
        row, column = seed // width, seed % width
        if labels[row, column] != NO_REGION or math.isnan(normals[row, column, 0]):
            continue
        sx, sy, sz = normals[row, column, 0], normals[row, column, 1], normals[row, column, 2]
        labels[row, column] = region
        queue[0, 0], queue[0, 1] = row, column
        head, tail = 0, 1
        while head < tail:
            row, column = queue[head, 0], queue[head, 1]
            head += 1
            x, y, z = points[row, column, 0], points[row, column, 1], points[row, column, 2]
            nx, ny, nz = normals[row, column, 0], normals[row, column, 1], normals[row, column, 2]
            gap = gap_per_metre * z + rounding
            for r in range(max(row - _REACH, 0), min(row + _REACH + 1, height)):
                for c in range(max(column - _REACH, 0), min(column + _REACH + 1, width)):
                    if labels[r, c] != NO_REGION:
                        continue
                    cosine = normals[r, c, 0] * sx + normals[r, c, 1] * sy + normals[r, c, 2] * sz
                    dx, dy, dz = points[r, c, 0] - x, points[r, c, 1] - y, points[r, c, 2] - z
                    if abs(cosine) >= least_cosine and dx * dx + dy * dy + dz * dz <= gap * gap:
                        labels[r, c] = region
                        if abs(nx * dx + ny * dy + nz * dz) <= _RESIDUAL + rounding:
                            queue[tail, 0], queue[tail, 1] = r, c
                            tail += 1
        region += 1
    return labels
