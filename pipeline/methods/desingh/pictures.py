"""Intermediate results as HxWx3 uint8 pictures."""

import numpy as np

from pipeline.segmentation.regions import Regions


def normals_picture(normals: np.ndarray) -> np.ndarray:
    """Colours normals: red faces right, green up and blue the camera. Black is missing."""
    return _to_bytes(np.nan_to_num((1 + normals * (1, -1, -1)) / 2))


def regions_picture(regions: Regions) -> np.ndarray:
    colours = np.random.default_rng(0).uniform(0.2, 1, (regions.count, 3))
    return _to_bytes(colours)[regions.labels]


def map_picture(saliency: np.ndarray) -> np.ndarray:
    return np.dstack([_to_bytes(saliency)] * 3)


def _to_bytes(values: np.ndarray) -> np.ndarray:
    return np.rint(255 * values).astype(np.uint8)
