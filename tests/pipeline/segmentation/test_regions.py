"""Expected values are worked out by hand."""

import numpy as np

from pipeline.segmentation.regions import Regions

REGIONS = Regions(np.array([[0, 0, 1], [2, 0, 1]]))


def test_sizes_sums_and_means():
    values = np.array([[1, 2, 3], [4, 6, 5]])
    assert (REGIONS.count, REGIONS.sizes.tolist()) == (3, [3, 2, 1])
    assert REGIONS.sums(values).tolist() == [9, 8, 4]
    assert REGIONS.means(values).tolist() == [3, 4, 4]


def test_coordinates_are_row_then_column():
    rows, columns = REGIONS.coordinates
    assert REGIONS.sums(rows).tolist() == [1, 1, 1]
    assert REGIONS.sums(columns).tolist() == [2, 4, 0]


def test_histograms_keep_empty_bins():
    bins = np.array([[0, 1, 1], [0, 1, 1]], np.uint8)
    assert REGIONS.histograms(bins, 3).tolist() == [[1, 2, 0], [0, 2, 0], [1, 0, 0]]


def test_painting_gives_each_pixel_its_regions_value():
    assert REGIONS.paint(np.array([7, 8, 9])).tolist() == [[7, 7, 8], [9, 7, 8]]
