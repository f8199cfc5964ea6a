"""3D saliency (Desingh et al., 2013, section 3): small, near surfaces of unusual shape."""

import numpy as np

from pipeline.frame import Frame
from pipeline.methods.desingh.pictures import map_picture, normals_picture, regions_picture
from pipeline.methods.desingh.surfaces import Surfaces

_ANGLE_BINS = 100
# The 8,128 pairs of this many normals stand for all of a surface's pairs.
_SAMPLED_NORMALS = 128
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def compute(frame: Frame, radius: float, angle: float, max_depth: float) -> np.ndarray:
    """The 3D saliency map. It is 0 where depth is missing, and in a scene of one surface."""
    return _paint(Surfaces.of(frame, radius, angle), max_depth)


def stages(frame: Frame, radius: float, angle: float, max_depth: float) -> dict[str, np.ndarray]:
    return surface_stages(Surfaces.of(frame, radius, angle), max_depth)


def surface_stages(surfaces: Surfaces, max_depth: float = 0) -> dict[str, np.ndarray]:
    return {
        "Normals": normals_picture(surfaces.normals),
        "Surfaces": regions_picture(surfaces.regions) * surfaces.grown[..., None],
        "3D saliency": map_picture(_paint(surfaces, max_depth)),
    }


def surface_saliency(surfaces: Surfaces, max_depth: float = 0) -> np.ndarray:
    """Equation 2: one value in [0, 1] per surface.

    Surfaces whose mean depth reaches `max_depth` metres are 0 and take no part; 0 means no limit.
    """
    depths = surfaces.centroids[:, 2]
    near = depths < (max_depth or np.inf)
    histograms = angle_histograms(surfaces) * near[:, None]
    likeness = (histograms * (histograms.sum(axis=0) - histograms)).sum(axis=1)
    # The equation's constant factor, 2 / all points, cancels in the ratio below.
    contrast = depths * surfaces.sizes * likeness
    if not contrast.any():
        # Nothing is like anything else, so every surface is unique, unless it is alone.
        return near * float(near.sum() > 1)
    return near * (1 - contrast / contrast.max())


def angle_histograms(surfaces: Surfaces) -> np.ndarray:
    """Per surface, the angles between pairs of its normals: 100 bins over 0 to pi, unit length."""
    normals = np.nan_to_num(surfaces.gather(surfaces.normals), copy=False)
    # Unlike an even stride, these fractions cannot fall in step with the rows of a rectangle.
    fractions = np.arange(_SAMPLED_NORMALS) * _GOLDEN_RATIO % 1
    first, second = np.triu_indices(_SAMPLED_NORMALS, 1)
    pairs = first * _SAMPLED_NORMALS + second
    counts = np.empty((surfaces.regions.count, _ANGLE_BINS))
    for surface, (start, size) in enumerate(zip(surfaces.starts, surfaces.sizes, strict=True)):
        sampled = normals[start + (fractions * size).astype(int)]
        angles = np.arccos((sampled @ sampled.T.copy()).take(pairs).clip(-1, 1))
        bins = np.minimum((angles * (_ANGLE_BINS / np.pi)).astype(int), _ANGLE_BINS - 1)
        counts[surface] = np.bincount(bins, minlength=_ANGLE_BINS)
    return counts / np.linalg.norm(counts, axis=1, keepdims=True)


def _paint(surfaces: Surfaces, max_depth: float) -> np.ndarray:
    saliency = surfaces.regions.paint(surface_saliency(surfaces, max_depth))
    return saliency * np.isfinite(surfaces.points[..., 2])
