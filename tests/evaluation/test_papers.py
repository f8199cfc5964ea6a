import numpy as np
import pytest
from PIL import Image

from annotation.models import Scene
from pipeline.methods.desingh import FEATURE_STEPS
from pipeline.methods.meena import ablations
from tests.support.client import finish_jobs
from tests.support.rooms import NAMES, read_picture


def produce(lab, table, **choice):
    path = f"{lab.at}/papers/{table}"
    assert lab.api.get(path, **choice)["lacks"]
    lab.api.post(path, **choice)
    finish_jobs()
    found = lab.api.get(path, **choice)
    assert not found["lacks"]
    return {
        line["name"]: [cell and cell["value"] for cell in line["cells"]] for line in found["lines"]
    }


def test_desingh_table_1_has_the_leaderboards_aucs_and_their_difference(lab):
    lines = produce(lab, "desingh-table-1")
    auc = {name: figures["auc"]["value"] for name, figures in lab.board()["by_name"].items()}
    for name in ("ft", "lc", "hc", "sr", "rc"):
        fused = auc[f"fusion-{name}"]
        assert lines[name.upper()] == pytest.approx(
            [auc[name], auc["depth3d"], fused, fused - auc[name]]
        )
    assert "paper 0.805" in lab.api.page(f"/{lab.at}/papers/")


def test_figure_6b_trains_every_step_and_keeps_them_off_the_leaderboard(make_lab):
    lab = make_lab(NAMES[::3])
    lines = produce(lab, "desingh-figure-6b", training="split")
    assert list(lines)[1:-1] == [label for _, label in FEATURE_STEPS]
    alone, _ = lines.pop("RC alone")
    assert [gain for _, gain in lines.values()] == pytest.approx(
        [auc - alone for auc, _ in lines.values()]
    )
    assert len({auc for auc, _ in lines.values()}) > len(lines) / 2
    assert set(lab.board()["by_name"]) == {"rc", "fusion-rc (fixed split)"}

    path = f"{lab.at}/papers/desingh-figure-6b"
    before = lab.api.get(path, training="split")
    lab.run("fusion-rc", training={"scheme": "split", "seed": 7})
    assert lab.api.get(path, training="split") == before
    for mask in (lab.folder / "gt").iterdir():
        Image.fromarray(255 - read_picture(mask)).save(mask)
    lab.import_folder(lab.folder)
    assert lab.api.get(path, training="split")["lacks"]


def test_meena_table_7_compares_the_four_cues(make_lab):
    lab = make_lab(NAMES[:2])
    lines = produce(lab, "meena-table-7")
    board = lab.board()
    for label, cells in lines.items():
        figures = board["by_name"][label.split("(")[1][:-1]]
        assert cells == [figures[key]["value"] for key in ("f_adaptive", "e_adaptive", "s", "mae")]
    assert {row["name"] for row in board["rows"] if row["is_binary"]} == {
        "volume-only",
        "volumetric",
    }
    assert "A binary map has a single threshold" in lab.api.page(f"/{lab.at}/")


@pytest.mark.parametrize(
    ("table", "compare"),
    [
        ("meena-table-1", ablations.superpixel_comparison),
        ("meena-figure-4", ablations.merging_comparison),
    ],
)
def test_segmentation_tables_average_over_the_labelled_scenes(make_lab, table, compare):
    lab = make_lab(NAMES[:2], parts=("rgb", "depth", "labels"))
    each = [
        compare(scene.load_frame(), read_picture(lab.folder / "labels" / f"{scene.name}.png"))
        for scene in Scene.objects.all()
    ]
    lines = produce(lab, table)
    assert list(lines) == list(each[0])
    for label, cells in lines.items():
        means = [np.mean([rows[label][key] for rows in each]) for key in ("bde", "voi", "segments")]
        assert cells == pytest.approx(means)
    assert "2 scenes in 2 groups" in lab.api.page(f"/{lab.at}/papers/")


@pytest.mark.parametrize(
    ("table", "cause"), [("meena-table-1", "labels/"), ("meena-table-7", "ground truth")]
)
def test_a_table_says_what_the_project_lacks(make_lab, table, cause):
    lab = make_lab(parts=("rgb", "depth"))
    assert cause in lab.api.post(f"{lab.at}/papers/{table}", 400)["detail"]
