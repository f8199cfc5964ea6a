"""Converts an eye tracker's screen coordinates to pixels of the picture."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.errors import InputError

PLACEMENTS = {
    "picture": "x and y are already pixels of the picture",
    "fit": "Centred, and as large as fits the screen",
    "actual": "Centred, pixel for pixel",
    "stretch": "Stretched over the whole screen",
    "box": "In a box on the screen",
}
ORIGINS = {
    "top-left": "Top left, from 0",
    "top-left-1": "Top left, from 1",
    "bottom-left": "Bottom left, y upwards",
    "centre": "The centre, y upwards",
}


@dataclass(frozen=True)
class Screen:
    """A tracker's screen, and where the picture lay on it.

    Lengths are in the units of the tracker's x and y. The box is measured from the top left.
    """

    placement: str = "picture"
    origin: str = "top-left"
    width: float | None = None
    height: float | None = None
    box_left: float | None = None
    box_top: float | None = None
    box_width: float | None = None
    box_height: float | None = None

    def __post_init__(self) -> None:
        if self.placement == "picture":
            if self.width or self.height:
                raise InputError("a screen's size needs the placement of the picture on it")
        elif not _are_lengths(self.width, self.height):
            raise InputError("give the screen's width and height, both above 0")
        corner = (self.box_left, self.box_top)
        has_corner = all(side is not None and math.isfinite(side) for side in corner)
        has_box = has_corner and _are_lengths(self.box_width, self.box_height)
        if self.placement == "box" and not has_box:
            raise InputError("give the box's left, top, width and height")

    @property
    def takes_shares(self) -> bool:
        """Whether x and y may be fractions of the screen as it is described.

        A screen of 1 by 1 has no known shape, so a picture cannot be fitted to it.
        """
        is_shapeless = self.placement == "fit" and self.width == self.height
        needs_pixels = self.placement in ("picture", "actual") or (self.width or 0) > 2
        return not (is_shapeless or needs_pixels)

    @property
    def scales_shares(self) -> bool:
        """Whether fractions can be scaled to the screen: it is in pixels, with a corner as
        origin.
        """
        return (self.width or 0) > 2 and self.origin in ("top-left", "bottom-left")

    def to_picture(self, places: np.ndarray, width: int, height: int) -> np.ndarray:
        """Converts Nx2 of x and y to the picture's pixels. They may lie off the picture."""
        picture = np.array([width, height], np.float64)
        screen = np.array([self.width or width, self.height or height], np.float64)
        zero, directions = {
            "top-left": ((0, 0), (1, 1)),
            "top-left-1": ((-1, -1), (1, 1)),
            "bottom-left": ((0, screen[1]), (1, -1)),
            "centre": (screen / 2, (1, -1)),
        }[self.origin]
        shown = {
            "fit": picture * min(screen / picture),
            "stretch": screen,
            "box": np.array([self.box_width, self.box_height], np.float64),
        }.get(self.placement, picture)
        corner = (screen - shown) / 2
        if self.placement == "box":
            corner = np.array([self.box_left, self.box_top], np.float64)
        from_corner = places * np.array(directions) + np.array(zero) - corner
        # Rounded, so that a pixel's very edge does not slip into its neighbour.
        return np.round(from_corner * picture / shown, 6)


def _are_lengths(*lengths: float | None) -> bool:
    return all(length is not None and 0 < length < math.inf for length in lengths)
