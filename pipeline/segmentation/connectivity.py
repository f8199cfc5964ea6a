"""Which regions touch, and making each region one piece."""

import numpy as np
from skimage.measure import label as connected_pieces

from pipeline.compiled import compiled


def borders(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of touching regions (Ex2, lower label first) and its border's length in pixels."""
    count = int(labels.max()) + 1
    keys = []
    for here, there in ((labels[:, 1:], labels[:, :-1]), (labels[1:], labels[:-1])):
        differs = here != there
        first, second = here[differs].astype(np.int64), there[differs]
        keys.append(np.minimum(first, second) * count + np.maximum(first, second))
    pairs, lengths = np.unique(np.concatenate(keys), return_counts=True)
    return np.column_stack(np.divmod(pairs, count)), lengths


def one_piece_each(labels: np.ndarray) -> np.ndarray:
    """Keeps each region's largest piece; a stray piece joins the neighbour it touches most.

    Returns HxW int32 labels from 0 without gaps, as many as there were regions.
    """
    pieces = connected_pieces(labels, background=-1, connectivity=1) - 1
    sizes = np.bincount(pieces.ravel())
    region = np.empty(len(sizes), np.int64)
    region[pieces] = labels
    largest_first = np.argsort(-sizes, kind="stable")
    kept = largest_first[np.unique(region[largest_first], return_index=True)[1]]
    owner = np.full(len(sizes), -1, np.int32)
    owner[kept] = np.arange(len(kept))
    pairs, lengths = borders(pieces)
    _adopt_strays(owner, pairs[np.argsort(-lengths, kind="stable")])
    return owner[pieces]


@compiled()
def _adopt_strays(owner: np.ndarray, longest_border_first: np.ndarray) -> None:
    while owner.min() < 0:
        for first, second in longest_border_first:
            if owner[first] < 0:
                owner[first] = owner[second]
            elif owner[second] < 0:
                owner[second] = owner[first]
