"""Graph-based segmentation (Felzenszwalb and Huttenlocher, 2004) of a three-channel picture."""

import cv2
import numpy as np

from pipeline.compiled import compiled

# Right, down, down and right, up and right: each pair of 8-neighbours once.
_DOWN = np.array([0, 1, 1, -1])
_ACROSS = np.array([1, 0, 1, 1])


def felzenszwalb(image: np.ndarray, scale: float, sigma: float, min_size: int) -> np.ndarray:
    """HxWx3 floats to HxW int32 labels, numbered from 0 as they first appear row by row.

    `scale` is the paper's k, in the picture's own units; larger gives larger regions. `sigma`
    (pixels, above 0) blurs first. Regions under `min_size` pixels join their most alike neighbour.
    """
    smooth = cv2.GaussianBlur(
        image.astype(np.float32, copy=False), (0, 0), sigma, borderType=cv2.BORDER_REPLICATE
    )
    edges = _edges(smooth)
    edges.sort()
    height, width = image.shape[:2]
    labels = _unite(edges, _DOWN * width + _ACROSS, height * width, float(scale), min_size)
    return labels.reshape(height, width)


@compiled()
def _edges(image: np.ndarray) -> np.ndarray:
    """One int64 an edge: the weight's bits above 4 * pixel + direction.

    Positive floats order as their bits do, so a plain sort replaces a far slower argsort.
    """
    height, width, _ = image.shape
    edges = np.empty(4 * height * width, np.int64)
    count = 0
    for row in range(height):
        for column in range(width):
            for direction in range(4):
                r, c = row + _DOWN[direction], column + _ACROSS[direction]
                if 0 <= r < height and c < width:
                    squares = np.float32(0)
                    for channel in range(3):
                        squares += (image[row, column, channel] - image[r, c, channel]) ** 2
                    bits = np.int64(np.float32(np.sqrt(squares)).view(np.int32))
                    edges[count] = bits << 32 | 4 * (row * width + column) + direction
                    count += 1
    return edges[:count]


@compiled()
def _unite(
    edges: np.ndarray, strides: np.ndarray, pixels: int, scale: float, min_size: int
) -> np.ndarray:
    parent = np.arange(pixels, dtype=np.int32)
    size = np.ones(pixels, np.int32)
    threshold = np.full(pixels, scale, np.float32)
    # Edges that were refused move to the front: only they can matter to the second pass.
    refused = 0
    for edge in edges:
        a, b = _ends(edge, strides, parent)
        if a != b:
            weight = np.int32(edge >> 32).view(np.float32)
            if weight <= threshold[a] and weight <= threshold[b]:
                root = _join(a, b, parent, size)
                threshold[root] = weight + np.float32(scale) / np.float32(size[root])
            else:
                edges[refused] = edge
                refused += 1
    for edge in edges[:refused]:
        a, b = _ends(edge, strides, parent)
        if a != b and min(size[a], size[b]) < min_size:
            _join(a, b, parent, size)

    labels = np.full(pixels, -1, np.int32)
    count = 0
    for pixel in range(pixels):
        root = _root(pixel, parent)
        if labels[root] < 0:
            labels[root] = count
            count += 1
        labels[pixel] = labels[root]
    return labels


@compiled(inline="always")
def _ends(edge: int, strides: np.ndarray, parent: np.ndarray) -> tuple[int, int]:
    pixel = (edge & 0xFFFFFFFF) >> 2
    return _root(pixel, parent), _root(pixel + strides[edge & 3], parent)


@compiled(inline="always")
def _root(pixel: int, parent: np.ndarray) -> int:
    while parent[pixel] != pixel:
        parent[pixel] = parent[parent[pixel]]
        pixel = parent[pixel]
    return pixel


@compiled(inline="always")
def _join(a: int, b: int, parent: np.ndarray, size: np.ndarray) -> int:
    if size[a] < size[b]:
        a, b = b, a
    parent[b] = a
    size[a] += size[b]
    return a
