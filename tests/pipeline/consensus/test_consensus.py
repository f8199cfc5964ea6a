import numpy as np
import pytest

from pipeline.consensus.vote import consensus, vote_counts
from pipeline.errors import InputError

# Pixel k is marked by k of the eight.
MASKS = [np.arange(9)[None] > annotator for annotator in range(8)]


def test_votes_are_counted_by_pixel():
    assert vote_counts(iter(MASKS)).tolist() == [list(range(9))]


@pytest.mark.parametrize("votes", [1, 2, 8, 9])
def test_a_pixel_needs_at_least_so_many_votes(votes):
    assert consensus(MASKS, votes).tolist() == [[False] * votes + [True] * (9 - votes)]


def test_a_mask_is_one_vote_whatever_its_values_and_a_crowd_does_not_overflow():
    assert vote_counts([np.full((1, 1), 255, np.uint8)] * 300).item() == 300


@pytest.mark.parametrize(
    ("masks", "votes", "cause"),
    [([], 1, "no masks"), (MASKS, 0, "at least 1"), ([MASKS[0], MASKS[0].T], 1, "9x1 and 1x9")],
)
def test_what_cannot_be_counted_is_refused(masks, votes, cause):
    with pytest.raises(InputError, match=cause):
        consensus(masks, votes)
