"""Models that turn votes into scores. `votes` is a stimuli x viewers array, NaN where missing."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from pipeline.opinion import BEST, WORST
from pipeline.opinion.screening import SLACK, agreement_with_panel, fails_bt500, screen_bt500
from pipeline.opinion.tables import count, deviations, half_widths, mean, ratio, shared

__all__ = ["MODELS", "Fit", "OpinionModel", "agreement_with_panel", "screen_bt500"]

BT500_MIN_VIEWERS = 15
P910_MIN_VIEWERS = 15
P910_MIN_VOTES = 20
P910_ROUNDS = 1000
P910_TOLERANCE = 1e-8
P910_VARIANCE_FLOOR = 1e-8
# Rounding to whole steps alone gives a viewer about 0.29, so far less means a collapsed fit.
P910_MIN_INCONSISTENCY = 0.1


@dataclass(frozen=True)
class Fit:
    """A model's result, in steps of the rating scale, and NaN where unknown.

    `scores` and their 95% half-widths `ci95` are by stimulus, and the other arrays by viewer.
    `bias` and `inconsistency` are None in a model that has none. `rejected` marks the viewers whose
    votes were left out. `warning` is empty if there is nothing to say.
    """

    scores: np.ndarray
    ci95: np.ndarray
    bias: np.ndarray | None
    inconsistency: np.ndarray | None
    rejected: np.ndarray
    warning: str


@dataclass(frozen=True)
class OpinionModel:
    """A named way of turning votes into scores."""

    title: str
    about: str
    fit: Callable[[np.ndarray], Fit]


def _plain(votes: np.ndarray) -> Fit:
    return Fit(mean(votes, 1), half_widths(deviations(votes)), None, None, _no_one(votes), "")


def _bt500(votes: np.ndarray) -> Fit:
    rejected = screen_bt500(votes)
    kept = _plain(votes[:, ~rejected])
    warning = ""
    if rejected.any():
        judged_among = count(votes[count(votes[:, rejected], 1) > 0], 1)
        if np.median(judged_among) < BT500_MIN_VIEWERS:
            warning = (
                f"With fewer than {BT500_MIN_VIEWERS} votes a picture, screening can reject "
                "careful viewers by chance."
            )
    elif fails_bt500(votes).any():
        warning = "Every viewer failed the screening, so all were kept."
    warning = _sentences(warning, _lost_pictures(votes, kept.scores))
    return Fit(kept.scores, kept.ci95, None, None, rejected, warning)


def _p913(votes: np.ndarray) -> Fit:
    compared = shared(votes)
    # A bias from one vote is that vote's whole deviation: removing it would feign agreement.
    bias = np.where(count(compared, 0) > 1, mean(deviations(compared), 0), np.nan)
    scores = mean(votes - np.nan_to_num(bias), 1)
    warning = _sentences(_separate_panels(votes), _off_the_scale(scores))
    return Fit(scores, _half_widths_without(bias, votes), bias, None, _no_one(votes), warning)


def _p910(votes: np.ndarray) -> Fit:
    is_kept = _have_enough_votes(votes)
    if is_kept.sum() < P910_MIN_VIEWERS:
        return _no_scores(
            votes,
            f"This model needs {P910_MIN_VIEWERS} viewers who each rated {P910_MIN_VOTES} pictures "
            f"that others rated too, and this study has {is_kept.sum()}.",
        )
    kept = np.where(is_kept, votes, np.nan)
    bias, inconsistency, has_settled = _alternate(shared(kept))
    if np.nanmin(inconsistency) < P910_MIN_INCONSISTENCY:
        return _no_scores(
            votes,
            "The model collapsed: it takes one viewer to be faultless and ignores the others. "
            "That happens when pictures have few votes each, or the votes hardly differ.",
        )
    if not has_settled:
        return _no_scores(votes, "The model did not settle: viewers share too few pictures.")
    scores = _weighted_scores(kept - bias, inconsistency)
    rejected = ~is_kept & (count(votes, 0) > 0)
    left_out = (
        f"Viewers left out for rating fewer than {P910_MIN_VOTES} pictures that others rated too: "
        f"{rejected.sum()}."
    )
    warning = _sentences(
        left_out if rejected.any() else "",
        _lost_pictures(votes, scores),
        _separate_panels(kept),
        _off_the_scale(scores),
    )
    return Fit(scores, _half_widths_without(bias, kept), bias, inconsistency, rejected, warning)


def _have_enough_votes(votes: np.ndarray) -> np.ndarray:
    """Marks the viewers with enough votes. Leaving one out can leave another with too few."""
    is_kept = count(votes, 0) > 0
    while True:
        has_enough = count(shared(np.where(is_kept, votes, np.nan)), 0) >= P910_MIN_VOTES
        if np.array_equal(has_enough, is_kept):
            return is_kept
        is_kept = has_enough


def _alternate(votes: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """P.910 Annex E: the biases, which sum to 0, the inconsistencies, and whether they settled."""
    scores, bias = mean(votes, 1), mean(deviations(votes), 0)
    for _ in range(P910_ROUNDS):
        inconsistency = np.sqrt(mean((votes - scores[:, None] - bias) ** 2, 0))
        previous, scores = scores, _weighted_scores(votes - bias, inconsistency)
        bias = mean(votes - scores[:, None], 0)
        has_settled = bool(np.nansum((scores - previous) ** 2) < P910_TOLERANCE**2)
        if has_settled or np.nanmin(inconsistency) < P910_VARIANCE_FLOOR**0.5:
            break
    return bias - np.nanmean(bias), inconsistency, has_settled


def _weighted_scores(votes: np.ndarray, inconsistency: np.ndarray) -> np.ndarray:
    weights = np.where(np.isnan(votes), 0, 1 / (inconsistency**2 + P910_VARIANCE_FLOOR))
    return ratio(np.nansum(votes * weights, axis=1), weights.sum(axis=1))


def _half_widths_without(bias: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """A bias fitted to m votes also absorbs 1/m of their variance, which is put back."""
    fitted = count(shared(votes), 0)
    widening = np.sqrt(np.nan_to_num(ratio(fitted, fitted - 1), nan=1))
    return half_widths(deviations(votes - np.nan_to_num(bias)) * widening)


def _no_one(votes: np.ndarray) -> np.ndarray:
    return np.zeros(votes.shape[1], bool)


def _no_scores(votes: np.ndarray, cause: str) -> Fit:
    scores, ci95 = np.full((2, votes.shape[0]), np.nan)
    bias, inconsistency = np.full((2, votes.shape[1]), np.nan)
    return Fit(scores, ci95, bias, inconsistency, _no_one(votes), f"{cause} Use plain MOS.")


def _lost_pictures(votes: np.ndarray, scores: np.ndarray) -> str:
    lost = (np.isnan(scores) & (count(votes, 1) > 0)).sum()
    return f"Pictures with no score, as all their viewers were left out: {lost}." if lost else ""


def _separate_panels(votes: np.ndarray) -> str:
    rated = (~np.isnan(votes[:, count(votes, 0) > 0])).astype(np.float32)
    panels = connected_components(rated.T @ rated)[0] if rated.size else 0
    if panels < 2:
        return ""
    return (
        f"The viewers form {panels} groups with no picture in common, so bias is removed only "
        "within each. Compare scores across groups by plain MOS."
    )


def _off_the_scale(scores: np.ndarray) -> str:
    if ((scores < WORST - SLACK) | (scores > BEST + SLACK)).any():
        return f"Removing bias took some scores outside {WORST} to {BEST}."
    return ""


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


MODELS = {
    "plain": OpinionModel("Plain MOS", "The mean of each picture's votes.", _plain),
    "bt500": OpinionModel(
        "BT.500 screening",
        "The mean without the viewers who often vote far above and far below the others.",
        _bt500,
    ),
    "p913": OpinionModel(
        "P.913 bias removal",
        "The mean after taking out how much more or less generous each viewer is than the rest.",
        _p913,
    ),
    "p910": OpinionModel(
        "P.910 subject model",
        "Takes out each viewer's generosity, and gives consistent viewers more weight.",
        _p910,
    ),
}
