"""Robust background detection (Zhu et al., 2014), the colour map that DTM starts from."""

import numpy as np
from scipy.spatial.distance import cdist
from skimage.filters import threshold_otsu

from pipeline.matlab import to_bytes
from pipeline.methods.classic.images import stretch
from pipeline.methods.handcrafted.graph import (
    Graph,
    background_probability,
    bell,
    laplacian,
    mean_colours,
)
from pipeline.methods.handcrafted.superpixels import superpixels
from pipeline.segmentation.regions import Regions

_SUPERPIXEL_AREA = 600
# Tables of all pairs would grow with the square of the pixels.
_MOST_SUPERPIXELS = 1000
_BORDER_PX = 8
_REACH = 0.4
_SURE_BACKGROUND = 3


def rbd(rgb: np.ndarray) -> np.ndarray:
    """HxW float32 in [0, 1]: contrast with the regions that are well connected to the border."""
    height, width = rgb.shape[:2]
    count = min(max(round(height * width / _SUPERPIXEL_AREA), 1), _MOST_SUPERPIXELS)
    regions = Regions(superpixels(rgb, count))
    if regions.count == 1:
        return np.zeros((height, width), np.float32)
    graph = Graph.of(regions, mean_colours(regions, rgb) / 255, _BORDER_PX)
    connectivity = graph.border_connectivity()
    background = background_probability(connectivity)

    places = graph.centres / (width, height)
    foreground = stretch((graph.contrast * bell(cdist(places, places), _REACH)) @ background)
    foreground[foreground < threshold_otsu(to_bytes(255 * foreground)) / 255] = 0

    sigma = min(3 * graph.least_contrast(graph.neighbours), graph.strongest_contrast() / 5, 20)
    # In a drawing every region has a twin beside it, which makes sigma 0.
    ties = bell(graph.contrast, max(sigma, 1e-6)) * (graph.within_two_steps | graph.both_on_border)
    ties += 0.1 * graph.precedes + 0.1 * graph.precedes.T
    background[connectivity > _SURE_BACKGROUND] = 1000
    system = laplacian(ties) + np.diag(5 * background + foreground)
    return regions.paint(stretch(np.linalg.solve(system, foreground)))
