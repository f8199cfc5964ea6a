"""The depth-guided transformation of a colour saliency map (Cong et al., 2020)."""

import math

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist
from scipy.special import entr

from pipeline.frame import Frame
from pipeline.geometry.holes import filled_from_nearest
from pipeline.methods.classic.images import stretch
from pipeline.methods.handcrafted.graph import (
    Graph,
    background_probability,
    edges,
    highest_share,
    laplacian,
    mean_colours,
    meeting,
)
from pipeline.methods.handcrafted.rbd import rbd
from pipeline.methods.handcrafted.superpixels import superpixels
from pipeline.segmentation.regions import Regions

_SUPERPIXELS = 200
_SHARPNESS = 10
_DAMPING = 0.99
_SOME_TRUST, _FULL_TRUST = 0.3, 0.8
_BRIGHTEST, _MOST_CENTRAL = 30, 18


def compute(frame: Frame) -> np.ndarray:
    """The DTM map. It is 0 for a scene that is flat in both colour and depth."""
    depth = frame.require_depth()
    return transform(frame.rgb, depth, rbd(frame.rgb), superpixels(frame.rgb, _SUPERPIXELS))


def transform(
    rgb: np.ndarray, depth: np.ndarray, colour_map: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Refines a colour saliency map with depth, to HxW in [0, 1].

    `depth` grows with distance, in any unit, and is NaN where missing.
    """
    regions = Regions(labels)
    is_known = np.isfinite(depth)
    nearness = stretch(-filled_from_nearest(depth, is_known).astype(float))
    low, high = np.array([(plane.min(), plane.max()) for plane in np.moveaxis(rgb, 2, 0)]).T
    if regions.count == 1 or not (nearness.any() or (high > low).any()):
        return np.zeros(labels.shape)
    graph = Graph.of(regions, (mean_colours(regions, rgb) - low) / np.maximum(high - low, 1), 1)
    near, given = regions.means(nearness), regions.means(stretch(colour_map.astype(float)))
    trust = depth_confidence(nearness[is_known])

    corners = meeting(
        regions, (labels[:-1, :-1], labels[1:, 1:]), (labels[:-1, 1:], labels[1:, :-1])
    )
    links = graph.neighbours | corners | corners.T | graph.both_on_border
    steps = trust * np.abs(near - near[:, None])
    by_colour, by_depth, by_both = (
        np.exp(-_SHARPNESS * stretch(distances))
        for distances in (graph.contrast, steps, graph.contrast + steps)
    )
    size = np.array(labels.shape[::-1])
    colour_mass, depth_mass = (
        (_diffusion(affinity * links) @ affinity).T * regions.sizes
        for affinity in (by_colour, by_depth)
    )
    compactness = _compactness(colour_mass, depth_mass, graph.centres, size)
    remoteness = _remoteness(graph, given + trust * near, _diffusion(by_both * links))
    found = _propagate(stretch(compactness * (1 + remoteness)), by_both * links)
    initial = _weigh_by_depth((given + found) / 2, near, trust, graph.centres)

    roots = _roots(initial, np.linalg.norm(graph.centres - size / 2, axis=1))
    grown = np.mean([initial[root] * _grow(root, near, links) for root in roots], axis=0)
    smoothing = np.eye(regions.count) + laplacian((by_colour + by_depth) * links)
    return stretch(np.linalg.solve(smoothing, stretch(initial + grown)))[labels]


def depth_confidence(nearness: np.ndarray) -> float:
    """The paper's lambda, of values in [0, 1]: high when a few near things stand out."""
    if not (mean := nearness.mean()):
        return 0.0
    far, close = np.count_nonzero(nearness <= 0.4), np.count_nonzero(nearness > 0.6)
    shares = np.array([far, nearness.size - far - close, close]) / nearness.size
    variety = entr(shares).sum() / math.log(3)
    return math.expm1((1 - mean) * nearness.std() / mean * variety)


def _diffusion(weights: np.ndarray) -> np.ndarray:
    return np.linalg.inv(laplacian(weights, _DAMPING))


def _compactness(
    colour_mass: np.ndarray, depth_mass: np.ndarray, centres: np.ndarray, size: np.ndarray
) -> np.ndarray:
    """High where regions of like colour lie close together, and those of like depth well inside."""
    middles = colour_mass @ centres / colour_mass.sum(axis=1, keepdims=True)
    inside = np.minimum(centres - 1, size - centres).min(axis=1)
    scatter = (colour_mass * cdist(middles, centres)).sum(axis=1)
    scatter += depth_mass @ (inside.max() - inside)
    scatter /= (colour_mass + depth_mass).sum(axis=1)
    return 1 - stretch(np.minimum(scatter, scatter.mean()))


def _remoteness(graph: Graph, prominence: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The cheapest path from the border or the likeliest background, in [0, 1]."""
    likelihood = background_probability(graph.border_connectivity())
    likeliest = np.argsort(-likelihood * np.exp(-_SHARPNESS * prominence), kind="stable")
    sources = np.union1d(likeliest[: -(-len(likeliest) // 5)], np.flatnonzero(graph.on_border))
    paths = dijkstra(edges(graph.neighbours, costs), indices=sources, min_only=True)
    return np.minimum(paths / (highest_share(paths, 0.02)[0] or paths.max() or 1), 1)


def _propagate(seeds: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Settles the sure regions, then gives each other one its neighbours' mean, in label order."""
    is_high, is_low = seeds >= max(2 * seeds.mean(), 0.6), seeds <= min(seeds.mean(), 0.2)
    values = np.select([is_low, is_high], [0, 1], seeds)
    for region in np.flatnonzero(~is_high & ~is_low):
        values[region] = weights[region] @ values / weights[region].sum()
    return stretch(values)


def _weigh_by_depth(
    saliency: np.ndarray, near: np.ndarray, trust: float, centres: np.ndarray
) -> np.ndarray:
    if trust < _FULL_TRUST:
        return stretch(saliency * near if trust >= _SOME_TRUST else saliency)
    apart = cdist(centres, centres)
    np.fill_diagonal(apart, np.inf)
    # Distances are in pixels: measured from the least, the weights cannot all underflow.
    closeness = np.exp(-_SHARPNESS * (apart - apart.min()))
    return stretch(saliency + stretch((np.abs(near - near[:, None]) * closeness).sum(axis=1)))


def _roots(saliency: np.ndarray, off_centre: np.ndarray) -> np.ndarray:
    """The bright and central regions to grow from; failing those, the brightest alone."""
    brightest = np.argsort(-saliency, kind="stable")[:_BRIGHTEST]
    central = brightest[np.argsort(off_centre[brightest], kind="stable")[:_MOST_CENTRAL]]
    roots = central[saliency[central] >= saliency[brightest].mean()]
    return roots if len(roots) else brightest[:1]


def _grow(root: int, near: np.ndarray, links: np.ndarray) -> np.ndarray:
    """How alike in depth each region is that can be reached from `root` over like depths."""
    values, is_reached = np.zeros(len(near)), np.zeros(len(near), bool)
    values[root], is_reached[root] = 1, True
    frontier = np.array([root])
    while len(frontier):
        around = np.flatnonzero(links[frontier].any(axis=0))
        from_frontier = np.abs(near[around] - near[frontier].mean())
        from_root = np.abs(near[around] - near[root])
        joins = _among_least(from_frontier, 0.1) & _among_least(from_root, 0.2)
        joins &= ~is_reached[around]
        frontier = around[joins]
        values[frontier] = 1 - np.minimum(from_frontier, from_root)[joins]
        is_reached[frontier] = True
    return values


def _among_least(gaps: np.ndarray, share: float) -> np.ndarray:
    """Within `share` of the range from the least gap. None is, when all are equal."""
    spread = np.ptp(gaps)
    return (gaps - gaps.min() <= share * spread) & (spread > 1e-9)
