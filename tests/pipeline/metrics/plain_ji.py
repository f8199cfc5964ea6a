"""The figures of Ji's toolbox from whole pictures of floats, sharing no code with ours."""

import math

import numpy as np
from scipy import ndimage

EPS = np.finfo(float).eps


def figures(mask, grey):
    p = imresize(grey, mask.shape) / 255
    if p.max() > p.min():
        p = (p - p.min()) / (p.max() - p.min())
    threshold = min(2 * p.mean(), 1)
    hits = (mask & (p >= threshold)).sum()
    return {
        "f_adaptive": 1.3 * hits / (0.3 * mask.sum() + (p >= threshold).sum()) if hits else 0,
        "f_weighted": weighted_f(p, mask) if mask.any() else 0,
        "e_adaptive": alignment(p > threshold, mask).sum() / (mask.size - 1),
        "s": structure(p, mask),
        "mae": np.abs(p - mask).mean(),
    }


def imresize(grey, shape):
    for axis in np.argsort(np.divide(shape, grey.shape), kind="stable"):
        rows = np.moveaxis(grey, axis, 0)
        scale = shape[axis] / len(rows)
        endless = [*rows, *rows[::-1]]
        resized = []
        for row in range(shape[axis]):
            taps = range(-len(rows), 2 * len(rows))
            weights = [cubic(((row + 0.5) / scale - 0.5 - tap) * min(scale, 1)) for tap in taps]
            resized.append(np.average([endless[t % len(endless)] for t in taps], 0, weights))
        grey = np.moveaxis(np.floor(np.clip(resized, 0, 255) + 0.5), 0, axis)
    return grey


def cubic(x):
    x = abs(x)
    if x <= 1:
        return 1.5 * x**3 - 2.5 * x**2 + 1
    return -0.5 * x**3 + 2.5 * x**2 - 4 * x + 2 if x < 2 else 0


def alignment(kept, mask):
    if mask.all() or not mask.any():
        return kept == mask
    a, c = kept - kept.mean(), mask - mask.mean()
    return (1 + 2 * a * c / (a**2 + c**2 + EPS)) ** 2 / 4


def structure(p, mask):
    if mask.all() or not mask.any():
        return 1 - np.abs(p - mask).mean()
    objects = sum(
        side.size * 2 * side.mean() / (side.mean() ** 2 + 1 + spread(side, side) ** 0.5 + EPS)
        for side in (p[mask], 1 - p[~mask])
    )
    y, x = (math.floor((at + 1).mean() + 0.5) for at in np.nonzero(mask))
    windows = np.s_[:y, :x], np.s_[:y, x:], np.s_[y:, :x], np.s_[y:, x:]
    regions = sum(p[w].size * similarity(p[w], mask[w]) for w in windows if p[w].size)
    return max(0, (objects + regions) / 2 / mask.size)


def spread(a, b):
    return ((a - a.mean()) * (b - b.mean())).sum() / (a.size - 1 + EPS)


def similarity(p, g):
    above = 4 * p.mean() * g.mean() * spread(p, g)
    below = (p.mean() ** 2 + g.mean() ** 2) * (spread(p, p) + spread(g, g))
    return above / (below + EPS) if above else float(below == 0)


def weighted_f(p, mask):
    distance, nearest = ndimage.distance_transform_edt(~mask, return_indices=True)
    error = np.abs(p - mask)
    blurred = ndimage.gaussian_filter(error[tuple(nearest)], 5, radius=3, mode="constant")
    hits = (1 - np.minimum(error, blurred))[mask].sum()
    false_alarms = (error * (2 - 0.5 ** (distance / 5)))[~mask].sum()
    return 2 * hits / (hits + false_alarms + mask.sum())
