"""Scores a saliency map against points, by the definitions of pysaliency 0.2.22."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Generic, TypeVar

import cv2
import numpy as np

from pipeline.attention import or_a_degree, pixels_of
from pipeline.parallel import cached_property

PROTOCOL = "pysaliency/v1"
# The MIT benchmark's guard against dividing by zero.
KL_EPSILON = 2.2204e-16
GREYS = np.arange(256, dtype=np.float64)

Name = TypeVar("Name")
Shape = tuple[int, int]
FixationScores = dict[str, float | None]


@dataclass(frozen=True)
class Metric:
    """A metric that scores a map against fixations."""

    title: str
    about: str
    limits: tuple[float, float] = (0, 1)
    is_higher_better: bool = True


METRICS = {
    "auc_judd": Metric("AUC-Judd", "Points against all other pixels, cut at the points' values."),
    "auc_shuffled": Metric("Shuffled AUC", "Points against those on the other scenes."),
    "nss": Metric("NSS", "The standardised map's mean at the points.", (-np.inf, np.inf)),
    "cc": Metric("CC", "Pearson's correlation with the density.", (-1, 1)),
    "sim": Metric("SIM", "The overlap with the density, both summing to 1."),
    "kl": Metric("KL divergence", "Of the density from the map, in nats.", (0, np.inf), False),
}


def count_points(places: np.ndarray, shape: Shape) -> np.ndarray:
    """HxW float64: how many points each pixel has."""
    flat = np.ravel_multi_index(pixels_of(places), shape, mode="clip")
    return np.bincount(flat, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float64)


def density_of(counts: np.ndarray, sigma: float) -> np.ndarray:
    """Blurs point counts into a density that sums to 1.

    The Gaussian is SciPy's: cut at 4 sigma, and mirrored at the edges.
    """
    reach = int(4 * sigma + 0.5)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    blurred = cv2.sepFilter2D(counts, -1, kernel, kernel, borderType=cv2.BORDER_REFLECT)
    return blurred / blurred.sum()


class Target:
    """One scene's points, ready to score any number of maps."""

    def __init__(self, counts: np.ndarray, elsewhere: np.ndarray, sigma: float) -> None:
        """`elsewhere` counts the other scenes' points, scaled to this one's size."""
        self.shape = counts.shape
        self._counts, self._elsewhere = counts.ravel(), elsewhere.ravel()
        self._sigma = sigma

    @cached_property
    def _density(self) -> np.ndarray:
        return density_of(self._counts.reshape(self.shape), self._sigma).ravel()

    def score(self, grey: np.ndarray) -> FixationScores:
        """Scores a uint8 map, resized bilinearly if need be. Shuffled AUC needs other scenes."""
        if grey.shape != self.shape:
            grey = cv2.resize(grey, self.shape[::-1], interpolation=cv2.INTER_LINEAR)
        values, density = grey.ravel().astype(np.intp), self._density

        def by_grey(weights: np.ndarray | None = None) -> np.ndarray:
            return np.bincount(values, weights, 256).astype(np.float64)

        pixels, hits = by_grey(), by_grey(self._counts)
        mean = pixels @ GREYS / values.size
        spread = np.sqrt(pixels @ (GREYS - mean) ** 2 / values.size)
        standard = (GREYS - mean) / (spread or 1)
        # A black map says nothing, like any other that is flat.
        predicted = (GREYS / mean if mean else np.ones(256))[values] / values.size
        covariance = standard @ by_grey(density) / values.size
        return {
            "auc_judd": _area(hits, pixels - by_grey(self._counts > 0), at_hits=True),
            "auc_shuffled": _area(hits, by_grey(self._elsewhere), at_hits=False),
            "nss": float(hits @ standard / hits.sum()),
            "cc": float(covariance / (density.std() or np.inf)),
            "sim": float(np.minimum(predicted, density).sum()),
            "kl": float(density @ np.log(KL_EPSILON + density / (predicted + KL_EPSILON))),
        }


def _area(hits: np.ndarray, others: np.ndarray, at_hits: bool) -> float | None:
    """The area under the ROC curve, from counts by grey level. Ties lie on a straight line."""
    if not others.any():
        return None
    is_cut = hits[::-1] > 0 if at_hits else np.ones(256, bool)
    true, false = ([0, *(n[::-1].cumsum() / n.sum())[is_cut], 1] for n in (hits, others))
    return float(np.trapezoid(true, false))


class Targets(Generic[Name]):
    """The Target of every scene that has points. Scenes of one size share their preparation."""

    def __init__(
        self, points: Mapping[Name, np.ndarray], shapes: Mapping[Name, Shape], sigma: float | None
    ) -> None:
        self.points = {name: found[:, :2] for name, found in points.items() if len(found)}
        self.shapes, self.sigma = shapes, sigma

    def __iter__(self) -> Iterator[tuple[Name, Target]]:
        if not self.points:
            return
        places = np.concatenate(list(self.points.values()))
        sizes = [self.shapes[name][::-1] for name in self.points]
        size_of = np.repeat(sizes, [len(found) for found in self.points.values()], axis=0)
        shape_of = self.shapes.__getitem__
        for shape, names in groupby(sorted(self.points, key=shape_of), shape_of):
            everywhere = count_points(places * (np.array(shape[::-1]) / size_of), shape)
            for name in names:
                counts = count_points(self.points[name], shape)
                yield name, Target(counts, everywhere - counts, or_a_degree(self.sigma, shape))
