"""The charts of methods' mean curves over the 256 thresholds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from pipeline.errors import InputError
from pipeline.metrics.dataset import THRESHOLDS
from pipeline.reporting import Chart, Curves, ReportItem, chart_specs
from pipeline.reporting.chart_specs import Series
from pipeline.reporting.datasets import for_dataset

AXES = {
    "threshold": "Threshold",
    "fpr": "False positive rate",
    "tpr": "True positive rate",
    "recall": "Recall",
    "precision": "Precision",
    "f": "F",
    "e": "E",
}
# By key: the two axes, the title, and how to read it.
CURVES = {
    "precision-recall": ("recall", "precision", "Precision and recall", "Top right is best."),
    "f-curve": ("threshold", "f", "F by threshold", "Its peak is max F."),
    "roc": ("fpr", "tpr", "ROC", "Top left is best."),
    "e-curve": ("threshold", "e", "E by threshold", "Its peak is max E."),
}
# The curves that papers print for each dataset.
USUAL_CURVES = ("precision-recall", "f-curve")
MeanCurves = Mapping[str, np.ndarray]


def curve_chart(
    key: str, by_run: Mapping[Series, MeanCurves], n: int, caveats: Sequence[str] = ()
) -> Curves:
    """Returns one of CURVES. Each run's curves are means of `n` scenes, by their name in AXES."""
    x, y, title, about = CURVES[key]
    names, lines, points = list(dict.fromkeys(("threshold", x, y))), [], {}
    # No threshold keeps nothing, so a ROC curve's origin is added.
    origin = {"threshold": [THRESHOLDS], x: [0], y: [0]} if key == "roc" else {}
    for run, curves in by_run.items():
        own = {"threshold": np.arange(THRESHOLDS), **curves}
        points[run.label] = {AXES[name]: own[name].tolist() for name in names}
        shown = {name: own[name].round(4).tolist() + origin.get(name, []) for name in names}
        lines.append({"run": run.label, **shown})
    scale = {"domain": [0, THRESHOLDS - 1], "nice": False} if x == "threshold" else {}
    tips = [chart_specs.tip(n, AXES[n], "d" if n == "threshold" else ".3f") for n in names]
    across, up = chart_specs.number(x, AXES[x], scale=scale), chart_specs.number(y, AXES[y])
    return Curves(
        key=key,
        title=title,
        about=f"The mean of {n:,} scene{'' if n == 1 else 's'}. {about}",
        caveats=caveats,
        spec=chart_specs.run_lines(list(by_run), lines, across, up, tips, every=5),
        points=points,
    )


def curve_charts(
    by_method: Mapping[str, MeanCurves], n: int, dataset: str, methods: Sequence[str] = ()
) -> list[Curves]:
    """Returns a dataset's USUAL_CURVES.

    `methods` are those of all datasets, so that each has the same colour in every chart.
    """
    order = list(methods or by_method)
    by_run = {Series(name, order.index(name)): curves for name, curves in by_method.items()}
    return [for_dataset(curve_chart(key, by_run, n), dataset) for key in USUAL_CURVES]


def without_runs(item: ReportItem, labels: Collection[str]) -> Chart:
    """Returns a chart without the runs that were unticked in its legend."""
    legend = item.spec.get("usermeta", {}).get("legend", ()) if isinstance(item, Chart) else ()
    if unknown := set(labels) - {entry["label"] for entry in legend}:
        raise InputError(f"{item.title} has no run “{min(unknown)}” in a legend.")
    if len(set(labels)) == len(legend):
        raise InputError("Tick at least one method under the chart.")
    assert isinstance(item, Chart)
    item = replace(item, spec=chart_specs.without_runs(item.spec, labels))
    if isinstance(item, Curves):
        return replace(item, points={k: v for k, v in item.points.items() if k not in labels})
    return item
