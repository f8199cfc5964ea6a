"""The list of metrics, one map's scores, and their summary over a data set.

The docstring of `pipeline.metrics` has the steps for adding a metric.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

# Stored scores are keyed by this: raise the version whenever a change moves one.
PROTOCOL = "pysodmetrics-1.6/v1"
BETA_SQUARED = 0.3
THRESHOLDS = 256
SCENES_AT_ONCE = 32
# The curves that are stored for each map. Those of IoU, Dice and BER follow from them.
CURVES = ("precision", "recall", "fpr", "f", "e")


def f_measure(precision: np.ndarray, recall: np.ndarray, beta2: float = BETA_SQUARED) -> np.ndarray:
    """The weighted harmonic mean of precision and recall, which is 0 without a true positive."""
    return (1 + beta2) * precision * recall / np.maximum(beta2 * precision + recall, 1e-300)


def curve_of(curves: np.ndarray, name: str) -> np.ndarray:
    """Returns one of CURVES, or "iou", "dice" or "ber", from ... x CURVES x thresholds."""
    if name in CURVES:
        return curves[..., CURVES.index(name), :]
    precision, recall, fpr = (curves[..., row, :] for row in range(3))
    if name == "ber":
        # Threshold 0 keeps every pixel, so its fpr is 1, or 0 if the mask has no background.
        return 1 - (recall + fpr[..., :1] - fpr) / 2
    dice = f_measure(precision, recall, beta2=1)
    return {"dice": dice, "iou": dice / (2 - dice)}[name]


@dataclass(frozen=True)
class Peak:
    """A score that is read off the scenes' mean curves, at the best threshold for all of them.

    `formula` gives the score at each threshold from the mean curves. `sign` is -1 if the lowest
    score is the best.
    """

    curves: tuple[str, ...]
    formula: Callable[..., np.ndarray] = np.asarray
    sign: int = 1

    def columns(self, curves: np.ndarray) -> np.ndarray:
        """Returns what is averaged: its curves end to end, from ... x CURVES x thresholds."""
        return np.concatenate([curve_of(curves, name) for name in self.curves], axis=-1)

    def by_threshold(self, means: np.ndarray) -> np.ndarray:
        """Returns the score at each threshold, given the mean of `columns` over scenes."""
        width = means.shape[-1] // len(self.curves)
        return self.formula(
            *(means[..., at : at + width] for at in range(0, means.shape[-1], width))
        )

    def best(self, means: np.ndarray) -> np.ndarray:
        """Returns the score at the best threshold, given the mean of `columns` over scenes."""
        scores = self.by_threshold(means)
        return scores.max(axis=-1) if self.sign > 0 else scores.min(axis=-1)


# These belong to a set of scenes. Every other metric is a mean of the scenes' own scores.
CURVE_MAXIMA = {
    "f_max": Peak(("f",)),
    "f_max_pr": Peak(("precision", "recall"), f_measure),
    "e_max": Peak(("e",)),
    "iou_max": Peak(("iou",)),
    "dice_max": Peak(("dice",)),
    "ber_min": Peak(("ber",), sign=-1),
}


@dataclass(frozen=True, eq=False)
class Scores:
    """The scores of one map against one mask.

    `auc` is None for an empty or full mask, and `f_weighted` if it was not asked for. `curves` is
    5x256 float64: rows as in CURVES, thresholds rising from 0. `adaptive_threshold` is the one of
    them that adaptive F uses. `s_departs` flags the cases in which PySODMetrics' S is NaN or
    follows from rounding noise.
    """

    auc: float | None
    mae: float
    s: float
    e_adaptive: float
    f_adaptive: float
    f_weighted: float | None
    is_binary: bool
    curves: np.ndarray
    s_departs: bool = False
    adaptive_threshold: int | None = None

    def curve(self, name: str) -> np.ndarray:
        return curve_of(self.curves, name)

    def value(self, key: str) -> float | None:
        """Returns this map's score for a key of METRICS."""
        if key in vars(self):
            return getattr(self, key)
        return float(score_table([self], [key])[0, 0])

    def adaptive_place(self) -> int:
        """Returns the adaptive threshold, which is a place along the curves."""
        if self.adaptive_threshold is not None:
            return self.adaptive_threshold
        # Scores stored by 0.2.0 lack it. It is where both curves have their adaptive values.
        misses = abs(self.curve("f") - self.f_adaptive) + abs(self.curve("e") - self.e_adaptive)
        return int(misses.argmin())


@dataclass(frozen=True)
class Metric:
    """How a metric is named, explained and ranked.

    `handicaps_binary` marks one that is unfair to binary maps, as it rewards a range of greys.
    """

    key: str
    label: str
    higher_is_better: bool
    handicaps_binary: bool
    help: str


def _metric(
    key: str, label: str, help: str, higher_is_better: bool = True, handicaps_binary: bool = False
) -> Metric:
    return Metric(key, label, higher_is_better, handicaps_binary, help)


def _variants(name: str, label: str, measures: str, best: str = "max") -> list[Metric]:
    """Returns the adaptive, mean and best variant of a measure that needs a threshold."""
    variants = {
        "adaptive": "with each map cut at twice its mean",
        "mean": "averaged over all 256 thresholds",
        best: "at the best threshold for all scenes",
    }
    return [
        _metric(
            f"{name}_{variant}",
            f"{variant.title()} {label}",
            f"{measures}, {how}.",
            higher_is_better=best == "max",
            handicaps_binary=variant == best,
        )
        for variant, how in variants.items()
    ]


METRICS: dict[str, Metric] = {
    metric.key: metric
    for metric in (
        _metric(
            "auc",
            "AUC",
            "The chance that the map rates a salient pixel above a background pixel.",
            handicaps_binary=True,
        ),
        *_variants("f", "F", "Each scene's precision and recall, favouring precision"),
        _metric(
            "f_max_pr",
            "Max F (PR)",
            "The largest F along the mean precision-recall curve. Many papers print this as max F.",
            handicaps_binary=True,
        ),
        _metric(
            "f_weighted",
            "Weighted F",
            "Precision and recall without a threshold, where errors far from the object cost more.",
        ),
        *_variants("e", "E", "Agreement of pixels and of overall area"),
        _metric("s", "S", "How well the map keeps the structure of the objects and regions."),
        _metric(
            "mae",
            "MAE",
            "The mean difference between map and ground truth, so lower is better.",
            higher_is_better=False,
        ),
        *_variants("iou", "IoU", "The overlap of map and ground truth over their union"),
        *_variants("dice", "Dice", "The overlap of map and ground truth over their mean area"),
        *_variants("ber", "BER", "The mean of the error rates on object and background", "min"),
    )
}


def score_table(scores: Sequence[Scores], keys: Collection[str] = METRICS) -> np.ndarray:
    """Returns each map's own scores, as maps x `keys`, with NaN for one that it lacks."""
    return _table(scores, keys, _curves_by_name(scores))


def _curves_by_name(scores: Sequence[Scores]) -> Callable[[str], np.ndarray]:
    """Returns a function that gives a curve of every map, and works each out only once."""
    curves = np.array([each.curves for each in scores]).reshape(-1, len(CURVES), THRESHOLDS)
    return cache(partial(curve_of, curves))


def _table(
    scores: Sequence[Scores], keys: Collection[str], curve: Callable[[str], np.ndarray]
) -> np.ndarray:
    table = np.empty((len(scores), len(keys)))
    adaptive = range(len(scores)), [each.adaptive_place() for each in scores]
    for column, key in zip(table.T, keys, strict=True):
        name, _, variant = key.partition("_")
        if key in Scores.__annotations__:
            column[:] = [getattr(each, key) for each in scores]
        elif peak := CURVE_MAXIMA.get(key):
            column[:] = peak.best(np.hstack([curve(name) for name in peak.curves]))
        else:
            column[:] = curve(name).mean(axis=1) if variant == "mean" else curve(name)[adaptive]
    return table


class Totals:
    """One method's scores on a growing set of scenes. It keeps only the sum of their curves."""

    def __init__(self) -> None:
        self._tables = [np.empty((0, len(METRICS)))]
        self._sums = {
            name: np.zeros(THRESHOLDS) for p in CURVE_MAXIMA.values() for name in p.curves
        }
        # Scores are added up many at a time, which is much faster.
        self._waiting: list[Scores] = []

    def add(self, scores: Scores) -> None:
        self._waiting.append(scores)
        if len(self._waiting) >= SCENES_AT_ONCE:
            self._add_waiting()

    def merge(self, other: "Totals") -> None:
        """Adds another's scenes after its own."""
        self._add_waiting()
        self._tables.append(other.table())
        for name, total in other._sums.items():
            self._sums[name] += total

    def table(self) -> np.ndarray:
        """Returns the `score_table` of all scenes so far."""
        self._add_waiting()
        return np.vstack(self._tables)

    def mean_curves(self) -> dict[str, np.ndarray]:
        count = max(len(self.table()), 1)
        return {name: total / count for name, total in self._sums.items()}

    def summary(self) -> dict[str, float | None]:
        """Returns every metric, scenes weighing equally. It is None if no scene has it."""
        summary: dict[str, float | None] = dict.fromkeys(METRICS)
        means = self.mean_curves()
        for key, column in zip(METRICS, self.table().T, strict=True):
            if len(known := column[~np.isnan(column)]):
                peak = CURVE_MAXIMA.get(key)
                value = (
                    peak.best(np.hstack([means[c] for c in peak.curves])) if peak else known.mean()
                )
                summary[key] = float(value)
        return summary

    def _add_waiting(self) -> None:
        if self._waiting:
            curve = _curves_by_name(self._waiting)
            self._tables.append(_table(self._waiting, METRICS, curve))
            for name, total in self._sums.items():
                total += curve(name).sum(axis=0)
            self._waiting = []


def summarise(scores: Sequence[Scores]) -> dict[str, float | None]:
    """Returns every metric over a data set, as `Totals.summary` does."""
    totals = Totals()
    for each in scores:
        totals.add(each)
    return totals.summary()
