"""SLIC superpixels (Achanta et al. 2012) under the five-term distance of Meena et al., Eq. 3."""

import math
from typing import NamedTuple

import numpy as np

from pipeline.compiled import compiled
from pipeline.segmentation.connectivity import one_piece_each

_ROUNDS = 8
# The planes of a pixel's features, and the columns of a centre's.
_L, _A, _B, _X, _Y, _Z, _NX, _NY, _NZ, _AZIMUTH, _ELEVATION = range(11)
_ROW, _COLUMN = 9, 10


class Scales(NamedTuple):
    """The difference in each feature that costs as much as one grid interval in the picture."""

    colour: float = 10.0  # m, in Lab units
    position: float = 3.0  # a, in grid intervals as seen at the centre's depth
    angle: float = 1.0  # b and d, in radians


def modified_slic(
    lab: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    focal: float,
    count: int,
    scales: Scales = Scales(),  # noqa: B008
) -> np.ndarray:
    """`count` connected superpixels (fewer if one loses its pixels), as HxW int32 labels from 0.

    `lab`, `points` (metres) and unit `normals` are HxWx3 and have no gaps; `focal` is in pixels.
    """
    height, width = lab.shape[:2]
    count = min(count, height * width)
    labels, interval = _grid(height, width, count)

    planes = np.empty((11, height, width), np.float32)
    for first, feature in ((_L, lab), (_X, points), (_NX, normals)):
        planes[first : first + 3] = np.moveaxis(feature, 2, 0)
    planes[_AZIMUTH] = np.arctan2(planes[_NX], -planes[_NZ])
    planes[_ELEVATION] = np.arcsin(np.clip(planes[_NY], -1, 1))

    for _ in range(_ROUNDS):
        # A quarter of the pixels place a centre as well as all do, unless there are few.
        centres = _centres(planes, labels, count, 2 if interval >= 12 else 1)
        _assign(planes, centres, labels, interval, float(focal), *map(float, scales))
    return one_piece_each(labels)


def _grid(height: int, width: int, count: int) -> tuple[np.ndarray, float]:
    """Labels for exactly `count` cells, in bands, and the longest side of a cell in pixels."""
    bands = round(math.sqrt(count * height / width))
    bands = min(max(bands, math.ceil(count / width)), height, count)
    firsts = np.arange(bands + 1) * count // bands
    cells = np.diff(firsts)
    by_band = firsts[:-1, None] + np.arange(width) * cells[:, None] // width
    labels = by_band.astype(np.int32)[np.arange(height) * bands // height]
    return labels, max(height / bands, width / int(cells.min()))


@compiled()
def _centres(planes: np.ndarray, labels: np.ndarray, count: int, stride: int) -> np.ndarray:
    """The mean colour, point, normal, row and column of each cluster that has pixels."""
    sums = np.zeros((count, 11))
    sizes = np.zeros((count, 1))
    for row in range(0, labels.shape[0], stride):
        for column in range(0, labels.shape[1], stride):
            label = labels[row, column]
            for feature in range(_NZ + 1):
                sums[label, feature] += planes[feature, row, column]
            sums[label, _ROW] += row
            sums[label, _COLUMN] += column
            sizes[label, 0] += 1
    return (sums / np.maximum(sizes, 1)).astype(np.float32)


@compiled(fastmath=True, error_model="numpy")
def _assign(
    planes: np.ndarray,
    centres: np.ndarray,
    labels: np.ndarray,
    interval: float,
    focal: float,
    colour_scale: float,
    position_scale: float,
    angle_scale: float,
) -> None:
    """Gives each pixel to the closest centre within one grid interval, if there is one."""
    height, width = labels.shape
    least = np.full((height, width), 1e30, np.float32)
    single = np.float32  # Double precision would halve the vector width.
    per_colour, per_pixel = single(1 / colour_scale), single(1 / interval)
    per_elevation, turn = single(1 / angle_scale), single(2 * math.pi)
    for label in range(len(centres)):
        light, a, b, x, y, z, nx, ny, nz, centre_row, centre_column = centres[label]
        if z == 0:  # It has lost all its pixels.
            continue
        per_metre = single(focal / (position_scale * interval * z))
        azimuth = single(math.atan2(nx, -nz))
        elevation = single(math.atan2(ny, math.hypot(nx, nz)))
        # Near the poles (floors, ceilings) a wide swing of azimuth is only a small turn.
        per_azimuth = single(math.cos(elevation) / angle_scale)
        left = max(int(centre_column - interval), 0)
        right = min(int(centre_column + interval) + 2, width)
        top, bottom = (
            max(int(centre_row - interval), 0),
            min(int(centre_row + interval) + 2, height),
        )
        for row in range(top, bottom):
            rise = (single(row) - centre_row) ** 2
            # Unsigned indices spare the check for negative ones, which stops vectorisation.
            for column in range(np.uint64(left), np.uint64(right)):
                colour = (
                    (planes[_L, row, column] - light) ** 2
                    + (planes[_A, row, column] - a) ** 2
                    + (planes[_B, row, column] - b) ** 2
                )
                position = (
                    (planes[_X, row, column] - x) ** 2
                    + (planes[_Y, row, column] - y) ** 2
                    + (planes[_Z, row, column] - z) ** 2
                )
                swing = abs(planes[_AZIMUTH, row, column] - azimuth)
                distance = (
                    np.sqrt(colour) * per_colour
                    + np.sqrt(rise + (single(np.int32(column)) - centre_column) ** 2) * per_pixel
                    + np.sqrt(position) * per_metre
                    + min(swing, turn - swing) * per_azimuth
                    + abs(planes[_ELEVATION, row, column] - elevation) * per_elevation
                )
                if distance < least[row, column]:
                    least[row, column] = distance
                    labels[row, column] = label
