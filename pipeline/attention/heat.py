"""Renders heat maps of points. They are only for display: no score is computed from them."""

import cv2
import numpy as np

from pipeline.attention.metrics import count_points, density_of


def heat_map(rgb: np.ndarray, places: np.ndarray, sigma: float) -> np.ndarray:
    """The picture in grey, under the points' density: dark red is its own highest value."""
    grey = np.dstack([cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)] * 3)
    if not len(places):
        return grey
    density = density_of(count_points(places, (rgb.shape[0], rgb.shape[1])), sigma)
    heat = density / density.max()
    colours = cv2.applyColorMap(np.rint(255 * heat).astype(np.uint8), cv2.COLORMAP_TURBO)
    cover = 0.8 * np.minimum(1, 4 * heat)[..., None]
    return np.rint(cover * colours[..., ::-1] + (1 - cover) * grey).astype(np.uint8)
