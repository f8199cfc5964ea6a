import numpy as np
import pytest

from pipeline.metrics.cuts import Cuts
from pipeline.metrics.scoring import Truth, fit_map
from tests.pipeline.metrics.made_pairs import made_pairs


@pytest.mark.parametrize(("mask", "grey"), made_pairs().values(), ids=made_pairs())
def test_the_adaptive_threshold_and_the_counts_are_those_of_the_scores(mask, grey):
    cuts, scores = Cuts.of(fit_map(grey, mask.shape)), Truth(mask).score(grey, weighted=False)
    assert scores.curve("f")[cuts.adaptive] == scores.f_adaptive
    assert scores.curve("e")[cuts.adaptive] == scores.e_adaptive
    assert cuts.kept(mask).tolist() == [(cuts.levels[mask] >= t).sum() for t in range(256)]
    assert cuts.kept(mask) == pytest.approx(scores.curve("recall") * mask.sum())


def test_no_stretch_gives_two_values_one_level():
    for low in range(255):
        for high in (low + 1, (low + 256) // 2, max(254, low + 1), 255):
            levels = Cuts.of(np.arange(low, high + 1, dtype=np.uint8)[None]).levels
            assert len(np.unique(levels)) == levels.size
