"""Where people look, and whether depth draws them: Desingh et al. 2013, section 2.

*Points* are one viewing's fixations or dwell points: Nx4 float64 of x, y, onset and duration, in
order of onset. Pixel i spans i to just under i + 1. Times are in ms since the scene appeared.
"""

import numpy as np

# A degree of visual angle, where a picture fills 30 degrees as on a desktop screen.
DEGREE_PER_SIDE = 1 / 30


def as_points(rows: object) -> np.ndarray:
    return np.array(rows, np.float64).reshape(-1, 4)


def pixels_of(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns, to index a picture with."""
    return points[:, 1].astype(np.intp), points[:, 0].astype(np.intp)


def or_a_degree(pixels: float | None, shape: tuple[int, ...]) -> float:
    return pixels or DEGREE_PER_SIDE * max(shape[:2])
