import numpy as np
import pytest
from PIL import Image

from annotation.models import Scene
from pipeline.methods.desingh import FEATURE_STEPS
from pipeline.methods.meena import ablations
from tests.support.client import finish_jobs
from tests.support.rooms import NAMES, read_picture


def produce(project, table, **choice):
    path = f"{project.at}/papers/{table}"
    assert project.api.get(path, **choice)["lacks"]
    project.api.post(path, **choice)
    finish_jobs()
    found = project.api.get(path, **choice)
    assert not found["lacks"]
    return {
        line["name"]: [cell and cell["value"] for cell in line["cells"]] for line in found["lines"]
    }


@pytest.mark.slow
def test_desingh_table_1_has_the_leaderboards_aucs_and_their_difference(project):
    lines = produce(project, "desingh-table-1")
    auc = {name: figures["auc"]["value"] for name, figures in project.board()["by_name"].items()}
    for name in ("ft", "lc", "hc", "sr", "rc"):
        fused = auc[f"fusion-{name}"]
        assert lines[name.upper()] == pytest.approx(
            [auc[name], auc["depth3d"], fused, fused - auc[name]]
        )
    assert "paper 0.805" in project.api.page(f"/{project.at}/papers/")


@pytest.mark.slow
def test_figure_6b_trains_every_step_and_keeps_them_off_the_leaderboard(make_project):
    project = make_project(NAMES[::3])
    lines = produce(project, "desingh-figure-6b", training="split")
    assert list(lines)[1:-1] == [label for _, label in FEATURE_STEPS]
    alone, _ = lines.pop("RC alone")
    assert [gain for _, gain in lines.values()] == pytest.approx(
        [auc - alone for auc, _ in lines.values()]
    )
    assert len({auc for auc, _ in lines.values()}) > len(lines) / 2
    assert set(project.board()["by_name"]) == {"rc", "fusion-rc (fixed split)"}

    path = f"{project.at}/papers/desingh-figure-6b"
    before = project.api.get(path, training="split")
    project.run("fusion-rc", training={"scheme": "split", "seed": 7})
    assert project.api.get(path, training="split") == before
    for mask in (project.folder / "gt").iterdir():
        Image.fromarray(255 - read_picture(mask)).save(mask)
    project.import_folder(project.folder)
    assert project.api.get(path, training="split")["lacks"]


@pytest.mark.long
def test_meena_table_7_compares_the_four_cues(make_project):
    project = make_project(NAMES[:2])
    lines = produce(project, "meena-table-7")
    board = project.board()
    for label, cells in lines.items():
        figures = board["by_name"][label.split("(")[1][:-1]]
        assert cells == [figures[key]["value"] for key in ("f_adaptive", "e_adaptive", "s", "mae")]
    assert {row["name"] for row in board["rows"] if row["is_binary"]} == {
        "volume-only",
        "volumetric",
    }
    assert "A binary map has a single threshold" in project.api.page(f"/{project.at}/")


@pytest.mark.parametrize(
    ("table", "compare"),
    [
        ("meena-table-1", ablations.superpixel_comparison),
        ("meena-figure-4", ablations.merging_comparison),
    ],
)
def test_segmentation_tables_average_over_the_labelled_scenes(make_project, table, compare):
    project = make_project(NAMES[:2], parts=("rgb", "depth", "labels"))
    each = [
        compare(scene.load_frame(), read_picture(project.folder / "labels" / f"{scene.name}.png"))
        for scene in Scene.objects.all()
    ]
    lines = produce(project, table)
    assert list(lines) == list(each[0])
    for label, cells in lines.items():
        means = [np.mean([rows[label][key] for rows in each]) for key in ("bde", "voi", "segments")]
        assert cells == pytest.approx(means)
    assert "2 scenes in 2 groups" in project.api.page(f"/{project.at}/papers/")


@pytest.mark.parametrize(
    ("table", "cause"), [("meena-table-1", "labels/"), ("meena-table-7", "ground truth")]
)
def test_a_table_says_what_the_project_lacks(make_project, table, cause):
    project = make_project(parts=("rgb", "depth"))
    assert cause in project.api.post(f"{project.at}/papers/{table}", 400)["detail"]
