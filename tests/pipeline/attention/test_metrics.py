import json

import numpy as np
import pytest

from pipeline.attention.folders import mean_scores
from pipeline.attention.metrics import Targets
from tests.pipeline.attention.made_fixations import EXPECTED, SHAPES, SIGMAS, fixations, maps


@pytest.mark.parametrize("sigma", SIGMAS)
def test_all_six_metrics_are_pysaliencys(sigma):
    targets = list(Targets(fixations(), SHAPES, sigma))
    for method, expected in json.loads(EXPECTED.read_text())[str(sigma)].items():
        scores = [target.score(maps()[method][scene]) for scene, target in targets]
        assert mean_scores(scores) == pytest.approx(expected, abs=1e-9), method


def test_a_lone_scene_has_no_shuffled_auc():
    [(_, target)] = Targets({"wide": fixations()["wide"], "twin": np.empty((0, 2))}, SHAPES, None)
    scores = target.score(maps()["blob"]["wide"])
    assert [key for key, value in scores.items() if value is None] == ["auc_shuffled"]


def test_shuffled_auc_gives_nothing_for_a_bias_that_every_scene_has():
    same = fixations()["wide"]
    for _, target in Targets({"wide": same, "twin": same}, SHAPES, None):
        scores = target.score(maps()["blob"]["wide"])
        assert scores["auc_judd"] > 0.7
        assert scores["auc_shuffled"] == pytest.approx(0.5)
