"""Compares one annotator's outlines with a known mask, and finds those that sit in a corner."""

import cv2
import numpy as np

FEEDBACK_SIDE = 640
DIMMED = 0.25


def cohen_kappa(marked: np.ndarray, known: np.ndarray) -> float:
    """Cohen's kappa over the pixels of two HxW bool masks. Equal masks have 1.

    Marking all or nothing gets 0, where Dice would reward the former on a large object.
    """
    own, true = int(np.count_nonzero(marked)), int(np.count_nonzero(known))
    by_chance = own * true / known.size
    most = (own + true) / 2 - by_chance
    return float((np.count_nonzero(marked & known) - by_chance) / most) if most else 1.0


def corner_of(regions: list[dict], width: int, height: int) -> int:
    """The quarter of the picture that holds every point drawn, from 1 to 4 in reading order.

    It is 0 if there are no regions, or they reach into several quarters.
    """
    shapes = (shape for region in regions for shape in (region, *region.get("edits", ())))
    quarters = {
        1 + (x > width / 2) + 2 * (y > height / 2)
        for shape in shapes
        if not shape.get("erase")
        for x, y in shape["points"]
    }
    return quarters.pop() if len(quarters) == 1 else 0


def highlighted(rgb: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A small copy of an HxWx3 uint8 picture, dimmed outside the mask, which has a white edge."""
    scale = FEEDBACK_SIDE / max(mask.shape)
    size = [max(1, round(side * scale)) for side in mask.shape[::-1]]
    picture = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    inside = cv2.resize(mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST)
    picture[inside == 0] = picture[inside == 0] * DIMMED
    edges, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(picture, edges, -1, (255, 255, 255), 2)
