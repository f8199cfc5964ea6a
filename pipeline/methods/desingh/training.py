"""Fits the regression, with the C and gamma that do best on groups held out from it."""

from dataclasses import dataclass

import numpy as np
from sklearn.svm import SVR

from pipeline.methods.desingh.regression import Regression, Scaling

COSTS = (0.03, 0.1, 0.3, 1.0, 3.0)
# Weighted inputs lie at a mean squared distance of 2, however many they are.
GAMMAS = (0.1, 0.3, 1.0, 3.0)
EPSILON = 0.2


@dataclass(frozen=True)
class Choice:
    """The chosen C and gamma. `error` is their mean squared error on held-out rows."""

    error: float
    cost: float
    gamma: float


def validate(
    rows: np.ndarray, targets: np.ndarray, folds: np.ndarray, weights: np.ndarray
) -> Choice:
    """The best of the grid, when each fold's rows are predicted from those of the other folds."""
    errors = dict.fromkeys(((cost, gamma) for cost in COSTS for gamma in GAMMAS), 0.0)
    for fold in np.unique(folds):
        held = folds == fold
        scaling = Scaling.of(rows[~held], weights)
        known, unknown = scaling.steps(rows[~held]), scaling.steps(rows[held])
        for gamma in GAMMAS:
            within = _kernel(scaling, known, known, gamma)
            across = _kernel(scaling, unknown, known, gamma)
            for cost in COSTS:
                predicted = _fit(within, targets[~held], cost).predict(across).clip(0, 1)
                errors[cost, gamma] += float(((predicted - targets[held]) ** 2).sum()) / len(rows)
    best = min(errors, key=errors.__getitem__)
    return Choice(errors[best], *best)


def train(rows: np.ndarray, targets: np.ndarray, weights: np.ndarray, choice: Choice) -> Regression:
    scaling = Scaling.of(rows, weights)
    steps = np.rint(scaling.steps(rows)).astype(np.int8)
    svr = _fit(_kernel(scaling, steps, steps, choice.gamma), targets, choice.cost)
    coefficients = svr.dual_coef_[0].astype(np.float32)
    return Regression(scaling, steps[svr.support_], coefficients, svr.intercept_[0], choice.gamma)


def _kernel(scaling: Scaling, steps: np.ndarray, others: np.ndarray, gamma: float) -> np.ndarray:
    """The RBF kernel matrix. This is several times faster than libsvm's own, and serves every C."""
    squares = scaling.squared_distances(steps, others)
    squares *= -gamma
    return np.exp(squares, out=squares)


def _fit(kernel: np.ndarray, targets: np.ndarray, cost: float) -> SVR:
    return SVR(kernel="precomputed", C=cost, epsilon=EPSILON).fit(kernel, targets)
