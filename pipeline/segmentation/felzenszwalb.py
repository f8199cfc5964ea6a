"""Graph-based segmentation (Felzenszwalb and Huttenlocher, 2004) of a three-channel picture."""

import cv2
import numpy as np
from numpy import uint64

from pipeline.compiled import compiled, prefetch

# Right, down, down and right, up and right: each pair of 8-neighbours once.
_DOWN = np.array([0, 1, 1, -1])
_ACROSS = np.array([1, 0, 1, 1])
# A pixel in its region's tree. At the root, `parent` holds the region's size, negated.
_NODE = np.dtype([("parent", np.int32), ("threshold", np.float32)], align=True)
_AHEAD = 8


def felzenszwalb(image: np.ndarray, scale: float, sigma: float, min_size: int) -> np.ndarray:
    """HxWx3 floats to HxW int32 labels, numbered from 0 as they first appear row by row.

    `scale` is the paper's k, in the picture's own units; larger gives larger regions. `sigma`
    (pixels, above 0) blurs first. Regions under `min_size` pixels join their most alike neighbour.
    """
    smooth = cv2.GaussianBlur(
        image.astype(np.float32, copy=False), (0, 0), sigma, borderType=cv2.BORDER_REPLICATE
    )
    height, width = image.shape[:2]
    edges = _edges(smooth)
    edges.sort()
    nodes = np.empty(height * width, _NODE)
    nodes["parent"], nodes["threshold"] = -1, scale
    _unite(edges, _DOWN * width + _ACROSS, nodes, float(scale), min_size)
    return _labels(nodes).reshape(height, width)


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
    edges: np.ndarray, strides: np.ndarray, nodes: np.ndarray, scale: float, min_size: int
) -> None:
    # Edges that were refused move to the front: only they can matter to the second pass.
    refused = 0
    for at in range(len(edges)):
        a, b = _regions(edges, at, strides, nodes)
        if a != b:
            weight = np.int32(edges[at] >> 32).view(np.float32)
            if weight <= nodes[a].threshold and weight <= nodes[b].threshold:
                root = nodes[_join(a, b, nodes)]
                root.threshold = weight + np.float32(scale) / np.float32(-root.parent)
            else:
                edges[refused] = edges[at]
                refused += 1
    for at in range(refused):
        a, b = _regions(edges, at, strides, nodes)
        if a != b and min(-nodes[a].parent, -nodes[b].parent) < min_size:
            _join(a, b, nodes)


@compiled()
def _labels(nodes: np.ndarray) -> np.ndarray:
    labels = np.full(len(nodes), -1, np.int32)
    count = 0
    for pixel in range(len(nodes)):
        root = _root(uint64(pixel), nodes)
        if labels[root] < 0:
            labels[root] = count
            count += 1
        labels[pixel] = labels[root]
    return labels


@compiled(inline="always")
def _regions(
    edges: np.ndarray, at: int, strides: np.ndarray, nodes: np.ndarray
) -> tuple[uint64, uint64]:
    """The roots of one edge's ends.

    Sorted edges jump about the picture, and a large one outgrows the processor's cache. So the
    ends of a later edge are fetched ahead, and then their parents.
    """
    last = len(edges) - 1
    first, second = _ends(edges[min(at + 2 * _AHEAD, last)], strides)
    prefetch(nodes, first)
    prefetch(nodes, second)
    first, second = _ends(edges[min(at + _AHEAD, last)], strides)
    prefetch(nodes, uint64(max(nodes[first].parent, 0)))
    prefetch(nodes, uint64(max(nodes[second].parent, 0)))
    first, second = _ends(edges[at], strides)
    return _root(first, nodes), _root(second, nodes)


@compiled(inline="always")
def _ends(edge: int, strides: np.ndarray) -> tuple[uint64, uint64]:
    pixel = (edge & 0xFFFFFFFF) >> 2
    return uint64(pixel), uint64(pixel + strides[edge & 3])


@compiled(inline="always")
def _root(pixel: uint64, nodes: np.ndarray) -> uint64:
    while nodes[pixel].parent >= 0:
        parent = uint64(nodes[pixel].parent)
        if nodes[parent].parent >= 0:
            nodes[pixel].parent = nodes[parent].parent
        pixel = uint64(nodes[pixel].parent)
    return pixel


@compiled(inline="always")
def _join(a: uint64, b: uint64, nodes: np.ndarray) -> uint64:
    if nodes[a].parent > nodes[b].parent:
        a, b = b, a
    nodes[a].parent += nodes[b].parent
    nodes[b].parent = a
    return a
