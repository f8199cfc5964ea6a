import numpy as np

from pipeline.segmentation.connectivity import borders, one_piece_each


def test_borders_count_shared_pixel_sides_but_not_corners():
    pairs, lengths = borders(np.array([[0, 0, 1], [2, 2, 3]]))
    assert pairs.tolist() == [[0, 1], [0, 2], [1, 3], [2, 3]]
    assert lengths.tolist() == [1, 2, 1, 1]


def test_a_single_region_has_no_borders():
    assert borders(np.zeros((3, 3), int))[0].shape == (0, 2)


def test_a_stray_piece_joins_the_neighbour_it_touches_most():
    labels = np.array([[2, 2, 5, 9, 9], [2, 2, 5, 2, 9], [2, 2, 5, 9, 9]])
    assert one_piece_each(labels).tolist() == [[0, 0, 1, 2, 2]] * 3
