import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pipeline.opinion.models import MODELS, agreement_with_panel
from pipeline.opinion.mos import mean_opinion
from tests.pipeline.opinion.made_votes import STORED, made_votes, simulated

pytestmark = pytest.mark.filterwarnings("error")
TABLES = made_votes()
p913, p910 = MODELS["p913"].fit, MODELS["p910"].fit


def test_plain_mos_comes_first():
    assert list(MODELS) == ["plain", "bt500", "p913", "p910"]


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("model", MODELS)
def test_made_votes_are_fitted_as_by_sureal(model, table):
    fit = MODELS[model].fit(TABLES[table])
    with np.load(STORED) as stored:
        for field in ("scores", "bias", "inconsistency", "rejected"):
            found, key = getattr(fit, field), f"{table} {model} {field}"
            if key in stored:
                np.testing.assert_allclose(found, stored[key], atol=1e-7, rtol=0)
            else:
                assert not found.any() if field == "rejected" else found is None
    assert fit.rejected.any() == (model == "bt500")
    assert fit.warning == ""


def test_the_subject_model_gives_the_itus_published_results(real_data):
    votes = np.loadtxt(real_data / "ratings/itut_p910_sample_data.csv", delimiter=",")
    published = json.loads((real_data / "ratings/itut_p910_sample_expected.json").read_text())
    fit = p910(votes)
    assert fit.scores == pytest.approx(published["mos_j"], abs=1e-7)
    assert fit.bias == pytest.approx(published["bias_i"], abs=1e-7)
    assert fit.inconsistency == pytest.approx(published["inconsistency_i"], abs=1e-7)
    # Theirs is a standard error that takes neither the score nor the 79-vote biases as fitted.
    n = np.isfinite(votes).sum(axis=1)
    widening = stats.t.ppf(0.975, n - 1) * np.sqrt(n / (n - 1) * 79 / 78)
    assert fit.ci95 == pytest.approx(widening * published["sos_j"], rel=1e-4)


def test_the_subject_model_withstands_the_outliers_added_to_netflixs_panel(real_data):
    table = pd.read_csv(real_data / "ratings/NFLX_dataset_public_raw_last4outliers.csv")
    votes = table.pivot(index="stimulus", columns="subject", values="score").to_numpy()
    assert set(np.argsort(p910(votes).inconsistency)[-4:]) == {26, 27, 28, 29}
    moved = {
        name: np.std(model.fit(votes).scores - model.fit(votes[:, :26]).scores)
        for name, model in MODELS.items()
    }
    assert moved["p910"] < moved["bt500"] < moved["plain"]


@pytest.mark.parametrize("model", ["plain", "bt500"])
def test_means_and_intervals_are_those_of_the_votes_kept(model):
    fit = MODELS[model].fit(TABLES["gaps"])
    for row, score, ci95 in zip(TABLES["gaps"], fit.scores, fit.ci95, strict=True):
        expected = mean_opinion(row[np.isfinite(row) & ~fit.rejected])
        assert (score, ci95) == pytest.approx((expected.mos, expected.ci95))


@pytest.mark.parametrize(
    ("model", "stimuli", "viewers", "missing"),
    [("p913", 2, 20, 0), ("p913", 60, 5, 0), ("p910", 60, 15, 0), ("p910", 60, 38, 0.5)],
)
def test_intervals_cover_the_true_quality(model, stimuli, viewers, missing):
    covered = []
    for seed in range(4000 // stimuli):
        quality, votes = simulated(seed, stimuli, viewers, missing)
        fit = MODELS[model].fit(votes)
        covered.extend((np.abs(fit.scores - quality) <= fit.ci95)[np.isfinite(fit.scores)])
    assert len(covered) > 3000
    assert 0.93 < np.mean(covered) < 0.99


def test_viewers_with_one_vote_each_do_not_feign_agreement():
    votes = np.array([[1.0, 3, 5]])
    fit = p913(votes)
    assert np.isnan(fit.bias).all()
    assert fit.ci95 == pytest.approx([mean_opinion(votes[0]).ci95])


@pytest.mark.parametrize("fit", [p913, p910])
def test_pictures_that_one_viewer_rated_alone_say_nothing_about_that_viewer(fit):
    votes = TABLES["complete"]
    alone = np.full((300, votes.shape[1]), np.nan)
    alone[:, 5] = 3
    before, after = fit(votes), fit(np.vstack([votes, alone]))
    assert after.scores == pytest.approx([*before.scores, *[3 - before.bias[5]] * 300])
    assert after.bias == pytest.approx(before.bias)
    np.testing.assert_allclose(after.ci95, [*before.ci95, *[np.nan] * 300])


@pytest.mark.parametrize(
    ("votes", "cause"),
    [
        (simulated(0, viewers=14)[1], "needs 15 viewers.*has 14"),
        (simulated(0, stimuli=19)[1], "each rated 20 pictures.*has 0"),
        (simulated(0, stimuli=300, viewers=20, missing=0.85)[1], "collapsed"),
        (np.full((30, 20), 4.0), "collapsed"),
    ],
)
def test_the_subject_model_gives_no_scores_where_it_cannot_be_trusted(votes, cause):
    fit = p910(votes)
    assert np.isnan([*fit.scores, *fit.ci95, *fit.bias, *fit.inconsistency]).all()
    assert re.search(cause, fit.warning)


def test_a_fit_that_does_not_settle_gives_no_scores():
    votes = simulated(0, stimuli=400, viewers=60)[1]
    votes[:200, 30:] = votes[201:, :30] = votes[200, 1:30] = np.nan
    fit = p910(votes)
    assert np.isnan(fit.scores).all()
    assert "did not settle" in fit.warning


def test_a_viewer_who_has_just_begun_is_left_out_of_the_subject_model():
    votes = TABLES["complete"]
    newcomers = np.full((len(votes), 2), np.nan)
    newcomers[0, 0] = 1
    fit = p910(np.hstack([votes, newcomers]))
    assert fit.scores == pytest.approx(p910(votes).scores)
    assert np.flatnonzero(fit.rejected).tolist() == [votes.shape[1]]
    assert "fewer than 20 pictures" in fit.warning


@pytest.mark.parametrize("fit", [p913, p910])
def test_panels_with_no_picture_in_common_are_pointed_out(fit):
    votes = simulated(0, stimuli=120, viewers=40)[1]
    votes[:60, 20:] = votes[60:, :20] = np.nan
    assert "2 groups with no picture in common" in fit(votes).warning


def test_scores_beyond_the_scale_are_kept_and_pointed_out():
    fit = p913(np.array([[2, 4], [2, 4], [5, np.nan]]))
    assert fit.scores.tolist() == [3, 3, 6]
    assert "outside 1 to 5" in fit.warning


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (1, 1), (1, 20), (30, 1), (30, 20)])
@pytest.mark.parametrize("missing", [0, 0.5, 0.97, 1])
@pytest.mark.parametrize("lowest", [1, 5])
def test_empty_unanimous_and_sparse_tables_are_fitted_quietly(shape, missing, lowest):
    random = np.random.default_rng(0)
    votes = np.where(random.random(shape) < missing, np.nan, random.integers(lowest, 6, shape))
    votes.setflags(write=False)
    n = np.isfinite(votes).sum(axis=1)
    assert len(agreement_with_panel(votes)) == shape[1]
    for name, model in MODELS.items():
        fit = model.fit(votes)
        assert (fit.rejected.shape, fit.rejected.dtype) == (shape[1:], bool)
        assert fit.scores.shape == fit.ci95.shape == shape[:1]
        assert np.isnan([*fit.scores[n < 1], *fit.ci95[n < 2]]).all()
        assert fit.warning or np.isfinite([*fit.scores[n > 0], *fit.ci95[n > 1]]).all()
        if lowest == 5 and name != "p910":
            assert (fit.scores[n > 0] == 5).all()
            assert not fit.rejected.any()
