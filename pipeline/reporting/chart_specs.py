"""The reports' charts as Vega-Lite specifications.

The page or the file adds its own theme. Axes follow the data, so that no curve falls outside its
chart.
"""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from pipeline.stats.intervals import Estimate

Spec = dict[str, Any]
ROW_HEIGHT = 26
# A long label is broken into lines, after a word if it can be, and never cut short.
LINE_END, LINE_HEIGHT = "(?=.{29})(.{8,27}[ _-]|.{28})", 17
PLACE = "(indexof(domain('y'), datum.value) + 1)"
# Okabe and Ito's colours for colour-blind readers: those that read on light and on dark pages.
# They cannot tell more colours apart, so further runs differ by their dashes.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7")
DASHES = ("", "8 4", "2 3", "10 3 2 3", "16 4")
# Blue against orange, which every kind of colour vision tells apart.
AHEAD, BEHIND, UNDECIDED = "#0072b2", "#e69f00", "#aab0c0"
# Points have these where lines have dashes.
SHAPES = ("circle", "square", "triangle-up", "diamond", "cross")
SCORE_COLOURS = ("#b35806", "#f1a340", "#c4c8d4", "#67a9cf", "#2166ac")


class Series(NamedTuple):
    """A run as charts show it. `colour` is its place in the palette."""

    label: str
    colour: int

    @property
    def hue(self) -> str:
        return PALETTE[self.colour % len(PALETTE)]

    @property
    def dash(self) -> str:
        """The line pattern, as SVG's stroke-dasharray."""
        return DASHES[self.colour // len(PALETTE) % len(DASHES)]


def number(field: str, title: str, **more: Any) -> Spec:
    """Returns the encoding of a numeric axis, which need not start at zero."""
    axis = {"scale": {"zero": False}, "axis": {"tickCount": 6}}
    return {"field": field, "type": "quantitative", "title": title, **axis, **more}


def tip(field: str, title: str, format: str = "") -> Spec:
    """Returns one line of a tooltip. With a `format`, the field is shown as a number."""
    shown = {"type": "quantitative", "format": format} if format else {}
    return {"field": field, "title": title, **shown}


def by_run(runs: Sequence[Series], spec: Spec, is_half: bool = True) -> Spec:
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


def without_runs(spec: Spec, labels: Collection[str]) -> Spec:
    """Returns a chart of `by_run` without these runs, in its data and in its legends."""

    def prune(part: Any) -> Any:
        if isinstance(part, list):
            kept = (p for p in part if not (isinstance(p, dict) and p.get("run") in labels))
            return list(map(prune, kept))
        if not isinstance(part, dict):
            return part
        if part.get("field") == "run" and (scale := part.get("scale")):
            places = [n for n, label in enumerate(scale["domain"]) if label not in labels]
            return part | {"scale": {name: [scale[name][n] for n in places] for name in scale}}
        return {name: prune(value) for name, value in part.items()}

    return prune(spec)


def run_lines(
    runs: Sequence[Series], lines: list[Spec], x: Spec, y: Spec, tips: list[Spec], every: int = 1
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


def run_points(runs: Sequence[Series], points: list[Spec], title: str) -> Spec:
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
    axis, row_height = _label_axis([label for label, _, _ in lines])
    rows: Spec = {"y": {"field": "line", "sort": None, "title": None, "axis": axis}}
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
    return {"data": {"values": values}, "height": row_height * len(values) + 64, "layer": layers}


def verdict_grid(labels: list[str], cells: list[Spec], verdicts: Sequence[str]) -> Spec:
    """Returns a grid that shows which of each pair of runs is significantly better.

    Each of `cells` has a `row`, a `column`, their difference `gap`, the corrected p-value `holm`,
    and one of the three `verdicts`. The rows are numbered, and the columns have only the numbers.
    """
    rows, row_height = _label_axis(labels, is_numbered=True)
    columns = {"labelAngle": 0, "labelExpr": PLACE, "orient": "top"}
    colours = {"domain": list(verdicts), "range": [AHEAD, UNDECIDED, BEHIND]}
    side = {"type": "nominal", "scale": {"domain": labels}, "title": None}
    legend = {"orient": "bottom", "direction": "vertical", "columns": 1, "title": None}
    tips = [tip("row", "Row"), tip("column", "Column"), tip("gap", "Row minus column", "+.3f")]
    return {
        "data": {"values": cells},
        "height": row_height * len(labels) + 100,
        "mark": {"type": "rect", "cornerRadius": 2},
        "encoding": {
            "y": {"field": "row", **side, "axis": rows},
            "x": {"field": "column", **side, "axis": columns},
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
    axis, row_height = _label_axis([value["run"] for value in values[:: len(names)]])
    return {
        "data": {"values": values},
        "height": row_height * len(values) // len(names) + 100,
        "mark": "bar",
        "encoding": {
            "y": {"field": "run", "sort": None, "title": None, "axis": axis},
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


def _label_axis(labels: Sequence[str], is_numbered: bool = False) -> tuple[Spec, int]:
    """Returns a y axis that shows these labels whole, and the height that each row then needs."""
    # Vega's expressions do the breaking, so that no user's text becomes part of one.
    number = f"{PLACE} + '. ' + " if is_numbered else ""
    lines = f"split({number}replace(datum.label, regexp('{LINE_END}', 'g'), '$1\\n'), '\\n')"
    most = max((len(re.findall(LINE_END, label)) + 1 for label in labels), default=1)
    axis = {
        "labelExpr": lines,
        "labelLineHeight": LINE_HEIGHT,
        # Vega would set a label's first line at its tick.
        "labelOffset": {"expr": f"(1 - length({lines})) * {LINE_HEIGHT / 2}"},
    }
    return axis, ROW_HEIGHT + LINE_HEIGHT * (most - 1)


def half(spec: Spec) -> Spec:
    """Marks a chart as taking half of the page's width."""
    return spec | {"usermeta": {"is_half": True}}
