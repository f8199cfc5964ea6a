import numpy as np
from scipy.spatial import ConvexHull, QhullError


def hull_corners(points: np.ndarray) -> np.ndarray:
    """Those of the Nx3 `points` that are corners of their convex hull.

    Points that enclose nothing (fewer than four, or all in one plane) come back as they are.
    """
    if len(points) < 4:
        return points
    try:
        return points[ConvexHull(points).vertices]
    except QhullError:
        return points
