"""The true boxes of the furniture in the demo's rooms, from the solids that they are built of."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PIL import Image

from pipeline.geometry.cloud import back_project
from tools.demo_rooms.layouts import ROOMS
from tools.demo_rooms.room import CAMERA, SHIPPED

# Allows for the depth sensor's noise.
_MARGIN_M = 0.05


@dataclass(frozen=True, eq=False)
class KnownBox:
    """The smallest upright box around a piece, in the camera's space. `sides` go with the rows of
    `axes`: the longer level side, the shorter, and up.
    """

    number: int
    label: str
    centre: np.ndarray
    sides: np.ndarray
    axes: np.ndarray


@cache
def known_boxes(name: str) -> list[KnownBox]:
    room, boxes = ROOMS[name][1](), []
    for number, (label, solid) in enumerate(room.pieces):
        points = np.concatenate([part.points.reshape(-1, 3) for part in solid])
        (x, z), (a, b), degrees = cv2.minAreaRect(points[:, ::2].astype(np.float32))
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        order = [0, 1, 2] if a > b else [1, 0, 2]
        axes = np.array([(cos, 0, sin), (-sin, 0, cos), (0, 1, 0)])[order] @ room.axes().T
        low, high = points[:, 1].min(), points[:, 1].max()
        centre = np.subtract((x, (low + high) / 2, z), room.eye) @ room.axes().T
        boxes.append(KnownBox(number, label, centre, np.array([a, b, high - low])[order], axes))
    return boxes


def furniture_shown(name: str, mask: np.ndarray) -> KnownBox | None:
    """The piece whose box holds the most of these pixels' points, or the smaller of two that hold
    about as many, as a chair's under a table. None if no box holds half of them.
    """
    with Image.open(SHIPPED / "depth" / f"{name}.png") as picture:
        depth = np.asarray(picture, np.float32) / 1000
    points, boxes = back_project(depth, CAMERA)[mask & (depth > 0)], known_boxes(name)
    held = [
        (np.abs((points - box.centre) @ box.axes.T) <= box.sides / 2 + _MARGIN_M).all(axis=1).mean()
        for box in boxes
    ]
    best = [
        box for box, share in zip(boxes, held, strict=True) if share >= max(0.9 * max(held), 0.5)
    ]
    return min(best, key=lambda box: box.sides.prod(), default=None)
