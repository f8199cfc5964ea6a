"""Expected values come from scikit-learn's SVR with libsvm's own RBF kernel."""

import numpy as np
import pytest
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVR

from pipeline.methods.desingh.training import COSTS, EPSILON, GAMMAS, Choice, train, validate

WEIGHTS = np.array([0.8, 0.36, 0.48])
ROWS = np.random.default_rng(0).uniform((0, -5, 0), (10, 5, 1), (150, 3))
TARGETS = (np.sin(ROWS[:, 0]) + ROWS[:, 2] > 0.5).astype(float)


def libsvm(cost, gamma):
    weigh = FunctionTransformer(lambda rows: rows * WEIGHTS)
    return make_pipeline(StandardScaler(), weigh, SVR(C=cost, gamma=gamma, epsilon=EPSILON))


def test_the_table_holds_libsvms_prediction_for_every_pair():
    regression = train(ROWS, TARGETS, WEIGHTS, Choice(0, cost=1, gamma=3))
    regions, levels = ROWS[:7, :2] + 0.1, np.linspace(0, 1, 5)
    pairs = [[*region, level] for region in regions for level in levels]
    scaler = StandardScaler().fit(ROWS)
    stored = np.round(scaler.transform(ROWS) * 32) / 32  # Support vectors are kept as bytes.
    svr = SVR(C=1, gamma=3, epsilon=EPSILON).fit(stored * WEIGHTS, TARGETS)
    expected = svr.predict(scaler.transform(pairs) * WEIGHTS).reshape(7, 5)
    assert np.ptp(expected) > 0.5
    assert regression.table(regions, levels) == pytest.approx(expected, abs=1e-3)


def test_validation_picks_the_least_error_on_held_out_folds():
    folds = np.arange(150) % 3

    def error(cost, gamma):
        predicted = cross_val_predict(
            libsvm(cost, gamma), ROWS, TARGETS, groups=folds, cv=LeaveOneGroupOut()
        )
        return np.mean((predicted.clip(0, 1) - TARGETS) ** 2)

    least, cost, gamma = min((error(c, g), c, g) for c in COSTS for g in GAMMAS)
    assert validate(ROWS, TARGETS, folds, WEIGHTS) == Choice(
        pytest.approx(least, abs=1e-4), cost, gamma
    )


def test_an_input_that_never_varied_in_training_cannot_blank_the_map():
    rows = ROWS * (1, 0, 1)
    regression = train(rows, TARGETS, WEIGHTS, Choice(0, cost=1, gamma=0.3))
    assert np.ptp(regression.table(rows[:, :2] + (0, 1000), np.linspace(0, 1, 5))) > 0.1
