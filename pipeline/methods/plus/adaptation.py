"""Refits the last layer to a project's own ground truth.

This is logistic regression that is drawn towards a starting point: the shipped model, for a study
that means much the same by "salient", or a blank one, for a study that does not. Held-out groups
choose the starting point and how far the fit may stray from it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from pipeline.methods.plus.evidence import HEAD_ALONE, KINDS, brightness
from pipeline.stats.folds import assign_folds

# How far a weight of each kind is expected to move, at a freedom of 1.
_SPREADS = {
    "head": 0.2,
    "constant": 2.0,
    "classes": 2.0,
    "cues": 0.3,
    "colour": 0.5,
    "place": 0.3,
    "features": 0.03,
}
_SPREAD = np.repeat([_SPREADS[kind] for kind in KINDS], list(KINDS.values())).astype(np.float32)
_STARTS = {"the shipped model": HEAD_ALONE, "a blank model": 0 * HEAD_ALONE}
_FREEDOMS = (0.3, 1.0, 3.0, 10.0)
# A scene's patches are so alike that they count as only this many independent observations.
_OBSERVATIONS_PER_SCENE = 10
_MOST_ROWS = 60_000
_FOLDS = 4


@dataclass(frozen=True, eq=False)
class Sample:
    """Some patches of one scene, in random order: their `evidence`, and their `salient` share."""

    evidence: np.ndarray
    salient: np.ndarray


@dataclass(frozen=True)
class Setting:
    start: str
    freedom: float


_UNCHANGED = Setting("the shipped model", 0)
# With one group nothing can be held out. This follows whatever that group shows.
_UNCHECKED = Setting("the shipped model", 10.0)


def adapt(
    samples: Sequence[Sample], groups: Sequence[str], seed: int
) -> tuple[np.ndarray, Setting, float | None]:
    """The weights of the evidence, their setting, and its mean error on held-out groups."""
    each = max(_MOST_ROWS // len(samples), 1)
    samples = [Sample(sample.evidence[:each], sample.salient[:each]) for sample in samples]
    setting, error = _UNCHECKED, None
    if len(set(groups)) > 1:
        errors = _held_out_errors(samples, groups, seed)
        setting = _choose(errors)
        error = float(errors[setting].mean())
    weights = next(weights for tried, weights in _fits(samples) if tried == setting)
    return weights, setting, error


def _choose(errors: dict[Setting, np.ndarray]) -> Setting:
    """The best of many settings wins partly by luck, so it must gain more than a standard error."""
    best = min(errors, key=lambda setting: errors[setting].mean())
    gains = errors[_UNCHANGED] - errors[best]
    return best if gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains)) else _UNCHANGED


def _held_out_errors(
    samples: Sequence[Sample], groups: Sequence[str], seed: int
) -> dict[Setting, np.ndarray]:
    """For each setting, the mean absolute error of each group's patches while it was held out."""
    folds = assign_folds(groups, _FOLDS, seed)
    errors = defaultdict(list)
    for held_out in sorted(set(folds)):
        training: list[Sample] = []
        tested: dict[str, list[Sample]] = defaultdict(list)
        for sample, group, fold in zip(samples, groups, folds, strict=True):
            (tested[group] if fold == held_out else training).append(sample)
        fits = list(_fits(training))
        for evidence, salient in map(_rows, tested.values()):
            for setting, weights in fits:
                errors[setting].append(np.abs(brightness(evidence @ weights) - salient).mean())
    return {setting: np.array(values) for setting, values in errors.items()}


def _fits(samples: Sequence[Sample]) -> Iterator[tuple[Setting, np.ndarray]]:
    """Every setting with its weights. Each search sets out from where the stricter one ended."""
    evidence, salient = _rows(samples)
    scaled = evidence * _SPREAD
    for name, start in _STARTS.items():
        yield Setting(name, 0), start
        before, moves = evidence @ start, np.zeros(len(start))
        for freedom in _FREEDOMS:
            penalty = 1 / (freedom**2 * _OBSERVATIONS_PER_SCENE * len(samples))
            problem = (scaled, before, salient, penalty)
            options = {"maxiter": 60, "ftol": 1e-5}
            moves = minimize(_loss, moves, problem, "L-BFGS-B", jac=True, options=options).x
            yield Setting(name, freedom), (start + _SPREAD * moves).astype(np.float32)


def _loss(
    moves: np.ndarray, scaled: np.ndarray, before: np.ndarray, salient: np.ndarray, penalty: float
) -> tuple[float, np.ndarray]:
    logits = before + scaled @ moves.astype(np.float32)
    loss = np.mean(np.logaddexp(0, logits) - salient * logits, dtype=float)
    slope = (expit(logits) - salient) @ scaled / len(salient)
    return loss + penalty * (moves @ moves) / 2, slope + penalty * moves


def _rows(samples: Sequence[Sample]) -> tuple[np.ndarray, np.ndarray]:
    return (
        np.concatenate([sample.evidence for sample in samples], dtype=np.float32),
        np.concatenate([sample.salient for sample in samples], dtype=np.float32),
    )
