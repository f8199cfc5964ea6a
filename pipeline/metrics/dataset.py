"""The list of metrics, one map's scores, and their summary over a data set.

The docstring of `pipeline.metrics` has the steps for adding a metric.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# Stored scores are keyed by this: raise the version whenever a change moves one.
PROTOCOL = "pysodmetrics-1.6/v1"
CURVES = ("precision", "recall", "fpr", "f", "e")
THRESHOLDS = 256
# These are maxima of the scenes' mean curve. Every other metric is a mean over scenes.
CURVE_MAXIMA = {"f_max": "f", "e_max": "e"}
CURVE_MEANS = {"f_mean": "f", "e_mean": "e"}


@dataclass(frozen=True, eq=False)
class Scores:
    """The scores of one map against one mask.

    `auc` is None for an empty or full mask, and `f_weighted` if it was not asked for. `curves` is
    5x256 float64: rows as in CURVES, thresholds rising from 0. `s_departs` flags the cases in which
    PySODMetrics' S is NaN or follows from rounding noise.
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

    def curve(self, name: str) -> np.ndarray:
        return self.curves[CURVES.index(name)]

    def value(self, key: str) -> float | None:
        """Returns this map's score for a key of METRICS."""
        if key in CURVE_MAXIMA:
            return float(self.curve(CURVE_MAXIMA[key]).max())
        if key in CURVE_MEANS:
            return float(self.curve(CURVE_MEANS[key]).mean())
        return getattr(self, key)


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


METRICS: dict[str, Metric] = {
    metric.key: metric
    for metric in (
        _metric(
            "auc",
            "AUC",
            "The chance that the map rates a salient pixel above a background pixel.",
            handicaps_binary=True,
        ),
        _metric(
            "f_adaptive",
            "Adaptive F",
            "Precision and recall, favouring precision, with each map cut at twice its mean.",
        ),
        _metric(
            "f_mean",
            "Mean F",
            "Precision and recall, favouring precision, averaged over all 256 thresholds.",
        ),
        _metric(
            "f_max",
            "Max F",
            "Precision and recall, favouring precision, at the best threshold for all scenes.",
            handicaps_binary=True,
        ),
        _metric(
            "f_weighted",
            "Weighted F",
            "Precision and recall without a threshold, where errors far from the object cost more.",
        ),
        _metric(
            "e_adaptive",
            "Adaptive E",
            "Agreement of pixels and of overall area, with each map cut at twice its mean.",
        ),
        _metric(
            "e_mean",
            "Mean E",
            "Agreement of pixels and of overall area, averaged over all 256 thresholds.",
        ),
        _metric(
            "e_max",
            "Max E",
            "Agreement of pixels and of overall area, at the best threshold for all scenes.",
            handicaps_binary=True,
        ),
        _metric("s", "S", "How well the map keeps the structure of the objects and regions."),
        _metric(
            "mae",
            "MAE",
            "The mean difference between map and ground truth, so lower is better.",
            higher_is_better=False,
        ),
    )
}


def summarise(scores: Sequence[Scores]) -> dict[str, float | None]:
    """Returns every metric over a data set, scenes weighing equally. None if no scene has it."""
    summary: dict[str, float | None] = {}
    for key in METRICS:
        if key in CURVE_MAXIMA and scores:
            summary[key] = float(_mean_curve(scores, CURVE_MAXIMA[key]).max())
        else:
            known = [value for scene in scores if (value := scene.value(key)) is not None]
            summary[key] = float(np.mean(known)) if known else None
    return summary


def _mean_curve(scores: Sequence[Scores], name: str) -> np.ndarray:
    return sum((scene.curve(name) for scene in scores), np.zeros(THRESHOLDS)) / len(scores)
