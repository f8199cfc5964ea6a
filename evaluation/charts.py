"""Vega-Lite specifications. The page adds its theme's fonts and greys."""

from typing import Any

import numpy as np

from evaluation.mask_figures import MaskFigures
from evaluation.papers.tables import Table

SHARE = {"type": "quantitative", "scale": {"domain": [0, 1]}, "axis": {"tickCount": 5}}


def curve_charts(masks: MaskFigures) -> dict[str, dict[str, Any]]:
    return {
        "ROC": _curves(masks, ("fpr", "False positive rate"), ("tpr", "True positive rate"), 1),
        "Precision and recall": _curves(masks, ("recall", "Recall"), ("precision", "Precision"), 0),
    }


def _curves(
    masks: MaskFigures, x: tuple[str, str], y: tuple[str, str], origins: int
) -> dict[str, Any]:
    """A ROC curve ends in the origin, which no threshold reaches."""

    def points(curve: np.ndarray) -> list[float]:
        return [*curve.round(4).tolist(), *[0.0] * origins] if len(curve) else []

    lines = [
        {
            "run": run.label,
            "colour": run.hue,
            "dash": [5, 4] if run.entry and run.entry.is_floor else [1, 0],
            "x": points(found.curves[x[0]]),
            "y": points(found.curves[y[0]]),
        }
        for run, found in masks.by_run.items()
    ]
    return {
        "data": {"values": lines},
        "transform": [
            {"flatten": ["x", "y"]},
            {"window": [{"op": "row_number", "as": "step"}], "groupby": ["run"]},
        ],
        "height": 340,
        "mark": {"type": "line", "strokeWidth": 2, "clip": True},
        "encoding": {
            "x": {"field": "x", "title": x[1], **SHARE},
            "y": {"field": "y", "title": y[1], **SHARE},
            "order": {"field": "step"},
            "detail": {"field": "run"},
            "color": {"field": "colour", "type": "nominal", "scale": None},
            "strokeDash": {"field": "dash", "type": "nominal", "scale": None},
            "tooltip": {"field": "run"},
        },
    }


def column_chart(table: Table, column: int, title: str) -> dict[str, Any] | None:
    """One column of a table: each line's figure with its interval."""
    cells = [(line.label, line.cells[column]) for line in table.lines]
    values = [{"line": label, **vars(cell)} for label, cell in cells if cell]
    if not values:
        return None
    figure = {
        "type": "quantitative",
        "title": title,
        "scale": {"zero": False},
        "axis": {"tickCount": 6},
    }
    return {
        "data": {"values": values},
        "height": 26 * len(values) + 50,
        "encoding": {"y": {"field": "line", "sort": None, "title": None}},
        "layer": [
            {
                "mark": "rule",
                "encoding": {"x": {"field": "low", **figure}, "x2": {"field": "high"}},
            },
            {
                "mark": {"type": "point", "filled": True, "size": 70, "opacity": 1},
                "encoding": {"x": {"field": "value", **figure}},
            },
        ],
    }
