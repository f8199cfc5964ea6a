"""Vega-Lite specifications of estimates with their intervals."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from pipeline.reporting.chart_specs import PALETTE
from pipeline.stats.resampling import Estimate

Spec = dict[str, Any]
OBSERVED, CHANCE = "Observed", "By chance"
LEGEND = {"orient": "top", "title": None, "symbolOpacity": 1}
SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down"]


def against_chance(
    rows: Sequence[tuple[str, Estimate, float]],
    label: str,
    value_title: str,
    *,
    upright: bool = True,
) -> Spec:
    """Returns a bar chart of (label, estimate, value by chance), with intervals."""
    across, along = ("x", "y") if upright else ("y", "x")
    values = [{"label": name, "chance": chance, **vars(found)} for name, found, chance in rows]
    amount = {"type": "quantitative", "title": value_title, "axis": {"tickCount": 5}}
    scale = {"domain": [OBSERVED, CHANCE], "range": [PALETTE[0], PALETTE[1]]}

    def layer(mark: Spec, field: str, series: str, **more: Spec) -> Spec:
        colour = {"datum": series, "scale": scale, "legend": LEGEND}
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


def lines_over(
    series: Mapping[str, Sequence[Estimate]], edges: Sequence[int], label: str, value_title: str
) -> Spec:
    """Returns a line chart in which each series has one estimate between each two `edges`."""
    count = len(series)
    # Set a little apart, so that their intervals do not hide each other.
    values = [
        {
            "at": start + (end - start) * (0.3 + 0.4 * (n + 0.5) / count),
            "series": name,
            **vars(found),
        }
        for n, (name, estimates) in enumerate(series.items())
        for (start, end), found in zip(pairwise(edges), estimates, strict=True)
    ]
    amount = {"type": "quantitative", "title": value_title, "axis": {"tickCount": 5}}
    named = {"field": "series", "legend": LEGEND | {"columns": 3}}
    colours = [PALETTE[n % len(PALETTE)] for n in range(count)]
    shapes = [SHAPES[(n + n // len(SHAPES)) % len(SHAPES)] for n in range(count)]
    return {
        "data": {"values": values},
        "height": 340,
        "encoding": {
            "x": {
                "field": "at",
                "type": "quantitative",
                "title": label,
                "scale": {"domain": [edges[0], edges[-1]], "nice": False},
                # With the format "d", Vega drops the middle one of three.
                "axis": {"values": list(edges), "format": ".0f"},
            },
            "color": named | {"scale": {"domain": list(series), "range": colours}},
        },
        "layer": [
            {
                "mark": {"type": "line", "aria": False, "strokeWidth": 2},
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
                    "shape": named | {"scale": {"domain": list(series), "range": shapes}},
                },
            },
        ],
    }
