"""The reports' charts as Vega-Lite specifications.

The page or the file adds its own theme. Axes follow the data, so that no curve falls outside its
chart.
"""

from collections.abc import Sequence
from typing import Any

from evaluation.models import Run
from evaluation.models.runs import DASHES
from pipeline.stats.intervals import Estimate

Spec = dict[str, Any]
ROW_HEIGHT = 26
# Blue against orange, which every kind of colour vision tells apart.
AHEAD, BEHIND, UNDECIDED = "#0072b2", "#e69f00", "#aab0c0"
# Points have these where lines have dashes.
SHAPES = ("circle", "square", "triangle-up", "diamond", "cross")
SCORE_COLOURS = ("#b35806", "#f1a340", "#c4c8d4", "#67a9cf", "#2166ac")


def number(field: str, title: str, **more: Any) -> Spec:
    """Returns the encoding of a numeric axis, which need not start at zero."""
    axis = {"scale": {"zero": False}, "axis": {"tickCount": 6}}
    return {"field": field, "type": "quantitative", "title": title, **axis, **more}


def tip(field: str, title: str, format: str = "") -> Spec:
    """Returns one line of a tooltip. With a `format`, the field is shown as a number."""
    shown = {"type": "quantitative", "format": format} if format else {}
    return {"field": field, "title": title, **shown}


def by_run(runs: Sequence[Run], spec: Spec, is_half: bool = True) -> Spec:
    """Gives each run its colour in `spec`, whose data must have a `run` field.

    The page's legend hides runs by listing them in the `hidden` parameter.
    """
    colour = {"domain": [run.label for run in runs], "range": [run.hue for run in runs]}
    legend = [{"label": run.label, "colour": run.hue, "dash": run.dash} for run in runs]
    shown = {"filter": "indexof(hidden, datum.run) < 0"}
    return spec | {
        "usermeta": {"legend": legend, "is_half": is_half},
        "params": [{"name": "hidden", "value": []}],
        "transform": [shown, *spec.get("transform", ())],
        "encoding": spec["encoding"] | {"color": {"field": "run", "title": None, "scale": colour}},
    }


def run_lines(
    runs: Sequence[Run], lines: list[Spec], x: Spec, y: Spec, tips: list[Spec], every: int = 1
) -> Spec:
    """Returns a line chart with one line for each run.

    Each of `lines` has a `run` and lists of equal length. The tooltip `tips` is offered at one
    point in `every`.
    """
    dashes = [[int(length) for length in (run.dash or "1 0").split()] for run in runs]
    dash = {"domain": [run.label for run in runs], "range": dashes}
    hover = {"type": "point", "on": "pointerover", "nearest": True, "clear": "pointerout"}
    is_near = {"param": "near", "empty": False}
    spec = {
        "data": {"values": lines},
        "transform": [
            {"flatten": [field for field in lines[0] if field != "run"]},
            {"window": [{"op": "row_number", "as": "step"}], "groupby": ["run"]},
        ],
        "height": 340,
        "config": {"legend": {"symbolType": "stroke", "symbolSize": 700, "symbolStrokeWidth": 2}},
        "encoding": {"x": x, "y": y},
        "layer": [
            {
                "mark": {"type": "line", "strokeWidth": 2},
                "encoding": {
                    "order": {"field": "step"},
                    "strokeDash": {"field": "run", "title": None, "scale": dash},
                },
            },
            {
                "transform": [{"filter": f"(datum.step - 1) % {every} == 0"}],
                "params": [{"name": "near", "select": hover}],
                "mark": {"type": "circle", "opacity": 1},
                "encoding": {
                    "size": {
                        "condition": {**is_near, "value": 90},
                        "value": 30 if every == 1 else 0,
                    },
                    "tooltip": [tip("run", "Method"), *tips],
                },
            },
        ],
    }
    return by_run(runs, spec)


def run_points(runs: Sequence[Run], points: list[Spec], title: str) -> Spec:
    """Returns a scatter plot of MOS against a metric.

    Each of `points` has a `run`, a `scene`, the metric's `value` and a `mos`.
    """
    shapes = [SHAPES[DASHES.index(run.dash)] for run in runs]
    tips = [tip("run", "Method"), tip("scene", "Scene"), tip("value", title, ".3f")]
    scale = {"domain": [run.label for run in runs], "range": shapes}
    spec = {
        "data": {"values": points},
        "height": 340,
        "mark": {"type": "point", "filled": True, "size": 50, "opacity": 0.8},
        "encoding": {
            "x": number("value", title),
            "y": number("mos", "MOS", scale={"domain": [1, 5]}),
            "shape": {"field": "run", "title": None, "scale": scale},
            "tooltip": [*tips, tip("mos", "MOS", ".2f")],
        },
    }
    return by_run(runs, spec, is_half=False)


def intervals(
    lines: Sequence[tuple[str, Estimate, str]], title: str, mark: tuple[str, float] | None = None
) -> Spec:
    """Returns a chart of estimates with their intervals, one for each (label, estimate, colour).

    `mark` is a (label, value) to show as a dashed reference line.
    """
    values = [{"line": label, "colour": colour, **vars(found)} for label, found, colour in lines]
    rows: Spec = {"y": {"field": "line", "sort": None, "title": None}}
    if all(colour for _, _, colour in lines):
        rows["color"] = {"field": "colour", "type": "nominal", "scale": None}
    ends = [tip("low", "From", ".3f"), tip("high", "To", ".3f")]
    rows["tooltip"] = [tip("line", "Of"), tip("value", title, ".3f"), *ends]
    layers: list[Spec] = [
        {
            "mark": {"type": "rule", "strokeWidth": 2},
            "encoding": rows | {"x": number("low", title), "x2": {"field": "high"}},
        },
        {
            "mark": {"type": "point", "filled": True, "size": 80, "opacity": 1},
            "encoding": rows | {"x": number("value", title)},
        },
    ]
    if mark:
        at = {"data": {"values": [{"name": mark[0], "value": mark[1]}]}}
        words = {"type": "text", "y": -2, "baseline": "bottom"}
        x = {"x": number("value", title)}
        layers += [
            at | {"mark": {"type": "rule", "strokeDash": [4, 4], "strokeWidth": 1}, "encoding": x},
            at | {"mark": words, "encoding": x | {"text": {"field": "name"}}},
        ]
    return {"data": {"values": values}, "height": ROW_HEIGHT * len(values) + 64, "layer": layers}


def verdict_grid(labels: list[str], cells: list[Spec], verdicts: Sequence[str]) -> Spec:
    """Returns a grid that shows which of each pair of runs is significantly better.

    Each of `cells` has a `row`, a `column`, their difference `gap`, the corrected p-value `holm`,
    and one of the three `verdicts`.
    """
    colours = {"domain": list(verdicts), "range": [AHEAD, UNDECIDED, BEHIND]}
    side = {"type": "nominal", "scale": {"domain": labels}, "title": None}
    legend = {"orient": "bottom", "direction": "vertical", "columns": 1, "title": None}
    tips = [tip("row", "Row"), tip("column", "Column"), tip("gap", "Row minus column", "+.3f")]
    return {
        "data": {"values": cells},
        "height": 22 * len(labels) + 170,
        "mark": {"type": "rect", "cornerRadius": 2},
        "encoding": {
            "y": {"field": "row", **side},
            "x": {"field": "column", **side, "axis": {"labelAngle": -45, "labelLimit": 110}},
            "color": {"field": "verdict", "scale": colours, "legend": legend},
            "tooltip": [*tips, tip("holm", "Corrected p", ".4f")],
        },
        "config": {"scale": {"bandPaddingInner": 0.1, "rectBandPaddingInner": 0.1}},
    }


def stacked_shares(values: list[Spec], names: Sequence[str]) -> Spec:
    """Returns a stacked bar for each run, showing how its votes are distributed.

    Each of `values` has a `run`, a `score` among `names`, that score's `rank`, and its `votes`.
    """
    colours = {"domain": list(names), "range": SCORE_COLOURS}
    share = {"stack": "normalize", "axis": {"format": "%", "tickCount": 5}, "scale": {}}
    return {
        "data": {"values": values},
        "height": ROW_HEIGHT * len(values) // len(names) + 100,
        "mark": "bar",
        "encoding": {
            "y": {"field": "run", "sort": None, "title": None},
            "x": number("votes", "Share of the votes", **share),
            "order": {"field": "rank"},
            "color": {
                "field": "score",
                "scale": colours,
                "legend": {"orient": "bottom", "title": None, "columns": 3},
            },
            "tooltip": [tip("run", "Method"), tip("score", "Score"), tip("votes", "Votes", "d")],
        },
    }


def half(spec: Spec) -> Spec:
    """Marks a chart as taking half of the page's width."""
    return spec | {"usermeta": {"is_half": True}}
