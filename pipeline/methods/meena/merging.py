"""The paper's second stage: superpixels that belong to one surface are merged (Eq. 4 and 5)."""

from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.methods.meena.features import Features
from pipeline.segmentation.agglomeration import merge_by_border
from pipeline.segmentation.connectivity import borders
from pipeline.segmentation.mixture import fit_mixtures
from pipeline.segmentation.regions import Regions
from pipeline.segmentation.texture import texture_features

LEAST_CONCENTRATION = 5.0
CURVATURE_LIMIT = 0.05
TEXTURE_LIMIT = 1.5
DISTANCE_LIMIT = 0.35
# Colour, position and normal: beta 1, 2 and 3.
WEIGHTS = (0.4, 0.6, 0.5)
# The paper adds Lab units to nats. Each term is divided by its entry here first.
UNITS = (40.0, 40.0, 20.0)
# Two segments merge when Eq. 4 holds along more than this share of their border.
BORDER_SHARE = 0.5

_SAMPLES = 64
_LEAST_MEASURED = 0.25
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True, eq=False)
class Neighbours:
    """All that Eq. 4 asks about N superpixels and the E pairs of them that touch."""

    superpixels: np.ndarray  # HxW labels
    concentration: np.ndarray  # N
    curvature: np.ndarray  # N, from 0 (flat) to 1/3
    pairs: np.ndarray  # Ex2
    lengths: np.ndarray  # E, of their border in pixels
    texture: np.ndarray  # E
    terms: np.ndarray  # Ex3: colour in Lab units, position and normal in nats

    def distance(self, weights: tuple[float, float, float] = WEIGHTS) -> np.ndarray:
        """Eq. 5, for each pair."""
        return np.average(self.terms / UNITS, axis=1, weights=weights)

    def similar(self, planar_is_flat: bool = True) -> np.ndarray:
        """Eq. 4, for each pair. As printed, it calls a region planar if it is *not* flat."""
        flat = self.curvature < CURVATURE_LIMIT
        planar = (self.concentration > LEAST_CONCENTRATION) & (flat == planar_is_flat)
        alike = (self.texture < TEXTURE_LIMIT) & (self.distance() < DISTANCE_LIMIT)
        return planar[self.pairs].all(axis=1) & alike

    def merge(self, similar: np.ndarray) -> np.ndarray:
        """HxW segment labels from 0, given which pairs are `similar` (E, bool)."""
        count = len(self.curvature)
        owners = merge_by_border(self.pairs, self.lengths, similar, count, BORDER_SHARE)
        return np.unique(owners, return_inverse=True)[1][self.superpixels]


def compare_neighbours(features: Features, superpixels: np.ndarray) -> Neighbours:
    sampled = _sampled_pixels(Regions(superpixels), features.measured)
    points = features.points.reshape(-1, 3)[sampled].astype(np.float64)
    normals = features.normals.reshape(-1, 3)[sampled].astype(np.float64)
    colours = features.lab.reshape(-1, 3)[sampled].mean(axis=1)
    textures = texture_features(cv2.cvtColor(features.rgb, cv2.COLOR_RGB2GRAY), superpixels)
    mixtures = fit_mixtures(points, normals, features.noise(points[..., 2].mean(axis=1)))

    pairs, lengths = borders(superpixels)
    first, second = pairs.T
    return Neighbours(
        superpixels=superpixels,
        concentration=mixtures.mean_concentration(),
        curvature=mixtures.mean_curvature(),
        pairs=pairs,
        lengths=lengths,
        texture=np.linalg.norm(textures[first] - textures[second], axis=1),
        terms=np.column_stack(
            [
                np.linalg.norm(colours[first] - colours[second], axis=1),
                mixtures.position_divergence(first, second),
                mixtures.normal_divergence(first, second),
            ]
        ),
    )


def _sampled_pixels(regions: Regions, measured: np.ndarray) -> np.ndarray:
    """NxS flat indices, spread evenly over each region's measured pixels if it has enough."""
    measured_first = (2 * regions.labels + ~measured).astype(np.uint16)
    by_region = np.argsort(measured_first, axis=None, kind="stable")
    known = regions.sums(measured)
    usable = np.where(known >= _LEAST_MEASURED * regions.sizes, known, regions.sizes)
    # Unlike an even stride, these fractions cannot fall in step with the rows of a rectangle.
    fractions = np.arange(_SAMPLES) * _GOLDEN_RATIO % 1
    starts = np.cumsum(regions.sizes) - regions.sizes
    return by_region[starts[:, None] + (usable[:, None] * fractions).astype(np.intp)]
