"""From regions to pixels.

Every shape is scanned alike: it notes where each row of pixel centres enters it (+1) and leaves it
(-1). A pixel is covered where the sum along its row is not 0.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pipeline.outlines.runs import pixels_in_box

# Ground truth is keyed by this: raise it whenever a change moves a pixel.
RASTERISER_VERSION = 1
# Bounds the memory that a scribble over a large picture takes, and keeps the work in the cache.
ROWS_AT_ONCE = 8192
# Keeps a centre that is exactly a brush's radius away inside, whichever way the rounding falls.
BRUSH_SLACK = 1e-9

# Rows, the first column that each crossing affects, and the int16 steps.
Crossings = Iterator[tuple[np.ndarray, np.ndarray, np.ndarray | np.int16]]
ENTER, LEAVE = np.int16(1), np.int16(-1)


def rasterise(regions: Sequence[Mapping[str, Any]], width: int, height: int) -> np.ndarray:
    """HxW bool: the pixels whose centre lies in any of the regions.

    Inside an outline means a non-zero winding number, so a stroke that loops leaves no hole. A
    centre exactly on a left or top edge is inside, and one on a right or bottom edge is not; a
    brush includes its whole rim. An edit erases from its own region only.
    """
    mask = np.zeros((height, width), bool)
    for region in regions:
        layer = np.zeros_like(mask)
        for shape in [region, *region.get("edits", [])]:
            (_stamp if shape["tool"] == "mask" else _paint)(layer, shape)
        mask |= layer
    return mask


def winds_twice(points: Sequence[Sequence[float]], height: int) -> bool:
    """Whether the even-odd rule of other tools would leave a hole in this outline."""
    crossings = _outline_crossings(np.array(points, dtype=np.float64), height)
    rows, columns, steps = map(np.concatenate, zip(*crossings, strict=True))
    order = np.lexsort((columns, rows))
    windings = steps[order].cumsum()[:-1][np.diff(columns[order]) > 0]
    return bool(((windings != 0) & (windings % 2 == 0)).any())


def _stamp(layer: np.ndarray, shape: Mapping[str, Any]) -> None:
    left, top = shape["box"][:2]
    pixels = pixels_in_box(shape)[max(-top, 0) :, max(-left, 0) :]
    window = layer[max(top, 0) :, max(left, 0) :][: len(pixels), : pixels.shape[1]]
    window[pixels[: len(window), : window.shape[1]]] = not shape.get("erase")


def _paint(layer: np.ndarray, shape: Mapping[str, Any]) -> None:
    points = np.array(shape["points"], dtype=np.float64)
    reach = shape["radius"] + BRUSH_SLACK if shape["tool"] == "brush" else 0
    bounds = np.array([points.min(axis=0) - reach, points.max(axis=0) + reach])
    (left, top), (right, bottom) = _next_centre(bounds).clip(0, layer.shape[::-1])
    window = layer[top:bottom, left:right]
    if shape["tool"] == "box" or not window.size:
        window[:] = not shape.get("erase")
        return
    if shape["tool"] == "brush":
        crossings = _stroke_crossings(points, reach, len(layer))
    elif shape["tool"] == "ellipse":
        crossings = _ellipse_crossings(bounds, len(layer))
    else:
        crossings = _outline_crossings(points, len(layer))
    stride = right - left + 1
    steps = np.zeros(len(window) * stride, np.int16)
    for rows, columns, step in crossings:
        np.add.at(steps, (rows - top) * stride + (columns.clip(left, right) - left), step)
    covered = _running_sum_is_nonzero(steps).reshape(-1, stride)[:, :-1]
    if shape.get("erase"):
        window &= ~covered
    else:
        window |= covered


def _running_sum_is_nonzero(steps: np.ndarray) -> np.ndarray:
    """Few steps are not 0, so summing only those is several times as fast as `cumsum`."""
    changes = np.flatnonzero(steps != 0)
    is_inside = np.append(False, steps[changes].cumsum() != 0)
    return np.repeat(is_inside, np.diff(changes, prepend=0, append=len(steps)))


def _outline_crossings(points: np.ndarray, height: int) -> Crossings:
    following = np.roll(points, -1, axis=0)
    x0, y0, x1, y1 = _from_the_top(points, following)
    direction = np.where(following[:, 1] > points[:, 1], ENTER, LEAVE)
    dx, dy = x1 - x0, y1 - y0
    for edge, rows in _rows_of_edges(*_next_centre(np.array([y0, y1])).clip(0, height)):
        x = x0[edge] + (rows + 0.5 - y0[edge]) * dx[edge] / dy[edge]
        yield rows, _next_centre(x), direction[edge]


def _ellipse_crossings(bounds: np.ndarray, height: int) -> Crossings:
    (x, y), (x_radius, y_radius) = bounds.mean(axis=0), (bounds[1] - bounds[0]) / 2
    rows = np.arange(*_next_centre(bounds[:, 1]).clip(0, height))
    half_chord = x_radius * np.sqrt(np.maximum(1 - ((rows + 0.5 - y) / y_radius) ** 2, 0))
    yield rows, _next_centre(x - half_chord), ENTER
    yield rows, _next_centre(x + half_chord), LEAVE


def _stroke_crossings(points: np.ndarray, radius: float, height: int) -> Crossings:
    """A disc slides along each edge, and sweeps one span of each row.

    It reaches farthest to a side where the edge's normal of that length ends on the row, or, if
    there is no such place, at the nearer end of the edge.
    """
    starts, ends = (points[:-1], points[1:]) if len(points) > 1 else (points, points)
    x0, y0, x1, y1 = _from_the_top(starts, ends)
    dx, dy = x1 - x0, np.maximum(y1 - y0, 1e-100)  # a level edge needs no case of its own
    normal_y = radius * dx / np.hypot(dx, dy)
    first, stop = _next_centre(np.array([y0 - radius, y1 + radius])).clip(0, height)
    for edge, rows in _rows_of_edges(first, stop):
        below, rise = rows + 0.5 - y0[edge], dy[edge]
        start, run, normal = x0[edge], dx[edge], normal_y[edge]
        for side, step in ((-1, ENTER), (1, LEAVE)):
            along = ((below + side * normal) / rise).clip(0, 1)
            half_chord = np.sqrt(np.maximum(radius**2 - (below - along * rise) ** 2, 0))
            yield rows, _next_centre(start + along * run + side * half_chord), step


def _from_the_top(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """4xN, the upper end first, so that the direction of drawing cannot change the rounding."""
    descends = ends[:, 1:] > starts[:, 1:]
    return np.where(descends, np.hstack([starts, ends]), np.hstack([ends, starts])).T.copy()


def _rows_of_edges(first: np.ndarray, stop: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each edge's number beside each of its rows, in batches."""
    row_counts = stop - first
    batch = max(ROWS_AT_ONCE // max(row_counts.max(), 1), 1)
    for start in range(0, len(first), batch):
        counts = row_counts[start : start + batch]
        edge = np.repeat(np.arange(start, start + len(counts)), counts)
        offsets = first[start : start + batch] - (counts.cumsum() - counts)
        yield edge, np.arange(len(edge)) + np.repeat(offsets, counts)


def _next_centre(coordinates: np.ndarray) -> np.ndarray:
    """The first pixel whose centre is at or after each coordinate."""
    return np.ceil(coordinates - 0.5).astype(np.intp)
