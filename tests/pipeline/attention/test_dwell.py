import pytest

from pipeline.attention.dwell import check_path, dwell_points
from pipeline.errors import InputError


def dwells(path, end=2000):
    return dwell_points(path, end, 1000, 500)  # so the radius is 15 pixels


def test_a_pointer_rests_until_its_next_sample_or_the_end():
    assert dwells([[100, 10, 20], [400, 600, 300]]) == [[10, 20, 100, 300], [600, 300, 400, 1600]]


def test_the_rest_on_the_starting_cross_is_no_dwell_point():
    path = [[0, 500, 250], [300, 504, 251], [700, 100, 100], [900, 500, 250]]
    assert dwells(path) == [[100, 100, 700, 200], [500, 250, 900, 1100]]


def test_a_long_rest_near_the_cross_counts_after_its_first_second():
    path = [[0, 500, 250], [1500, 510, 250], [3000, 100, 100]]
    assert dwells(path, end=4000) == [[505, 250, 1000, 2000], [100, 100, 3000, 1000]]


def test_a_pointer_that_never_moves_has_no_dwell_point():
    assert dwells([[0, 500, 250], [2500, 500, 250]], end=6000) == []


def test_a_tremble_is_one_dwell_point_at_the_mean_over_time():
    assert dwells([[100, 100, 50], [400, 108, 50]], end=500) == [[102, 50, 100, 400]]


def test_a_sweep_leaves_none():
    assert dwells([[10 * n, 5 * n, 100] for n in range(1, 200)]) == []


def test_a_lifted_finger_ends_the_rest():
    path = [[100, 10, 20], [300], [1000, 10, 20], [1099], [1500, 10, 20], [1600]]
    assert dwells(path) == [[10, 20, 100, 200], [10, 20, 1500, 100]]


def test_rounding_keeps_a_point_on_the_picture():
    assert dwells([[1, 999.999, 499.999]]) == [[999.99, 499.99, 1, 1999]]


@pytest.mark.parametrize(
    "path", [[[5, 1]], [[-1, 1, 1]], [[5, 1, 1], [4, 1, 1]], [[5, 1000, 1]], [[5, 1, -0.1]], [[]]]
)
def test_a_path_that_no_pointer_takes_is_refused(path):
    with pytest.raises(InputError):
        check_path(path, 1000, 500)
