"""From pixels to polygons that mean exactly those pixels, for tools that know no masks."""

from collections import defaultdict

import cv2
import numpy as np

Corner = tuple[int, int]


def polygons_of(mask: np.ndarray) -> list[list[list[int]]]:
    """Returns a polygon along the pixels' edges for each 8-connected part of an HxW bool mask.

    A hole is joined to the border around it by a seam of no width.
    """
    padded = np.pad(mask, 1)
    onward = _border_steps(padded)
    for x, y in _hole_corners(padded):
        end = y - 1
        while (x, end) not in onward:
            end -= 1
        onward[x, y].append((x, end))
        onward[x, end].append((x, y))
    return [_turns(_circuit(onward, start)) for start in list(onward) if onward[start]]


def _border_steps(padded: np.ndarray) -> dict[Corner, list[Corner]]:
    """Where one may go from each corner, with marked pixels to the right."""
    inside = padded[1:-1, 1:-1]
    sides = (
        (padded[:-2, 1:-1], (0, 0), (1, 0)),
        (padded[1:-1, 2:], (1, 0), (1, 1)),
        (padded[2:, 1:-1], (1, 1), (0, 1)),
        (padded[1:-1, :-2], (0, 1), (0, 0)),
    )
    onward = defaultdict(list)
    for neighbour, start, end in sides:
        for y, x in np.argwhere(inside & ~neighbour).tolist():
            onward[x + start[0], y + start[1]].append((x + end[0], y + end[1]))
    return dict(onward)


def _hole_corners(padded: np.ndarray) -> list[Corner]:
    """The top-left corner of each hole's first pixel."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((~padded).view(np.uint8), connectivity=4)
    return [
        (int((labels[top] == label).argmax()) - 1, top - 1)
        for label, top in enumerate(stats[:, cv2.CC_STAT_TOP].tolist())
        if label and top  # neither the marked pixels nor the outside
    ]


def _circuit(onward: dict[Corner, list[Corner]], start: Corner) -> np.ndarray:
    """Uses up every step that can be reached from `start`, by Hierholzer's algorithm."""
    path, circuit = [start], []
    while path:
        if ways := onward[path[-1]]:
            path.append(ways.pop())
        else:
            circuit.append(path.pop())
    return np.array(circuit[:0:-1])


def _turns(ring: np.ndarray) -> list[list[int]]:
    heading = np.sign(np.roll(ring, -1, axis=0) - ring)
    return ring[(heading != np.roll(heading, 1, axis=0)).any(axis=1)].tolist()
