import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

from pipeline.segmentation.agglomeration import merge_by_border
from pipeline.segmentation.connectivity import borders


def random_grid(seed):
    random = np.random.default_rng(seed)
    pairs, _ = borders(np.arange(100).reshape(10, 10))
    return pairs, random.integers(1, 30, len(pairs)), random.random(len(pairs)) < 0.45


@pytest.mark.parametrize("seed", range(3))
def test_asking_for_no_share_gives_scipy_connected_components(seed):
    pairs, lengths, similar = random_grid(seed)
    graph = coo_array((lengths[similar], tuple(pairs[similar].T)), shape=(100, 100))
    owners = merge_by_border(pairs, lengths, similar, 100, 0.0)
    assert adjusted_rand_score(connected_components(graph, directed=False)[1], owners) == 1


@pytest.mark.parametrize("seed", range(3))
def test_no_border_is_left_that_is_mostly_similar(seed):
    pairs, lengths, similar = random_grid(seed)
    ends = np.sort(merge_by_border(pairs, lengths, similar, 100, 0.5)[pairs], axis=1)
    between = ends[:, 0] != ends[:, 1]
    border = (ends @ (100, 1))[between]
    votes = np.where(similar, lengths, -lengths)[between]
    assert np.bincount(border, votes).max() <= 0


@pytest.mark.parametrize(("leaks", "segments"), [(1, 2), (2, 1)])
def test_a_wall_joins_a_floor_only_if_most_of_their_border_is_similar(leaks, segments):
    pairs, _ = borders(np.arange(6).reshape(2, 3))
    across = pairs[:, 1] - pairs[:, 0] == 3
    similar = ~across | (pairs[:, 0] < leaks)
    owners = merge_by_border(pairs, np.where(across, 9, 10), similar, 6, 0.5)
    assert len(set(owners)) == segments
