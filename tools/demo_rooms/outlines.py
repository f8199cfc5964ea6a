"""The visible objects of a room, for simulated annotators to choose from."""

from typing import Any

import cv2
import numpy as np

from tools.demo_rooms.room import Room
from tools.demo_rooms.tracer import Tracer

MAX_POINTS = 60
MIN_AREA_PX = 400
# How likely a simulated annotator is to pick an object as defining the scene. These are made up.
APPEAL = {
    label: appeal
    for appeal, labels in {
        0.95: ("bed", "sofa", "desk", "dining table"),
        0.7: ("computer", "office chair", "television"),
        0.5: ("armchair", "chair", "coffee table"),
        0.35: ("bookcase", "wardrobe", "nightstand"),
        0.2: ("cabinet", "lamp", "fruit bowl"),
        0.1: ("plant", "picture", "pouf", "flowers", "side table"),
        0.03: ("window", "rug", "clock", "books", "vase", "mug", "plate"),
    }.items()
    for label in labels
}


def visible_objects(room: Room, tracer: Tracer) -> list[dict[str, Any]]:
    """Label, appeal and outline ([x, y] pixels around the largest visible patch) of each."""
    pieces = tracer.piece[tracer.probe(np.array(room.eye), room.sight_lines())[0]]
    objects = []
    for index, (label, _) in enumerate(room.pieces):
        # People draw across thin things in front, such as a lamp's pole.
        mask = cv2.morphologyEx(
            (pieces == index).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8)
        )
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if large := [contour for contour in contours if cv2.contourArea(contour) >= MIN_AREA_PX]:
            outline = _simplify(max(large, key=cv2.contourArea))
            objects.append({"label": label, "appeal": APPEAL[label], "outline": outline})
    return objects


def _simplify(contour: np.ndarray) -> list[list[int]]:
    tolerance = 1.0
    while len(points := cv2.approxPolyDP(contour, tolerance, closed=True)) > MAX_POINTS:
        tolerance *= 1.2
    return points[:, 0].tolist()
