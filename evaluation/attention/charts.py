"""Vega-Lite specifications of estimates with their intervals."""

from collections.abc import Sequence
from typing import Any

from evaluation.models.runs import PALETTE
from pipeline.metrics.resampling import Estimate

Spec = dict[str, Any]
OBSERVED, CHANCE = "Observed, with 95% interval", "By chance"
LEGEND = {"orient": "top", "title": None, "labelLimit": 260}
SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down"]


def against_chance(
    rows: Sequence[tuple[str, Estimate, float]], label: str, figure: str, *, upright: bool = True
) -> Spec:
    """Each row's estimate beside what chance would give."""
    across, along = ("x", "y") if upright else ("y", "x")
    values = [{"label": name, "chance": chance, **vars(found)} for name, found, chance in rows]
    amount = {"type": "quantitative", "title": figure, "axis": {"tickCount": 5}}
    scale = {"domain": [OBSERVED, CHANCE], "range": [PALETTE[0], PALETTE[1]]}

    def layer(mark: Spec, field: str, series: str, **more: Spec) -> Spec:
        colour = {"datum": series, "scale": scale, "legend": LEGEND | {"symbolOpacity": 1}}
        return {
            "mark": mark,
            "encoding": {along: {"field": field, **amount}, "color": colour, **more},
        }

    lines = {"labelAngle": 0, "labelExpr": "split(datum.label, '\\n')"}
    return {
        "data": {"values": values},
        "height": 280 if upright else 24 * len(values) + 90,
        "encoding": {
            across: {"field": "label", "sort": None, "title": label or None, "axis": lines}
        },
        "layer": [
            layer({"type": "bar", "opacity": 0.3}, "value", OBSERVED),
            layer(
                {"type": "rule", "aria": False, "strokeWidth": 2},
                "low",
                OBSERVED,
                **{f"{along}2": {"field": "high"}},
            ),
            layer({"type": "point", "filled": True, "size": 60, "opacity": 1}, "value", OBSERVED),
            layer({"type": "tick", "thickness": 3, "opacity": 1}, "chance", CHANCE),
        ],
    }


def lines_over(rows: Sequence[tuple[str, str, Estimate]], label: str, figure: str) -> Spec:
    """Rows are the step, the series and its estimate. Series differ by colour and by shape."""
    values = [{"step": step, "series": series, **vars(found)} for step, series, found in rows]
    amount = {"type": "quantitative", "title": figure, "axis": {"tickCount": 5}}
    series = {"field": "series", "sort": None}
    count = len({row[1] for row in rows})
    legend = LEGEND | {"columns": 3}
    colours = [PALETTE[n % len(PALETTE)] for n in range(count)]
    shapes = [SHAPES[(n + n // len(SHAPES)) % len(SHAPES)] for n in range(count)]
    return {
        "data": {"values": values},
        "height": 340,
        "encoding": {
            "x": {"field": "step", "sort": None, "title": label, "axis": {"labelAngle": 0}},
            "xOffset": series | {"scale": {"paddingOuter": count}},
            "color": series | {"scale": {"range": colours}, "legend": legend},
        },
        "layer": [
            {
                "mark": {"type": "line", "strokeWidth": 2},
                "encoding": {"y": {"field": "value", **amount}},
            },
            {
                "mark": {"type": "rule", "aria": False, "opacity": 0.6, "strokeWidth": 1.5},
                "encoding": {"y": {"field": "low", **amount}, "y2": {"field": "high"}},
            },
            {
                "mark": {"type": "point", "filled": True, "size": 60, "opacity": 1},
                "encoding": {
                    "y": {"field": "value", **amount},
                    "shape": series | {"scale": {"range": shapes}, "legend": legend},
                },
            },
        ],
    }
