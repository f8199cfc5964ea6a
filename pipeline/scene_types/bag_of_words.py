"""Linear SVMs on a bag of visual words (Csurka et al., 2004), as in Table VI of Meena et al."""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans

from pipeline.methods.model import Model
from pipeline.scene_types import svm
from pipeline.scene_types.patches import describe_patches

_MOST_WORDS = 1024
_PATCHES_SAMPLED = 40_000
_PATCHES_PER_WORD = 30

describe = describe_patches


def fit(
    descriptions: Sequence[np.ndarray], types: Sequence[str], groups: Sequence[str], seed: int
) -> Model:
    words = _vocabulary(descriptions, np.random.default_rng(seed))
    model = svm.fit(list(_bags(descriptions, words)), types, groups, seed)
    return Model(model.arrays | {"words": words}, model.card | {"Visual words": len(words)})


def classify(model: Model, descriptions: Sequence[np.ndarray]) -> list[str]:
    """Returns each picture's type. One that shows no whole patch gets the commonest type."""
    return svm.classify(model, list(_bags(descriptions, model.arrays["words"])))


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
