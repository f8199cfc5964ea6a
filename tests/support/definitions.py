"""The headline metrics pixel by pixel from their definitions, sharing no code with the product."""

import numpy as np
from sklearn.metrics import roc_auc_score

EPS = np.spacing(1)


def mean_figures(pairs):
    """Of (8-bit map, boolean mask) pairs, no mask being empty or full."""
    each = [figures(grey, mask) for grey, mask in pairs]
    return {key: np.mean([found[key] for found in each]) for key in each[0]}


def figures(grey, mask):
    p = grey / 255
    p = (p - p.min()) / (p.max() - p.min())
    chosen = p >= min(2 * p.mean(), 1)
    hits = (chosen & mask).sum()
    precision, recall = hits / chosen.sum(), hits / mask.sum()
    a, c = chosen - chosen.mean(), mask - mask.mean()
    alignment = 2 * a * c / (a**2 + c**2 + EPS)
    return {
        "auc": roc_auc_score(mask.ravel(), grey.ravel()),
        "f_adaptive": 1.3 * precision * recall / (0.3 * precision + recall) if hits else 0,
        "e_adaptive": ((1 + alignment) ** 2 / 4).sum() / (mask.size - 1),
        "s": max(0, (_objects(p, mask) + _regions(p, mask)) / 2),
        "mae": np.abs(p - mask).mean(),
    }


def _objects(p, mask):
    def likeness(x):
        return 2 * x.mean() / (x.mean() ** 2 + 1 + x.std(ddof=1) + EPS)

    return mask.mean() * likeness(p[mask]) + (1 - mask.mean()) * likeness(1 - p[~mask])


def _regions(p, mask):
    row, column = np.argwhere(mask).mean(axis=0).round().astype(int) + 1
    total = 0
    for rows in (np.s_[:row], np.s_[row:]):
        for columns in (np.s_[:column], np.s_[column:]):
            x, y = p[rows, columns].ravel(), mask[rows, columns].ravel().astype(float)
            (var_x, covariance), (_, var_y) = np.cov(x - x[0], y)
            a = 4 * x.mean() * y.mean() * covariance
            b = (x.mean() ** 2 + y.mean() ** 2) * (var_x + var_y)
            total += x.size / p.size * (a / (b + EPS) if a else b == 0)
    return total
