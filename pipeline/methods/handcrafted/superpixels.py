"""SLIC on colour alone (Achanta et al., 2012). scikit-image's would take most of DTM's time."""

import math

import numpy as np
from skimage.measure import label as connected_pieces

from pipeline.compiled import compiled
from pipeline.methods.classic.images import lab_of

_ROUNDS = 10
_COMPACTNESS = 20


def superpixels(rgb: np.ndarray, count: int) -> np.ndarray:
    """About `count` connected regions: HxW labels from 0, in reading order of first pixels."""
    height, width = rgb.shape[:2]
    interval = max(int(math.sqrt(height * width / count) + 0.5), 1)
    lab = np.ascontiguousarray(np.moveaxis(lab_of(rgb), 2, 0))
    rows, columns = np.meshgrid(_seeds(height, interval), _seeds(width, interval), indexing="ij")
    centres = np.vstack([lab[:, rows.ravel(), columns.ravel()], rows.ravel(), columns.ravel()])
    clusters = _cluster(lab, np.ascontiguousarray(centres.T, np.float32), interval)
    pieces = connected_pieces(clusters, background=-1, connectivity=1) - 1
    return _absorb_small_pieces(pieces, interval**2 // 4)[pieces]


def _seeds(side: int, interval: int) -> np.ndarray:
    count = max(side // interval, 1)
    return np.arange(count) * side // count + min(interval, side) // 2


@compiled(fastmath=True)
def _cluster(lab: np.ndarray, centres: np.ndarray, interval: int) -> np.ndarray:
    """k-means on 3xHxW colour and position, each centre reaching one interval in each direction."""
    _, height, width = lab.shape
    single = np.float32  # Double precision would halve the vector width.
    per_pixel = single((_COMPACTNESS / interval) ** 2)
    labels = np.zeros((height, width), np.int32)
    least = np.empty((height, width), np.float32)
    for _ in range(_ROUNDS):
        least[:] = 1e30
        for label in range(len(centres)):
            light, a, b, y, x = centres[label]
            left, right = max(int(x - interval), 0), min(int(x + interval), width)
            for row in range(max(int(y - interval), 0), min(int(y + interval), height)):
                rise = (single(row) - y) ** 2
                for column in range(np.uint64(left), np.uint64(right)):
                    distance = (
                        (lab[0, row, column] - light) ** 2
                        + (lab[1, row, column] - a) ** 2
                        + (lab[2, row, column] - b) ** 2
                        + (rise + (single(np.int32(column)) - x) ** 2) * per_pixel
                    )
                    if distance < least[row, column]:
                        least[row, column], labels[row, column] = distance, label
        _recentre(lab, labels, centres)
    return labels


@compiled()
def _recentre(lab: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> None:
    sums = np.zeros((len(centres), 6))
    height, width = labels.shape
    for row in range(height):
        end = 0
        while end < width:
            # A run of one label is added up in registers.
            start, label = end, labels[row, end]
            light, a, b = sums[label, 0], sums[label, 1], sums[label, 2]
            while end < width and labels[row, np.uint64(end)] == label:
                column = np.uint64(end)
                light += lab[0, row, column]
                a += lab[1, row, column]
                b += lab[2, row, column]
                end += 1
            sums[label, 0], sums[label, 1], sums[label, 2] = light, a, b
            sums[label, 3] += (end - start) * row
            sums[label, 4] += (end - start) * (start + end - 1) // 2
            sums[label, 5] += end - start
    for centre in np.flatnonzero(sums[:, 5]):
        for feature in range(5):
            centres[centre, feature] = sums[centre, feature] / sums[centre, 5]


@compiled()
def _absorb_small_pieces(pieces: np.ndarray, small: int) -> np.ndarray:
    """Each piece's label. A small one takes the label above its first pixel, or else left of it."""
    sizes = np.bincount(pieces.ravel())
    labels = np.full(len(sizes), -1, np.int64)
    labels[pieces[0, 0]], used = 0, 1
    for row in range(pieces.shape[0]):
        for column in range(pieces.shape[1]):
            piece = pieces[row, column]
            if labels[piece] >= 0:
                continue
            if sizes[piece] <= small:
                labels[piece] = labels[pieces[row - 1, column] if row else pieces[0, column - 1]]
            else:
                labels[piece] = used
                used += 1
    return labels
