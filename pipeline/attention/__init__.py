"""Where people look, and whether depth attracts their gaze: Desingh et al. 2013, section 2.

*Points* are one viewing's fixations or dwell points: Nx4 float64 of x, y, onset and duration, in
order of onset. Pixel i spans i to just under i + 1. Times are in ms since the scene appeared.

recordings, screen  turn an eye tracker's rows into points on pictures
dwell               turns a pointer's path into points
metrics, folders    score saliency maps against points
depth_levels        looks up the depth under each point
analyses, ratios    the paper's figures, and their confidence intervals
blurring, heat      blurred scenes to show to viewers, and heat maps
"""

import numpy as np

# A degree of visual angle, where a picture fills 30 degrees as on a desktop screen.
DEGREE_PER_SIDE = 1 / 30


def as_points(rows: object) -> np.ndarray:
    """Converts rows of x, y, onset and duration to an Nx4 float64 array."""
    return np.array(rows, np.float64).reshape(-1, 4)


def pixels_of(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the points' rows and columns, to index a picture with."""
    return points[:, 1].astype(np.intp), points[:, 0].astype(np.intp)


def or_a_degree(pixels: float | None, shape: tuple[int, ...]) -> float:
    """Returns `pixels` if it is set, or else one degree of visual angle in pixels."""
    return pixels or DEGREE_PER_SIDE * max(shape[:2])
