"""Volumetric saliency: the share of the scene's box that each segment's box takes up."""

import numpy as np

from pipeline.geometry.box import oriented_box
from pipeline.methods.meena.features import Features

# Boxes hardly change beyond this many points in a scene, and hulls are slow.
_POINTS = 20_000
# A hull follows the farthest point, and outlines always catch a few from the surface behind.
_OUTLIER_DEVIATIONS = 2.0
# No side is shorter, so flat segments rank by area, below every solid one.
_THINNEST_M = 1e-8
# Nor is a scene's side shorter than this share of its longest, or a bare wall would fill its scene.
_THINNEST_SCENE = 0.1


def volume_shares(features: Features, segments: np.ndarray, allowance: float) -> np.ndarray:
    """One share from 0 to 1 for each label in HxW `segments`; 0 for one without measured depth.

    A box loses `allowance` * depth^2 metres of thickness: what the sensor adds to a flat wall.
    """
    pixels = np.flatnonzero(features.measured)
    if len(pixels) > _POINTS:
        pixels = np.random.default_rng(0).choice(pixels, _POINTS, replace=False)
    points, owners = features.points.reshape(-1, 3)[pixels], segments.ravel()[pixels]
    volumes = np.zeros(segments.max() + 1)
    for segment in np.unique(owners):
        own = points[owners == segment].astype(np.float64)
        sides = np.sort(oriented_box(_without_outliers(own)).sides)
        sides[0] -= allowance * own[:, 2].mean() ** 2
        volumes[segment] = sides.clip(_THINNEST_M).prod()
    scene = oriented_box(points).sides.clip(_THINNEST_M)
    return np.minimum(volumes / scene.clip(_THINNEST_SCENE * scene.max()).prod(), 1)


def _without_outliers(points: np.ndarray) -> np.ndarray:
    centred = points - points.mean(axis=0)
    along_axes = centred @ np.linalg.eigh(centred.T @ centred)[1]
    limits = _OUTLIER_DEVIATIONS * along_axes.std(axis=0) + _THINNEST_M
    return points[(np.abs(along_axes) <= limits).all(axis=1)]
