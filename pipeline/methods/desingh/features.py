"""The 80 features of a region (Desingh et al., 2013, section 4), as one row for each region.

None changes with the picture's resolution.
"""

import cv2
import numpy as np
from scipy.ndimage import find_objects
from scipy.spatial import KDTree

from pipeline.frame import Intrinsics
from pipeline.methods.desingh.surfaces import Surfaces
from pipeline.segmentation.regions import Regions

_COLOUR_BINS = 5
_NEIGHBOURS = 10
_TILT_BINS, _TILT_BIN_DEGREES = 20, 5
# Metres. A plane that faces the camera has no thickness to divide by.
_LEAST_LENGTH = 0.01
# The scene's box leaves out this share of points at each end: a doorway would stretch it.
_OUTLYING_SHARE = 0.01


def colour_histogram(regions: Regions, rgb: np.ndarray) -> np.ndarray:
    """30: the share of pixels in five equal bins of each of R, G, B, H, S and V."""
    bin_of = (np.arange(256) * _COLOUR_BINS // 256).astype(np.uint8)
    channels = (*cv2.split(rgb), *cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV_FULL)))
    counts = [regions.histograms(cv2.LUT(channel, bin_of), _COLOUR_BINS) for channel in channels]
    return np.hstack(counts) / regions.sizes[:, None]


def compactness(regions: Regions) -> np.ndarray:
    """1: perimeter over area in the picture, whose own area is 1."""
    labels, around = regions.labels, np.pad(regions.labels, 1, constant_values=-1)
    neighbours = around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]
    open_sides = np.array([side != labels for side in neighbours]).sum(axis=0, dtype=np.uint8)
    return regions.means(open_sides)[:, None] * np.sqrt(labels.size)


def dimensionality(surfaces: Surfaces) -> np.ndarray:
    """2: the shortest and the middle side of the surface's box, over the longest."""
    sides = np.sort(_sides(surfaces), axis=1)
    return sides[:, :2] / sides[:, 2:]


def perspective(surfaces: Surfaces, intrinsics: Intrinsics) -> np.ndarray:
    """8: the surface's extent in the picture, in focal lengths, over its extent in metres.

    Height over the box's x, y and z sides; width over the same; diagonal over diagonal; and area
    over that of the box's largest face.
    """
    first, beyond = _picture_boxes(np.where(surfaces.grown, surfaces.regions.labels, -1))
    seen = (beyond - first) / (intrinsics.fy, intrinsics.fx)
    sides = _sides(surfaces)
    return np.column_stack(
        [
            seen[:, :1] / sides,
            seen[:, 1:] / sides,
            np.linalg.norm(seen, axis=1) / np.linalg.norm(sides, axis=1),
            seen.prod(axis=1) / np.sort(sides, axis=1)[:, 1:].prod(axis=1),
        ]
    )


def discontinuities(surfaces: Surfaces) -> np.ndarray:
    """10: metres from the centroid to the nearest others, rising. Too few repeat the farthest."""
    centroids = surfaces.centroids
    ranks = np.minimum(np.arange(_NEIGHBOURS) + 2, len(centroids))  # The first is itself.
    return KDTree(centroids).query(centroids, k=ranks.tolist())[0].clip(_LEAST_LENGTH)


def size_and_location(surfaces: Surfaces) -> np.ndarray:
    """9: the box's sides, low corner and high corner in x, y and z; the scene's box is 0 to 1."""
    points = np.ascontiguousarray(surfaces.grown_points.T)
    start, end = np.quantile(points, [_OUTLYING_SHARE, 1 - _OUTLYING_SHARE], axis=1)
    span = (end - start).clip(_LEAST_LENGTH)
    low, high = surfaces.boxes
    return np.hstack([(high - low) / span, (low - start) / span, (high - start) / span])


def verticality(surfaces: Surfaces) -> np.ndarray:
    """20: the share of normals in each 5 degrees from the optical axis; the last bin is open."""
    facing = np.nan_to_num(-surfaces.normals[..., 2][surfaces.grown]).clip(-1, 1)
    bins = (np.degrees(np.arccos(facing)) / _TILT_BIN_DEGREES).astype(int).clip(0, _TILT_BINS - 1)
    counts = Regions(surfaces.regions.labels[surfaces.grown]).histograms(bins, _TILT_BINS)
    return counts / surfaces.sizes[:, None]


def picture_position(regions: Regions) -> np.ndarray:
    """9, standing in for `size_and_location` without depth; the picture's sides are 1.

    By row and column: the box's sides, its two corners, and the centroid. Then the area's root.
    """
    first, beyond = _picture_boxes(regions.labels)
    centroids = np.column_stack([regions.means(axis) + 0.5 for axis in regions.coordinates])
    pairs = [pair / regions.labels.shape for pair in (beyond - first, first, beyond, centroids)]
    return np.column_stack([*pairs, np.sqrt(regions.sizes / regions.labels.size)])


def _sides(surfaces: Surfaces) -> np.ndarray:
    low, high = surfaces.boxes
    return (high - low).clip(_LEAST_LENGTH)


def _picture_boxes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each label's first row and column, and those just beyond its last. -1 is no label."""
    boxes = np.array([[(s.start, s.stop) for s in box] for box in find_objects(labels + 1)])
    return boxes[..., 0], boxes[..., 1]
