"""The papers' tables on several datasets, from the runs and uploads that a project has."""

import csv
import io

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from evaluation.models import Run
from tests.pipeline.scene_files import write
from tests.support.client import finish_jobs
from tests.support.latex import compiled
from tests.support.reports import download, report_items
from tests.support.rooms import NAMES, read_picture

DATASETS = {"nyu_v2": NAMES[:2], "Lab & co": NAMES[2:4], "Hypersim": NAMES[4:5]}


def table(project, key, **choice):
    found = project.api.get(f"{project.at}/papers/{key}", **choice)
    return found | {"by": {(line["dataset"], line["name"]): line for line in found["lines"]}}


def values(line):
    return [cell and cell["value"] for cell in line["cells"]]


def mask(project, name):
    return read_picture(project.folder / "gt" / f"{name}.png")


def maps_of(project, run):
    found = project.api.get(f"runs/{run}/maps")
    return {m["name"].split("/")[-1]: read_picture(project.api.get(m["picture"])) for m in found}


@pytest.fixture
def split(make_project):
    project = make_project(NAMES[:5])
    scenes = project.scenes
    for dataset, names in DATASETS.items():
        for name in names:
            project.api.patch(f"scenes/{scenes[name]}", dataset=dataset)
    return project


def upload_maps(project, folder):
    """Uploads shifted masks as DTM's maps, and for NYU and Hypersim alone as D3Net's."""
    maps = {name: np.roll(mask(project, name), 9, axis=1) for name in NAMES[:5]}
    files = {f"D3Net/{d}/{n}.png": maps[n] for d in ("nyu_v2", "Hypersim") for n in DATASETS[d]}
    files |= {f"DTM/{d}/{n}.png": maps[n] for d, names in DATASETS.items() for n in names}
    upload = project.upload(write(folder / "pred", files), "maps")
    project.finished(project.api.post(f"{upload}/pairing"))
    project.api.post(f"{upload}/accept", trained_on=["Hypersim"])
    finish_jobs()
    return maps


@pytest.mark.slow
def test_tables_2_and_3_use_an_upload_that_lacks_a_dataset_and_say_what_cannot_run(split, tmp_path):
    maps = upload_maps(split, tmp_path)
    second, third = table(split, "meena-table-2"), table(split, "meena-table-3")
    wrong = np.mean([maps[name] != mask(split, name) for name in DATASETS["nyu_v2"]])
    ours = second["by"]["nyu_v2", "D3Net"]
    assert values(ours)[3] == pytest.approx(wrong)
    assert ours["published"] == [0.711, 0.731, 0.661, 0.179]
    assert values(second["by"]["Lab & co", "D3Net"]) == [None] * 4
    assert second["by"]["Lab & co", "DTM"]["cells"][0]["n"] == 2
    assert second["by"]["Lab & co", "DTM"]["published"] == []
    assert second["by"]["SUN RGB-D", "MIRV"]["published"] == [0.567, 0.521, 0.543, 0.246]
    assert {dataset for dataset, _ in second["by"]} == {"nyu_v2", "Lab & co", "SUN RGB-D"}
    assert second["by"]["nyu_v2", "BiANet"]["badges"] == ["needs weights"]
    assert "Cannot run c2dfnet, bianet and mirv (needs weights)" in " ".join(second["notes"])
    assert third["by"]["", "D3Net"]["is_trained"]
    assert third["by"]["", "D3Net"]["published"] == [0.236, 0.611, 0.458, 0.184]
    assert third["coverage"]["scenes"] == [f"Hypersim/{NAMES[4]}"]

    sheet = download(split, "papers", "meena-table-2.csv").decode("utf-8-sig")
    row = list(csv.DictReader(io.StringIO(sheet)))[2]
    assert (float(row["nyu_v2 MAE"]), row["nyu_v2 (paper) MAE"]) == (values(ours)[3], "0.179")
    sources = [download(split, "papers", f"meena-table-{n}.tex") for n in (2, 3)]
    text = compiled(tmp_path, *sources, options="twocolumn")
    assert all(words in text for words in ("Lab & co", "SUN RGB-D (paper)", "0.711", "0.720", "‡"))
    page = split.api.page(f"/{split.at}/papers/")
    assert "paper 0.757" in page
    assert ("Methods page" in page, "Methods page" in text) == (True, False)

    table(split, "meena-table-2", profile="ji")
    board = split.board(profile="ji", dataset="Lab & co")["by_name"]["DTM"]
    by_ji = table(split, "meena-table-2", profile="ji", dataset="Lab & co")
    assert values(by_ji["by"]["Lab & co", "DTM"])[1] == board["e_adaptive"]["value"]
    assert by_ji["caveats"] == ["Ji's toolbox", "Scenes: dataset Lab & co"]

    assert second["lacks"] == "2 runs"
    split.api.post(f"{split.at}/papers/meena-table-3")
    started = Run.objects.exclude(label__in=["D3Net", "DTM"]).values_list("method", "scene_ids")
    assert dict(started) == {name: [split.scenes[NAMES[4]]] for name in ("cns", "volumetric")}


@pytest.mark.slow
def test_desinghs_tables_2_and_3_score_each_dataset_and_kind_of_scene(split):
    scenes = split.scenes
    split.api.patch(f"{split.at}/datasets", dataset="Hypersim", name="B3DO")
    assert not table(split, "desingh-table-2")["lacks"]
    for name, tags in zip(NAMES, (["blurred", "left"], ["left"], ["right"]), strict=False):
        split.api.patch(f"scenes/{scenes[name]}", tags=tags)
    split.api.post(f"{split.at}/papers/desingh-table-2")
    finish_jobs()
    runs = dict(Run.objects.values_list("method", "id"))
    maps = [maps_of(split, runs[method]) for method in ("rc", "depth3d", "fusion-rc")]

    def expected(names):
        rc, depth, fused = (
            np.mean([roc_auc_score(mask(split, n).ravel() > 0, m[n].ravel()) for n in names])
            for m in maps
        )
        return pytest.approx([rc, depth, fused, fused - rc])

    second, third = (table(split, f"desingh-table-{n}", profile="ji") for n in (2, 3))
    assert {name: values(line) for (_, name), line in second["by"].items()} == {
        "Blurred background": expected(NAMES[:1]),
        "Spatial variations, nyu_v2": expected(NAMES[1:2]),
        "Spatial variations, Lab & co": expected(NAMES[2:3]),
    }
    assert second["by"]["", "Blurred background"]["published"] == [None, None, None, 0.051]
    assert values(third["by"]["", "Lab & co"]) == expected(NAMES[2:4])
    assert third["by"]["", "B3DO"]["published"] == [0.7246, 0.7518, 0.8157, 0.0911]
    assert values(third["by"]["", "University of Washington"]) == [None] * 4
    assert "Ji's toolbox has no AUC, so this follows PySODMetrics." in third["notes"]
    assert not third["lacks"]
    assert values(table(split, "desingh-table-1")["by"]["nyu_v2", "RC"]) == expected(NAMES[:2])
    assert {"desingh-table-1", "desingh-table-2"} <= report_items(split, "papers").keys()


@pytest.mark.slow
def test_a_cross_validated_run_is_used_and_its_folds_train_the_missing_rows(make_project):
    project = make_project(NAMES[:4])
    shipped, *_ = project.run("fusion-rc", "rc", "depth3d")
    project.run("fusion-rc", training={"scheme": "folds", "folds": 2, "seed": 5})
    auc = {name: row["auc"]["value"] for name, row in project.board()["by_name"].items()}
    assert auc["fusion-rc"] != auc["fusion-rc (2-fold, seed 5)"]
    for training, label in [
        ({}, "fusion-rc (2-fold, seed 5)"),
        ({"training": "folds"}, "fusion-rc (2-fold, seed 5)"),
        ({"training": "shipped"}, "fusion-rc"),
    ]:
        found = table(project, "desingh-table-3", **training)
        assert (values(found["by"]["", "This project"])[2], found["lacks"]) == (auc[label], "")

    project.api.delete(f"runs/{shipped}")
    assert table(project, "desingh-table-1")["lacks"] == "8 runs"
    project.api.post(f"{project.at}/papers/desingh-table-1")
    fused = Run.objects.filter(method__startswith="fusion").values_list("label", flat=True)
    assert sorted(fused) == [f"fusion-{n} (2-fold, seed 5)" for n in ("ft", "hc", "lc", "rc", "sr")]


@pytest.mark.slow
def test_table_4_has_the_mos_of_the_rated_runs(split, tmp_path):
    project = split
    upload_maps(project, tmp_path)
    assert "rating study" in table(project, "meena-table-4")["notes"][0]
    runs = [Run.objects.get(label="DTM").pk, *project.run("ft")]
    study, viewers = project.study("rating", run_ids=runs, viewers=2)
    for viewer, score in zip(viewers, (3, 4), strict=True):
        for shown in project.api.get(f"rating-studies/{study}/stimuli"):
            if shown["role"] == "summary":
                viewer.vote(shown["id"], score if shown["condition"] == "DTM" else 1)
    lines = table(project, "meena-table-4")["by"]
    assert [values(lines[dataset, "DTM"]) for dataset in DATASETS] == [[0.7, 3.5]] * 3
    assert lines["nyu_v2", "Volumetric"]["badges"] == ["not rated"]
    sheet = download(project, "papers", "meena-table-4.csv").decode("utf-8-sig")
    published = [float(row["Paper MOS/5"]) for row in csv.DictReader(io.StringIO(sheet))]
    assert published == [0.56, 0.68, 0.80, 0.48, 0.73, 0.81, 0.89]
    assert "(paper)" not in sheet


def test_without_depth_only_the_methods_that_can_run_are_started(make_project):
    project = make_project(NAMES[:1], parts=("rgb", "gt"))
    found = table(project, "meena-table-7")
    assert (found["lacks"], found["lines"][1]["badges"]) == ("1 run", ["needs depth"])
    project.api.post(f"{project.at}/papers/meena-table-7")
    assert [run.method for run in Run.objects.all()] == ["rc"]
