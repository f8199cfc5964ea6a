"""Linear SVMs, one for each type against the rest, on one row of features a picture."""

from collections.abc import Sequence

import numpy as np
from sklearn.svm import SVC

from pipeline.methods.model import Model
from pipeline.stats.folds import assign_folds

# The SVM's C. The first wins ties, and stands when no group can be held out.
_COSTS = (1.0, 0.3, 3.0, 10.0)
_FOLDS = 4


def fit(
    descriptions: Sequence[np.ndarray], types: Sequence[str], groups: Sequence[str], seed: int
) -> Model:
    """Trains the SVMs. The rows of features should be of about unit length."""
    rows = np.array(descriptions, np.float64)
    names, labels, counts = np.unique(list(types), return_inverse=True, return_counts=True)
    cost = _COSTS[0]
    if len(set(groups)) > 1:
        folds = np.array(assign_folds(groups, _FOLDS, seed, types))
        cost = max(_COSTS, key=lambda cost: _held_out_hits(rows, labels, folds, cost))
    weights, offsets = _one_against_the_rest(rows, labels, cost)
    return Model(
        {"types": names, "counts": counts, "weights": weights, "offsets": offsets},
        {
            "Scenes": len(types),
            "Groups": len(set(groups)),
            "Types": len(names),
            "C": cost,
            "Seed": seed,
        },
    )


def classify(model: Model, descriptions: Sequence[np.ndarray]) -> list[str]:
    """Returns each row's type. A row of zeros shows nothing, and gets the commonest type."""
    rows, arrays = np.array(descriptions), model.arrays
    best = (rows @ arrays["weights"].T + arrays["offsets"]).argmax(axis=1)
    return arrays["types"][np.where(rows.any(axis=1), best, arrays["counts"].argmax())].tolist()


def _one_against_the_rest(
    rows: np.ndarray, labels: np.ndarray, cost: float
) -> tuple[np.ndarray, np.ndarray]:
    """A row of weights and an offset for each distinct label, in rising order."""
    present = np.unique(labels)
    weights, offsets = np.zeros((len(present), rows.shape[1])), np.zeros(len(present))
    if len(present) > 1:
        kernel = rows @ rows.T
        for row, label in enumerate(present):
            svm = SVC(C=cost, kernel="precomputed").fit(kernel, labels == label)
            weights[row], offsets[row] = svm.dual_coef_[0] @ rows[svm.support_], svm.intercept_[0]
    return weights, offsets


def _held_out_hits(rows: np.ndarray, labels: np.ndarray, folds: np.ndarray, cost: float) -> int:
    hits = 0
    for fold in np.unique(folds):
        held = folds == fold
        weights, offsets = _one_against_the_rest(rows[~held], labels[~held], cost)
        answers = np.unique(labels[~held])[(rows[held] @ weights.T + offsets).argmax(axis=1)]
        hits += int(np.count_nonzero(answers == labels[held]))
    return hits
