"""`score` on the field's folders of several datasets and methods."""

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from openpyxl import load_workbook
from pypdf import PdfReader

from tests.pipeline.metrics.made_pairs import STORED, made_pairs
from tests.pipeline.scene_files import photo, write
from tests.saliency_web.management.test_file_commands import KEYS

PAIRS = made_pairs()
PYSODMETRICS = json.loads(STORED.read_text())
DISC = PAIRS["ordinary"][0]
# The pair that each method has as scene 1 of a dataset.
MAPS = {
    "Net": {"DES": "ordinary", "DUT-O": "centroid on a half"},
    "Old & new": {"DES": "perfect"},
    "Flat": {"DES": "flat 77"},
}
TABLE = "score --truth gt --maps pred"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for method, by_dataset in MAPS.items():
        for dataset, name in by_dataset.items():
            mask, grey = PAIRS[name]
            write(tmp_path, {f"gt/{dataset}/1.png": mask, f"pred/{method}/{dataset}/1.png": grey})
    return tmp_path


def assert_scores(found):
    assert {method: set(own) for method, own in found.items()} == {
        method: set(own) for method, own in MAPS.items()
    }
    for method, dataset in (("Net", "DES"), ("Net", "DUT-O"), ("Old & new", "DES")):
        scores, expected = found[method][dataset], PYSODMETRICS[MAPS[method][dataset]]
        assert sorted(scores) == sorted(KEYS.split())
        assert {key: scores[key] for key in expected} == pytest.approx(expected, abs=1e-6)
    assert found["Flat"]["DES"]["mae"] == pytest.approx(PYSODMETRICS["flat 77"]["mae"])


def test_json_has_each_method_on_the_datasets_that_it_has(run):
    assert_scores(run(f"{TABLE} --json").json())
    assert_scores(run("score --json --truth gt --maps", *Path("pred").iterdir()).json())


def test_masks_may_lie_beside_their_pictures_and_depth(run, files):
    for dataset in ("DES", "DUT-O"):
        write(files, {f"sets/{dataset}/RGB/1.jpg": photo(), f"sets/{dataset}/depth/1.png": DISC})
        shutil.move(f"gt/{dataset}", f"sets/{dataset}/GT")
    assert_scores(run("score --truth sets --maps pred --json").json())
    alone = run("score --truth sets/DUT-O --maps pred --json")
    assert {method: list(own) for method, own in alone.json().items()} == {"Net": ["DUT-O"]}
    assert alone.err.startswith("Maps of datasets without masks, not scored (3): pred/Flat/DES")


def test_the_printed_table_marks_the_best_and_has_a_dash_for_a_lacking_dataset(run):
    lines = run(f"{TABLE} --columns mae f_max_pr").out.splitlines()
    net, other = PYSODMETRICS["ordinary"], PYSODMETRICS["centroid on a half"]
    assert [re.split(r"[ |]{2,}| (?=[†\d]\S*\.)", line.strip(" |")) for line in lines[2:4]] == [
        ["Old & new", "0.000*", "†1.000*", "-", "-"],
        [
            "Net",
            *(f"{net[key]:.3f}+" for key in ("mae", "f_max_pr")),
            *(f"{other[key]:.3f}" for key in ("mae", "f_max_pr")),
        ],
    ]
    assert re.findall(r"\S+ \(n = 1\)", lines[0]) == ["DES (n = 1)", "DUT-O (n = 1)"]


def test_a_missing_map_leaves_its_scene_out_of_that_dataset(run, files):
    write(files, {"gt/DES/2.png": DISC, "pred/Net/DES/2.png": DISC, "gt/SSD/1.png": DISC})
    outcome = run(f"{TABLE} --json")
    assert_scores(outcome.json())
    why = "Flat has no map of 1; Old & new has no map of 1"
    note = f"DES: 1 of 2 scenes were left out for all methods: {why}."
    assert outcome.err.splitlines()[:3] == [
        "Datasets without maps, not scored (1): SSD",
        note,
        "DES: Masks without a map in every folder, not scored (1): 2.png",
    ]
    assert note in run(f"{TABLE} --common").out
    flat = run("score --truth gt/DES --maps pred/Net/DES pred/Flat/DES")
    assert "Flat/DES: 1 of 2 names are missing: 2 (--common" in flat.failure()
    Path("pred/Net/DES/1.png").unlink()
    assert "of 2, pred/Flat/DES has 1, pred/Net/DES has 1" in run(TABLE).failure()


@pytest.mark.slow
def test_out_gets_the_table_and_each_datasets_curves(run):
    assert_scores(run(f"{TABLE} --json --out paper --columns s mae").json())
    charts = [f"{kind}-{name}" for kind in ("precision-recall", "f-curve") for name in MAPS["Net"]]
    assert {path.name for path in Path("paper").iterdir()} == {
        *(f"table.{kind}" for kind in ("tex", "csv", "xlsx")),
        *(f"{chart}.{kind}" for chart in charts for kind in ("pdf", "csv")),
    }
    expected = PYSODMETRICS["ordinary"]
    tex = Path("paper/table.tex").read_text()
    assert rf"\underline{{{expected['s']:.3f}}}" in tex
    assert r"Old \& new" in tex
    with Path("paper/table.csv").open(encoding="utf-8-sig") as table:
        rows = {row["Method"]: row for row in csv.DictReader(table)}
    assert float(rows["Net"]["DES S"]) == pytest.approx(expected["s"], abs=1e-6)
    assert rows["Flat"]["DUT-O S"] == ""
    assert "Net" in [row[0] for row in load_workbook("paper/table.xlsx").worksheets[0].values]
    with Path("paper/f-curve-DES.csv").open(encoding="utf-8-sig") as table:
        f = [float(row["F"]) for row in csv.DictReader(table) if row["Method"] == "Net"]
    assert (np.mean(f), max(f)) == pytest.approx((expected["f_mean"], expected["f_max"]), abs=1e-6)
    assert "Old & new" in PdfReader("paper/precision-recall-DES.pdf").pages[0].extract_text()


@pytest.mark.parametrize(
    ("line", "added", "cause"),
    [
        ("score --truth gt --maps pred/Net/DES", {}, "in a folder named after their dataset"),
        (
            "score --truth gt --maps p",
            {"p/A/X/1.png": DISC, "p/B/X/1.png": DISC},
            "is named after a dataset of gt",
        ),
        (f"{TABLE} p", {"p/Net/DES/1.png": DISC}, "have one method's name"),
        (f"{TABLE} --out pred/results", {}, "choose another --out"),
        (f"{TABLE} --out file", {"file": "x"}, "--out must be a folder"),
        (f"{TABLE} --out new", {"pred/Net/DUT-O/1.png": b"x"}, "Net/DUT-O/1.png: the file is not"),
        (f"{TABLE} --columns f", {}, "invalid choice"),
        (f"{TABLE} --columns auc --profile ji", {}, "has no auc"),
        (f"{TABLE} --columns s --json", {}, "add --out"),
        ("score --fixations gt --maps pred --out new", {}, "--out goes with --truth"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(run, files, line, added, cause):
    before = sorted(write(files, added).rglob("*"))
    assert cause in run(line).failure()
    assert sorted(files.rglob("*")) == before


@pytest.mark.slow
def test_one_datasets_folder_of_methods_is_named_after_it(run, real_data):
    """The expected value is PySODMetrics 1.6.2's."""
    folder = real_data / "sod-40"
    found = run("score --json --truth", folder / "gt", "--maps", folder / "pred").json()
    assert sorted(found) == ["AFNet", "Amulet", "DSS", "PiCANet"]
    assert found["PiCANet"]["sod-40"]["f_max_pr"] == pytest.approx(0.9127, abs=5e-5)
