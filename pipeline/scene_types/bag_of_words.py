"""Linear SVMs on a bag of visual words (Csurka et al., 2004), as in Table VI of Meena et al."""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans
from sklearn.svm import SVC

from pipeline.folds import assign_folds
from pipeline.methods.model import Model
from pipeline.scene_types.patches import describe_patches

_MOST_WORDS = 1024
_PATCHES_SAMPLED = 40_000
_PATCHES_PER_WORD = 30
# The SVM's C. The first wins ties, and stands when no group can be held out.
_COSTS = (1.0, 0.3, 3.0, 10.0)
_FOLDS = 4

describe = describe_patches


def fit(
    descriptions: Sequence[np.ndarray], types: Sequence[str], groups: Sequence[str], seed: int
) -> Model:
    names, labels, counts = np.unique(list(types), return_inverse=True, return_counts=True)
    words = _vocabulary(descriptions, np.random.default_rng(seed))
    bags = _bags(descriptions, words)
    cost = _COSTS[0]
    if len(set(groups)) > 1:
        folds = np.array(assign_folds(groups, _FOLDS, seed, types))
        cost = max(_COSTS, key=lambda cost: _held_out_hits(bags, labels, folds, cost))
    weights, offsets = _one_against_the_rest(bags, labels, cost)
    return Model(
        {"types": names, "counts": counts, "words": words, "weights": weights, "offsets": offsets},
        {
            "Scenes": len(types),
            "Groups": len(set(groups)),
            "Types": len(names),
            "Visual words": len(words),
            "C": cost,
            "Seed": seed,
        },
    )


def classify(model: Model, descriptions: Sequence[np.ndarray]) -> list[str]:
    """A picture that shows too little for a single patch gets the commonest type."""
    arrays = model.arrays
    bags = _bags(descriptions, arrays["words"])
    best = (bags @ arrays["weights"].T + arrays["offsets"]).argmax(axis=1)
    return arrays["types"][np.where(bags.any(axis=1), best, arrays["counts"].argmax())].tolist()


def _vocabulary(descriptions: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Kx128 float32: the k-means centres of patches drawn evenly from all pictures."""
    each = -(-_PATCHES_SAMPLED // len(descriptions))
    drawn = [rng.permutation(patches)[:each] for patches in descriptions]
    # With a featureless patch there is a word even if every picture is black.
    featureless = np.zeros((1, drawn[0].shape[1]), np.uint8)
    distinct = np.unique(np.concatenate([*drawn, featureless]), axis=0)
    count = min(max(len(distinct) // _PATCHES_PER_WORD, 1), _MOST_WORDS)
    clusters = KMeans(count, init="random", n_init=1, max_iter=12, random_state=rng.integers(2**32))
    return clusters.fit(distinct.astype(np.float32)).cluster_centers_


def _bags(descriptions: Sequence[np.ndarray], words: np.ndarray) -> np.ndarray:
    """One row a picture: the square root of each word's share of the patches that it shows.

    Shares, not counts, so that a summary is not told from a whole picture by its area.
    """
    half_lengths = (words**2).sum(axis=1) / 2
    bags = np.empty((len(descriptions), len(words)))
    for bag, patches in zip(bags, descriptions, strict=True):
        nearest = (half_lengths - patches.astype(np.float32) @ words.T).argmin(axis=1)
        bag[:] = np.bincount(nearest, minlength=len(words)) / max(len(patches), 1)
    return np.sqrt(bags)


def _one_against_the_rest(
    bags: np.ndarray, labels: np.ndarray, cost: float
) -> tuple[np.ndarray, np.ndarray]:
    """A row of weights and an offset for each distinct label, in rising order."""
    present = np.unique(labels)
    weights, offsets = np.zeros((len(present), bags.shape[1])), np.zeros(len(present))
    if len(present) > 1:
        kernel = bags @ bags.T
        for row, label in enumerate(present):
            svm = SVC(C=cost, kernel="precomputed").fit(kernel, labels == label)
            weights[row], offsets[row] = svm.dual_coef_[0] @ bags[svm.support_], svm.intercept_[0]
    return weights, offsets


def _held_out_hits(bags: np.ndarray, labels: np.ndarray, folds: np.ndarray, cost: float) -> int:
    hits = 0
    for fold in np.unique(folds):
        held = folds == fold
        weights, offsets = _one_against_the_rest(bags[~held], labels[~held], cost)
        answers = np.unique(labels[~held])[(bags[held] @ weights.T + offsets).argmax(axis=1)]
        hits += int(np.count_nonzero(answers == labels[held]))
    return hits
