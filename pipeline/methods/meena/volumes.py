"""Volumetric saliency: the share of the scene's box that each segment's box takes up."""

import numpy as np

from pipeline.geometry.box import Box, box_without_outliers, oriented_box
from pipeline.methods.meena.features import Features

# Boxes hardly change beyond this many points in a scene, and hulls are slow.
_POINTS = 20_000
# No side is shorter, so flat segments rank by area, below every solid one.
_THINNEST_M = 1e-8
# Nor is a scene's side shorter than this share of its longest, or a bare wall would fill its scene.
_THINNEST_SCENE = 0.1


def volume_shares(features: Features, segments: np.ndarray, allowance: float) -> np.ndarray:
    """One share from 0 to 1 for each label in HxW `segments`; 0 for one without measured depth.

    A box loses `allowance` * depth^2 metres of thickness: what the sensor adds to a flat wall.
    """
    points, owners = _sample(features, segments)
    volumes = np.zeros(segments.max() + 1)
    for segment in np.unique(owners):
        own = points[owners == segment]
        sides = np.sort(box_without_outliers(own).sides)
        sides[0] -= allowance * own[:, 2].mean() ** 2
        volumes[segment] = sides.clip(_THINNEST_M).prod()
    scene = oriented_box(points).sides.clip(_THINNEST_M)
    return np.minimum(volumes / scene.clip(_THINNEST_SCENE * scene.max()).prod(), 1)


def segment_boxes(features: Features, segments: np.ndarray) -> dict[int, Box]:
    """By label, the boxes that `volume_shares` measures, before the allowance."""
    points, owners = _sample(features, segments)
    return {int(one): box_without_outliers(points[owners == one]) for one in np.unique(owners)}


def _sample(features: Features, segments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Nx3 measured points, and the label of each."""
    pixels = np.flatnonzero(features.measured)
    if len(pixels) > _POINTS:
        pixels = np.random.default_rng(0).choice(pixels, _POINTS, replace=False)
    return features.points.reshape(-1, 3)[pixels].astype(np.float64), segments.ravel()[pixels]
