"""predict, score, consensus and mos: in this process for speed, and each once as users run it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from pipeline.methods.method import Method
from tests.pipeline.metrics.made_pairs import STORED, made_pairs
from tests.pipeline.scene_files import millimetres, object_mask, photo, scene, write
from tests.saliency_web.conftest import Outcome

MANAGE = Path(__file__).parents[3] / "manage.py"
KEYS = "images auc mae s e_adaptive e_mean e_max f_adaptive f_mean f_max f_weighted f_max_pr "
KEYS += "iou_adaptive iou_mean iou_max dice_adaptive dice_mean dice_max "
KEYS += "ber_adaptive ber_mean ber_min"
MASK, GREY = made_pairs()["ordinary"]
EXPECTED = json.loads(STORED.read_text())["ordinary"]  # PySODMetrics'
VOTES = "stimulus,subject,score\nb,1,2\nb,2,4\na,1,5\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "scenes", scene("a") | scene("büro 场景 #1"))
    write(tmp_path, {"gt/a.png": MASK, "maps/a.png": GREY, "votes.csv": VOTES})
    # Pixel k is marked by k of the three, who store their masks in three ways.
    marks = [np.arange(4)[None] > annotator for annotator in range(3)]
    write(tmp_path, {"p/a.png": marks[0], "q/a.png": marks[1] * np.uint8(1)})
    return write(tmp_path, {"r/a.bmp": marks[2] * np.uint8(255)})


def run_as_user(line):
    environment = os.environ | {"SALIENCY_DATA_DIR": str(Path("data").absolute())}
    environment.pop("DJANGO_SETTINGS_MODULE", None)
    done = subprocess.run(
        [sys.executable, MANAGE, *line.split()], env=environment, capture_output=True, text=True
    )
    assert not Path("data").exists()
    return Outcome(done.returncode, done.stdout, done.stderr)


def grey_png(path):
    with Image.open(path) as image:
        assert (image.format, image.mode) == ("PNG", "L")
        return np.asarray(image)


def test_predict_writes_an_8_bit_map_for_each_scene():
    outcome = run_as_user("predict nearness scenes --out new/maps")
    assert (outcome.status, outcome.out) == (0, "Wrote 2 maps to new/maps\n")
    [note] = outcome.err.splitlines()
    assert note.startswith(
        "The depth of 2 scenes was assumed to be in millimetres, which gives a median of 3.0"
    )
    for name in ("a", "büro 场景 #1"):
        assert np.array_equal(grey_png(f"new/maps/{name}.png") == 255, object_mask())


@pytest.mark.slow
def test_score_prints_every_score():
    figures = run_as_user("score --truth gt --maps maps --json").json()
    assert sorted(figures) == sorted(KEYS.split())
    auc = roc_auc_score(MASK.ravel(), GREY.ravel())
    assert figures == pytest.approx({"images": 1, "auc": auc, **EXPECTED}, abs=1e-6)


def test_consensus_writes_masks_of_0_and_255():
    assert run_as_user("consensus p q r --min-votes 2 --out agreed").status == 0
    assert grey_png("agreed/a.png").tolist() == [[0, 0, 255, 255]]


@pytest.mark.slow
def test_mos_prints_students_half_width_or_null():
    assert run_as_user("mos votes.csv --json").json() == {
        "stimuli": [
            {"stimulus": "b", "n": 2, "mos": 3, "ci95": pytest.approx(12.7062047)},  # t tables
            {"stimulus": "a", "n": 1, "mos": 5, "ci95": None},
        ]
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "cause"),
    [("mos gone.csv", "gone.csv: the file cannot be read"), ("score --truth gt", "--maps")],
)
def test_a_failure_is_one_line_and_a_status(line, cause):
    assert cause in run_as_user(line).failure()


def test_without_json_the_figures_are_tables(run):
    printed = dict(map(str.split, run("score --truth gt --maps maps").out.splitlines()))
    assert sorted(printed) == sorted(KEYS.split())
    assert float(printed["s"]) == pytest.approx(EXPECTED["s"], abs=1e-6)
    assert [row.split() for row in run("mos votes.csv").out.splitlines()] == [
        ["stimulus", "n", "mos", "ci95"],
        ["b", "2", "3.000", "12.706"],
        ["a", "1", "5.000", "-"],
    ]


def test_a_mask_of_0_and_1_scores_like_any_other(run, files):
    write(files, {"gt/a.png": MASK.astype(np.uint8)})
    figures = run("score --truth gt --maps maps --json").json()
    assert figures["f_max"] == pytest.approx(EXPECTED["f_max"], abs=1e-6)


def test_an_empty_mask_gives_null_and_says_so(run, files):
    write(files, {"gt/a.png": MASK & False})
    outcome = run("score --truth gt --maps maps --json")
    assert outcome.json()["auc"] is None
    assert outcome.err == "Empty or full masks, left out of auc only (1): a.png\n"


def test_several_methods_are_scored_on_the_masks_that_all_have(run, files):
    write(files, {"gt/b.png": ~MASK, "best/a.png": MASK, "best/b.png": MASK, "best/c.png": MASK})
    line = "score --truth gt --maps maps best --json"
    assert "maps: 1 of 2 names are missing: b (--common" in run(line).failure()
    outcome = run(f"{line} --common")
    assert {name: (each["images"], each["mae"]) for name, each in outcome.json().items()} == {
        "maps": (1, pytest.approx(EXPECTED["mae"])),
        "best": (1, 0),
    }
    assert [note.split(": ")[1] for note in outcome.err.splitlines()] == ["c.png", "b.png"]


def test_predict_asks_once_for_what_depth_leaves_open(run, files):
    near_is_bright = object_mask() * np.uint8(200)
    write(files, {f"scenes/depth/{name}.png": near_is_bright for name in ("a", "büro 场景 #1")})
    assert run("predict nearness scenes --out out").failure().count("--near") == 1
    assert run("predict centre-prior scenes --out out").status == 0
    for near, nearest in (("bright", object_mask()), ("dark", ~object_mask())):
        run(f"predict nearness scenes --out out --near {near}")
        assert np.array_equal(grey_png("out/a.png") == 255, nearest)


def test_predict_takes_a_depth_scale(run, files):
    write(files, {"scenes/depth/a.png": millimetres() * 5})
    assert "depth/a.png: read as millimetres" in run("predict nearness scenes --out o").failure()
    assert run("predict nearness scenes --out o --depth-scale 5000").status == 0


def test_predict_finishes_the_other_scenes_and_leaves_no_stale_map(run, files):
    write(files, {"scenes/rgb/a.png": b"", "scenes/rgb/b.png": photo(), "out/a.png": GREY})
    assert run("predict nearness scenes --out out").failure() == (
        "Error: 2 of 3 scenes failed: rgb/a.png: the file is empty"
        " | b: this method needs depth, and the scene has none"
    )
    assert [path.stem for path in Path("out").iterdir()] == ["büro 场景 #1"]


def test_a_fault_in_a_method_is_said_plainly_and_logged(run, monkeypatch, caplog):
    monkeypatch.setattr(Method, "predict", lambda *arguments: 1 / 0)
    ended = run("predict ft scenes --out out")
    [message] = ended.err.splitlines()
    assert ended.status == 1
    assert message.endswith("the method failed unexpectedly, and the log above has the detail")
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize(
    ("line", "added", "cause"),
    [
        ("predict best scenes --out out", {}, "there is no method 'best'; choose from"),
        ("predict ft gone.jpg --out out", {}, "gone.jpg: there is no such file or folder"),
        ("predict ft scenes --out scenes/gt", {}, "choose another --out"),
        ("predict ft scenes --out votes.csv", {}, "votes.csv"),
        ("predict ft scenes --out out --set size", {}, "NAME=VALUE"),
        ("predict ft scenes --out out --set size=3", {}, "no parameter 'size'"),
        ("predict ft scenes --out out --near far", {}, "--near"),
        ("predict ft scenes --out out --depth-scale 0", {}, "above 0"),
        ("score --truth gone --maps maps", {}, "gone: there is no such folder"),
        ("score --truth gt --maps e", {"e/notes.txt": "x"}, "e: the folder holds no pictures"),
        ("score --truth gt --maps e --common", {"e/b.png": GREY}, "no mask has a map"),
        ("score --truth gt --maps maps", {"maps/a.jpg": GREY}, "a.jpg has the same name"),
        ("score --truth gt --maps maps", {"maps/a.png": photo()}, "maps/a.png: the map is in col"),
        ("score --truth gt --maps maps", {"gt/a.png": b"x"}, "gt/a.png: the file is not a PNG"),
        ("consensus p q --min-votes 3 --out out", {}, "from 1 to 2"),
        ("consensus p q --min-votes 0 --out out", {}, "from 1 to 2"),
        ("consensus p ./p --min-votes 2 --out out", {}, "given twice"),
        ("consensus p q --min-votes 2 --out q", {}, "given twice"),
        ("consensus p q --min-votes 2 --out out", {"q/b.png": MASK}, "p: 1 of 2 names are miss"),
        (
            "consensus p q --min-votes 2 --out out",
            {"p/b.png": MASK, "q/b.png": MASK.T},
            "q/b.png: the mask is 48x64 but p/b.png is 64x48",
        ),
        ("mos votes.csv", {"votes.csv": VOTES + "a,2,6"}, "votes.csv: row 5: score 6 is outside"),
        ("mos gt", {}, "gt: the file cannot be read"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(run, files, line, added, cause):
    before = sorted(write(files, added).rglob("*"))
    assert cause in run(line).failure()
    assert sorted(files.rglob("*")) == before


def test_real_scenes_go_from_predict_to_score(run, real_data):
    scenes = real_data / "nyu-masks-8bit"
    assert run("predict nearness --near dark --out out", scenes).status == 0
    errors = []
    for mask in (scenes / "gt").iterdir():
        grey = grey_png(Path("out", mask.name))
        with Image.open(mask) as truth:
            errors.append(np.abs((grey - grey.min()) / np.ptp(grey) - np.asarray(truth)).mean())
    figures = run("score --json --maps out --truth", scenes / "gt").json()
    assert (figures["images"], figures["mae"]) == (5, pytest.approx(np.mean(errors)))


@pytest.mark.parametrize(("method", "images"), [("AMINet", 7), ("JL-DCF", 5), ("PD-Net", 15)])
def test_published_maps_that_cover_some_masks_are_scored_on_request(run, real_data, method, images):
    folders = real_data / "sod-mini/gt", "--maps", real_data / "sod-mini/pred" / method
    assert f"{35 - images} of 35 names are missing" in run("score --truth", *folders).failure()
    assert run("score --common --json --truth", *folders).json()["images"] == images
