"""Merges touching regions by how much of their common border calls for it."""

import numpy as np

from pipeline.compiled import compiled


@compiled()
def merge_by_border(
    pairs: np.ndarray, lengths: np.ndarray, similar: np.ndarray, count: int, least_share: float
) -> np.ndarray:
    """For each of `count` regions, the lowest-numbered region of the segment that it ends up in.

    `pairs` (Ex2) touch along `lengths` pixels and are `similar` or not. Two segments merge while
    more than `least_share` of their border runs between similar regions, so one stray pair cannot
    join a wall to a floor. The border with the most similar length to spare goes first.
    """
    owner = np.arange(count)
    ends = pairs.copy()
    spare = lengths * (similar - least_share)
    border_with = np.empty(count, np.int64)
    while len(spare) and spare.max() > 0:
        best = spare.argmax()
        kept, gone = ends[best].min(), ends[best].max()
        owner[owner == gone] = kept
        spare[best], ends[best] = 0, -1
        border_with[:] = -1
        for edge in range(len(ends)):
            first, second = ends[edge]
            if first not in (kept, gone) and second not in (kept, gone):
                continue
            other = second if first in (kept, gone) else first
            if border_with[other] < 0:
                border_with[other] = edge
                ends[edge] = kept, other
            else:
                spare[border_with[other]] += spare[edge]
                spare[edge], ends[edge] = 0, -1
    return owner
