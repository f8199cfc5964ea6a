"""The table of methods by datasets and its curves. Expected values are worked out by hand."""

import csv
import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from openpyxl import load_workbook

from pipeline.errors import InputError
from pipeline.reporting import Chart, chart_specs, from_json, to_json
from pipeline.reporting.curves import curve_charts, without_runs
from pipeline.reporting.datasets import for_dataset, scores_table
from pipeline.reporting.files import write
from pipeline.stats.intervals import Estimate
from tests.support.latex import compiled, smallest_letters

LONG = "A network with a very long name (ResNet-50, 352 pixels, trained_for_longer_than_the_rest)"


def scores(f, mae, images=4):
    return {"images": images, "f_adaptive": f, "mae": mae}


TABLE = scores_table(
    {
        "a": {"SOD": scores(0.8, 0.1), "=des": scores(0.5, 0.3, 2)},
        "b": {"SOD": scores(0.9001, 0.2)},
        "c": {"SOD": scores(0.8999, 0.3), "=des": scores(0.6, 0.3, 2)},
        "d": {"SOD": scores(0.7, 0.2)},
    },
    ["f_adaptive", "mae"],
)
RAMP = np.linspace(0, 1, 256)
CURVES = {name: {"precision": RAMP / 3, "recall": 1 - RAMP, "f": RAMP} for name in ("a", LONG)}


def rows_of(file):
    return list(csv.reader(io.StringIO(file.decode("utf-8-sig"))))


def words_of(chart):
    return "".join(ElementTree.fromstring(write(chart, "svg")).itertext()).replace(" ", "")


def test_latex_has_groups_dashes_and_ties_as_printed():
    source = write(TABLE.without(["notes"]), "tex").decode()
    assert r" & \multicolumn{2}{c}{=des} & \multicolumn{2}{c}{SOD} \\" in source
    assert r"\cmidrule(lr){2-3} \cmidrule(lr){4-5}" in source
    assert source.split("\\midrule\n")[1].splitlines()[:4] == [
        r"c & \textbf{0.600} & \textbf{0.300} & \textbf{0.900} & 0.300 \\",
        r"a & \underline{0.500} & \textbf{0.300} & \underline{0.800} & \textbf{0.100} \\",
        r"b & -- & -- & \textbf{0.900} & \underline{0.200} \\",
        r"d & -- & -- & 0.700 & \underline{0.200} \\",
    ]
    assert r"SOD {\scriptsize (n = 4)}" in write(TABLE, "tex").decode()


def test_spreadsheets_name_each_columns_dataset():
    header, *rows = rows_of(write(TABLE, "csv"))
    assert header == ["Method", "'=des Adaptive F", "'=des MAE", "SOD Adaptive F", "SOD MAE"]
    assert rows[2] == ["b", "", "", "0.9001", "0.2"]
    sheet = load_workbook(io.BytesIO(write(TABLE, "xlsx")))["Scores"]
    assert sorted(map(str, sheet.merged_cells.ranges)) == ["B1:C1", "D1:E1"]
    assert (sheet["B1"].value, sheet["B1"].data_type, sheet["E2"].value) == ("=des", "s", "MAE")
    marks = [(cell.font.b, cell.font.u) for cell in sheet["D"][2:]]
    assert marks == [(True, None), (False, "single"), (True, None), (False, None)]


def test_badges_and_notes_can_go_but_caveats_and_training_marks_stay():
    row = replace(TABLE.rows[0], badges=["binary"], flagged=[0], trained=[2, 3])
    row = replace(row, cells=[Estimate(0.5, 0.4, 0.6, 2)] * 4)
    notes = ["Imported masks.", "† Binary.", "‡ Trained on it."]
    bare = replace(TABLE, rows=[row], notes=notes, caveats=["Provisional"]).without(
        ["intervals", "badges", "notes"]
    )
    assert bare.notes == notes[2:]
    assert rb"c & 0.500 & 0.500 & 0.500$^\ddagger$ & 0.500$^\ddagger$ \\" in write(bare, "tex")
    assert rows_of(write(bare, "csv"))[1] == ["c", *["0.5"] * 4, "trained on SOD; Provisional"]


@pytest.mark.slow
@pytest.mark.parametrize(("datasets", "methods", "tabulars"), [(5, 12, 1), (9, 30, 2)])
def test_it_stays_legible_in_a_two_column_article(tmp_path, datasets, methods, tabulars):
    metrics = ["f_max", "e_adaptive", "s", "mae"]
    table = scores_table(
        {
            LONG if m == 0 else f"Net {m}": {
                f"Set_{d}": {"images": 1000} | dict.fromkeys(metrics, m / 100 + d / 1000)
                for d in range(datasets)
            }
            for m in range(methods)
        },
        metrics,
    )
    source = write(table, "tex")
    assert source.count(rb"\toprule") == tabulars
    text = "".join(compiled(tmp_path, source, options="twocolumn").split())
    assert "ResNet-50" in text
    assert "rest)" in text
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert "Overfull" not in log
    assert "too large" not in log
    assert smallest_letters(tmp_path / "paper.pdf", "0.0") >= 6


def test_datasets_with_any_names_get_keys_of_their_own():
    names = ["DUTS-TE", "a b", "a/b", "a-b", "场", "景", ""]
    keys = [for_dataset(TABLE, name).key for name in names]
    assert keys[0] == "ranking-DUTS-TE"
    assert len(set(keys)) == len(names)
    assert all(key.isascii() and key.replace("-", "").isalnum() for key in keys)


def test_curves_come_as_csv_with_every_digit_and_survive_a_snapshot():
    chart, f_curve = curve_charts(CURVES, 4, "SOD")
    header, *rows = rows_of(write(from_json(json.loads(json.dumps(to_json(chart)))), "csv"))
    assert (chart.key, f_curve.key) == ("precision-recall-SOD", "f-curve-SOD")
    assert header == ["Method", "Threshold", "Recall", "Precision"]
    assert len(rows) == 512
    assert rows[1] == ["a", "1", str(1 - 1 / 255), str(1 / 255 / 3)]


@pytest.mark.slow
def test_charts_show_whole_labels_and_only_the_ticked_runs():
    chart, whole = curve_charts(CURVES, 4, "SOD")[0], LONG.replace(" ", "")
    assert whole in words_of(chart)
    assert "network" not in words_of(without_runs(chart, [LONG]))
    assert {row[0] for row in rows_of(write(without_runs(chart, [LONG]), "csv"))} == {"Method", "a"}
    with pytest.raises(InputError, match="no run “z”"):
        without_runs(chart, ["z"])
    pair = {"row": "a", "column": LONG, "gap": 0.1, "holm": 0.01, "verdict": "x"}
    for spec in (
        chart_specs.intervals([(LONG, Estimate(0.5, 0.4, 0.6, 2), "red")], "F"),
        chart_specs.verdict_grid(["a", LONG], [pair], "xyz"),
    ):
        assert whole in words_of(Chart(key="a", title="A", spec=spec))
