"""The graph of superpixels that RBD and DTM both work on. Tables are NxN, vectors have N values."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from pipeline.segmentation.regions import Regions

# Linear RGB to XYZ, each row divided by the white point's value.
_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
) / [[0.950456], [1], [1.088754]]


@dataclass(frozen=True, eq=False)
class Graph:
    """The superpixels of a picture, with their adjacency and colour contrast.

    `precedes[i, j]` is true where a pixel of i lies just above or left of one of j. `centres` is
    Nx2: column and row, from 1. `contrast` holds distances between Lab colours.
    """

    centres: np.ndarray
    contrast: np.ndarray
    precedes: np.ndarray
    on_border: np.ndarray

    @classmethod
    def of(cls, regions: Regions, colours: np.ndarray, border_px: int) -> "Graph":
        """`colours` is each region's mean RGB in [0, 1]. There must be two regions or more."""
        labels, lab = regions.labels, _to_lab(colours)
        on_border = np.zeros(regions.count, bool)
        for lines in (labels, labels.T):
            on_border[lines[:border_px]] = on_border[lines[-border_px:]] = True
        precedes = meeting(regions, (labels[:-1], labels[1:]), (labels[:, :-1], labels[:, 1:]))
        centres = np.column_stack([regions.means(axis) + 1 for axis in regions.coordinates[::-1]])
        return cls(centres, cdist(lab, lab), precedes, on_border)

    @property
    def neighbours(self) -> np.ndarray:
        return self.precedes | self.precedes.T

    @property
    def both_on_border(self) -> np.ndarray:
        return _off_diagonal(np.outer(self.on_border, self.on_border))

    @property
    def within_two_steps(self) -> np.ndarray:
        steps = csr_array(self.neighbours)
        return _off_diagonal((steps + steps @ steps).toarray())

    def least_contrast(self, among: np.ndarray) -> float:
        """The contrast of a region with the likest of those that it is linked to, on average."""
        return np.where(among, self.contrast, np.inf).min(axis=1).mean()

    def strongest_contrast(self) -> float:
        """The mean of the strongest hundredth of the contrasts between neighbours."""
        return highest_share(self.contrast[np.triu(self.neighbours)], 0.01).mean()

    def border_connectivity(self) -> np.ndarray:
        """The length along the border of each region's stretch of like colour, per root area."""
        sigma = np.clip(
            min(3 * self.least_contrast(self.neighbours), self.strongest_contrast() / 10), 5, 10
        )
        costs = np.maximum(self.contrast - self.least_contrast(self.within_two_steps), 0)
        paths = dijkstra(edges(self.neighbours | self.both_on_border, costs), limit=3 * sigma)
        likeness = bell(paths, sigma)
        return likeness @ self.on_border / np.sqrt(likeness.sum(axis=1))


def mean_colours(regions: Regions, rgb: np.ndarray) -> np.ndarray:
    """Each region's mean colour: Nx3, from 0 to 255."""
    return np.column_stack([regions.means(rgb[..., channel]) for channel in range(3)])


def meeting(regions: Regions, *shifts: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Which different labels share a place in any of the pairs of shifted label pictures."""
    meets = np.zeros((regions.count, regions.count), bool)
    for here, there in shifts:
        differs = here != there
        meets[here[differs], there[differs]] = True
    return meets


def background_probability(connectivity: np.ndarray) -> np.ndarray:
    return 1 - np.exp(-(connectivity**2) / 2)


def bell(distances: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian of height 1, cut off at three sigma."""
    return np.exp(-((distances / sigma) ** 2) / 2) * (distances <= 3 * sigma)


def edges(linked: np.ndarray, costs: np.ndarray) -> csr_array:
    """The costs of the linked pairs. A cost of 0 is still an edge."""
    return csr_array((costs[linked], np.nonzero(linked)), shape=linked.shape)


def laplacian(weights: np.ndarray, damping: float = 1) -> np.ndarray:
    return np.diag(weights.sum(axis=1)) - damping * weights


def highest_share(values: np.ndarray, share: float) -> np.ndarray:
    """Returns the highest share of the values, at least one, in rising order."""
    return np.sort(values)[-max(int(share * len(values) + 0.5), 1) :]


def _off_diagonal(table: np.ndarray) -> np.ndarray:
    return table & ~np.eye(len(table), dtype=bool)


def _to_lab(colours: np.ndarray) -> np.ndarray:
    """As the authors convert: with the gamma of Rec. 709, not of sRGB."""
    linear = ((colours + 0.099) / 1.099) ** (1 / 0.45)
    xyz = np.where(linear < 0.018, colours / 4.5138, linear) @ _TO_XYZ.T
    x, y, z = np.where(xyz < 0.008856, 841 / 108 * xyz + 4 / 29, np.cbrt(xyz)).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])
