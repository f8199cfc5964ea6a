import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from pipeline.metrics.loops import FARTHEST, count_by_quadrant, squared_distances

SHAPES = [(1, 1), (1, 300), (300, 1), (7, 13), (203, 331)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("share", [0, 0.0001, 0.02, 0.7])
def test_distances_are_scipys(shape, share):
    mask = np.random.default_rng(1).random(shape) < share
    mask[-1, 0] = True
    expected = np.rint(distance_transform_edt(~mask).clip(max=FARTHEST) ** 2)
    assert np.array_equal(squared_distances(mask.astype(np.uint8)), expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_flat_and_rough_areas_are_counted_in_their_quadrants(shape):
    random = np.random.default_rng(2)
    grey, mask = (
        np.resize(random.integers(end, size=999).repeat(random.choice([1, 7, 30], 999)), shape)
        for end in (256, 2)
    )
    rows, columns = np.indices(shape)
    for row, column in ((1, 1), (shape[0] // 2 + 1, shape[1] // 3 + 1), shape):
        keys = 1024 * (rows >= row) + 512 * (columns >= column) + 256 * mask + grey
        found = count_by_quadrant(grey.astype(np.uint8), mask.astype(np.uint8), row, column)
        assert np.array_equal(found.ravel(), np.bincount(keys.ravel(), minlength=2048))
