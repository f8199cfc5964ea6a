"""Surface normals and curvature from the points within a radius, found on the image grid."""

import math

import numpy as np

from pipeline.compiled import compiled
from pipeline.frame import Intrinsics

# A ball is sampled at no more than this many pixels either side of its centre, so a pixel costs
# the same however near it is and however large the picture.
_REACH = 4
_DISC = np.array(
    [
        (down, across)
        for down in range(-_REACH, _REACH + 1)
        for across in range(-_REACH, _REACH + 1)
        if down**2 + across**2 <= _REACH**2
    ]
)
# A ball narrower than this many pixels holds too few points for a plane.
_LEAST_PIXELS = 2.5
# Over fewer depth steps than this, a slope looks like a staircase.
_LEAST_STEPS = 3


def estimate_normals(
    points: np.ndarray, intrinsics: Intrinsics, radius: float = 0.03, step: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Fits a plane to the points within `radius` metres of each of the HxWx3 `points`.

    Returns HxWx3 float32 unit normals that face the camera, and HxW float32 curvature: the least
    eigenvalue's share of the three, from 0 (flat) to 1/3. Both are NaN where the point is missing
    or its neighbours span no plane. The radius widens where it would cover under 2.5 pixels, or
    under three times `step` (see `cloud.depth_step`).
    """
    normals = np.full(points.shape, np.nan, np.float32)
    curvature = np.full(points.shape[:2], np.nan, np.float32)
    _fit_planes(
        np.ascontiguousarray(points, np.float32),
        float(intrinsics.fx + intrinsics.fy) / 2,
        float(max(radius, _LEAST_STEPS * step)),
        normals,
        curvature,
    )
    return normals, curvature


@compiled(error_model="numpy")
def _fit_planes(
    points: np.ndarray, focal: float, radius: float, normals: np.ndarray, curvature: np.ndarray
) -> None:
    height, width = curvature.shape
    offsets = np.empty(2 * _REACH + 1, np.int64)
    for row in range(height):
        for column in range(width):
            x, y, z = points[row, column, 0], points[row, column, 1], points[row, column, 2]
            if not z > 0:
                continue
            pixels = max(radius * focal / z, _LEAST_PIXELS)
            limit = (pixels * z / focal) ** 2
            stride = min(max(pixels / (_REACH + 0.5), 1.0), max(height, width) / (4 * _REACH) + 1)
            for i in range(_REACH + 1):
                offsets[_REACH + i] = int(i * stride + 0.5)
                offsets[_REACH - i] = -offsets[_REACH + i]
            n = sx = sy = sz = xx = xy = xz = yy = yz = zz = 0.0
            for i in range(len(_DISC)):
                r = row + offsets[_REACH + _DISC[i, 0]]
                c = column + offsets[_REACH + _DISC[i, 1]]
                if r < 0 or r >= height or c < 0 or c >= width:
                    continue
                dx, dy, dz = points[r, c, 0] - x, points[r, c, 1] - y, points[r, c, 2] - z
                if dx * dx + dy * dy + dz * dz <= limit:
                    n += 1
                    sx, sy, sz = sx + dx, sy + dy, sz + dz
                    xx, xy, xz = xx + dx * dx, xy + dx * dy, xz + dx * dz
                    yy, yz, zz = yy + dy * dy, yz + dy * dz, zz + dz * dz
            if n < 3:
                continue
            nx, ny, nz, share = _least_axis(
                xx - sx * sx / n,
                xy - sx * sy / n,
                xz - sx * sz / n,
                yy - sy * sy / n,
                yz - sy * sz / n,
                zz - sz * sz / n,
            )
            sign = -1.0 if nx * x + ny * y + nz * z > 0 else 1.0
            normals[row, column, 0] = sign * nx
            normals[row, column, 1] = sign * ny
            normals[row, column, 2] = sign * nz
            curvature[row, column] = share


@compiled(error_model="numpy")
def _least_axis(
    xx: float, xy: float, xz: float, yy: float, yz: float, zz: float
) -> tuple[float, float, float, float]:
    """A scatter matrix's unit eigenvector of least eigenvalue, and that value over the trace."""
    scale = 1 / (xx + yy + zz)
    xx, xy, xz, yy, yz, zz = xx * scale, xy * scale, xz * scale, yy * scale, yz * scale, zz * scale
    minors = xx * yy + xx * zz + yy * zz - xy * xy - xz * xz - yz * yz
    if not minors > 1e-6:  # The points lie on a line.
        return math.nan, math.nan, math.nan, math.nan
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    # Newton's method rises from 0 to the characteristic cubic's first root without overshooting.
    least = 0.0
    for _ in range(20):
        value = ((least - 1) * least + minors) * least - determinant
        rise = -value / ((3 * least - 2) * least + minors)
        if not rise > 1e-7:
            break
        least += rise
    xx, yy, zz = xx - least, yy - least, zz - least
    # Every row of the adjugate is now along the eigenvector; the longest is the most exact.
    ax, ay, az = yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy
    if ax >= ay and ax >= az:
        nx, ny, nz = ax, xz * yz - xy * zz, xy * yz - xz * yy
    elif ay >= az:
        nx, ny, nz = xz * yz - xy * zz, ay, xy * xz - yz * xx
    else:
        nx, ny, nz = xy * yz - xz * yy, xy * xz - yz * xx, az
    scale = 1 / math.sqrt(nx * nx + ny * ny + nz * nz)
    return nx * scale, ny * scale, nz * scale, least if scale < math.inf else math.nan
