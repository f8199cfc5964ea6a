import numpy as np
import pytest
from sklearn import metrics

from evaluation.models import Score
from pipeline.metrics.dataset import METRICS
from pipeline.metrics.scoring import Truth
from tests.pipeline.metrics.made_pairs import made_pairs
from tests.support.rooms import read_picture


def test_a_score_stored_without_its_adaptive_threshold_has_every_metric():
    for name, (mask, grey) in made_pairs().items():
        scores = Truth(mask).score(grey)
        stored = Score.fields_from(scores)
        del stored["values"]["adaptive_threshold"]
        found = Score.unpack(**stored)
        assert list(map(found.value, METRICS)) == list(map(scores.value, METRICS)), name


@pytest.mark.slow
def test_the_site_ranks_and_tests_by_iou_dice_ber_and_max_f_along_the_pr_curve(project):
    run, _ = project.run("ft", "nearness")
    adaptive, rates = [], []
    for found in project.api.get(f"runs/{run}/maps"):
        grey = read_picture(project.api.get(found["picture"])).ravel() / 255
        mask = read_picture(project.folder / "gt" / f"{found['name']}.png").ravel() > 0
        p = (grey - grey.min()) / np.ptp(grey)
        scorers = metrics.jaccard_score, metrics.f1_score, metrics.balanced_accuracy_score
        adaptive.append([scorer(mask, p >= min(2 * p.mean(), 1)) for scorer in scorers])
        kept = np.floor(255 * p) >= np.arange(256)[:, None]
        hits = kept[:, mask].sum(axis=1)
        rates.append([hits / kept.sum(axis=1), hits / mask.sum(), kept[:, ~mask].mean(axis=1)])
    (iou, dice, accuracy), (precision, recall, fpr) = np.mean(adaptive, 0), np.mean(rates, 0)
    expected = {"iou_adaptive": iou, "dice_adaptive": dice, "ber_adaptive": 1 - accuracy}
    expected["f_max_pr"] = (1.3 * precision * recall / (0.3 * precision + recall)).max()
    expected["ber_min"] = ((1 - recall + fpr) / 2).min()
    for key, value in expected.items():
        board = project.board(sort=key)
        own, other = (board["by_name"][name][key] for name in ("ft", "nearness"))
        assert own["value"] == pytest.approx(value)
        assert own["low"] < value < own["high"]
        ranked = [row["figures"][key]["value"] for row in board["rows"]]
        assert ranked == sorted(ranked, reverse=not key.startswith("ber"))
        (test,) = project.api.get(f"{project.at}/differences", sort=key)
        assert abs(test["gap"]["value"]) == pytest.approx(abs(own["value"] - other["value"]))
