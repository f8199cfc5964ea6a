"""Runs are compared within each dataset, and one that lacks a dataset empties nothing.

Each map is its mask with some background pixels lit, so that its MAE is their share.
"""

import csv
import io
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evaluation.models import Run
from tests.pipeline.scene_files import HEIGHT, WIDTH, object_mask, photo, write
from tests.support.client import ProjectClient, finish_jobs
from tests.support.reports import download, report_items
from tests.support.rooms import box

SCENES = [f"{dataset}/{number}" for dataset in "ABC" for number in (1, 2, 3)]
# By method and scene: the pixels lit. No method has C, and only-b lacks A and B/3.
LIT = {
    "full": {"A/1": 1, "A/2": 2, "A/3": 3, "B/1": 10, "B/2": 20, "B/3": 60},
    "only-a": {"A/1": 4, "A/2": 5, "A/3": 9},
    "only-b": {"B/1": 4, "B/2": 2},
}
PIXELS = HEIGHT * WIDTH
MAE = {"A": {"full": 2, "only-a": 6}, "B": {"full": 15, "only-b": 3}}


def lit(count):
    mask = object_mask()
    mask[0, :count] = True
    return mask


@pytest.fixture
def project(db, tmp_path):
    pictures = {f"rgb/{name}.png": photo() // (n + 1) for n, name in enumerate(SCENES)}
    masks = {f"gt/{name}.png": object_mask() for name in SCENES}
    project = ProjectClient("ann", write(tmp_path / "scenes", pictures | masks))
    maps = {f"{m}/{scene}.png": lit(n) for m, own in LIT.items() for scene, n in own.items()}
    upload = project.upload(write(tmp_path / "pred", maps), "maps")
    project.finished(project.api.post(f"{upload}/pairing"))
    project.api.post(f"{upload}/accept")
    finish_jobs()
    project.runs = dict(Run.objects.values_list("label", "id"))
    return project


def table(project, **query):
    file = download(
        project, "ranking", "ranking.csv", hide=["intervals", "notes", "badges"], **query
    )
    return list(csv.reader(io.StringIO(file.decode("utf-8-sig"))))


@pytest.mark.slow
def test_the_table_the_api_and_a_snapshot_compare_within_each_dataset(project):
    header, *rows = table(project, columns="mae")
    assert header == ["Method", "A MAE", "B MAE"]
    assert [
        [name, *(cell and round(float(cell) * PIXELS, 6) for cell in row)] for name, *row in rows
    ] == [
        ["full", 2, 15],
        ["only-a", 6, ""],
        ["only-b", "", 3],
    ]
    by_b = table(project, columns="mae", sort_dataset="B")
    assert [row[0] for row in by_b[1:]] == ["only-b", "full", "only-a"]
    assert len(table(project, runs=project.runs["only-a"])) == 2

    board = project.board()
    for dataset, expected in MAE.items():
        found = {
            r["name"]: r["figures"]["mae"]["value"] for r in board["datasets"][dataset]["rows"]
        }
        assert found == pytest.approx({run: n / PIXELS for run, n in expected.items()})
    assert board["datasets"]["A"]["set_aside"] == {"only-b": "has no uploaded map"}
    left_out = board["datasets"]["B"]["masks"]["coverage"]["left_out"]
    assert left_out == {"only-b has no uploaded map": ["B/3"]}
    assert board["by_name"]["full"]["mae"]["value"] == pytest.approx(96 / 6 / PIXELS)
    assert board["by_name"]["only-a"] == {}
    gaps = project.api.get(f"{project.at}/differences", sort="mae")
    assert {pair["dataset"]: abs(pair["gap"]["value"]) * PIXELS for pair in gaps} == pytest.approx(
        {"A": 4, "B": 12}
    )
    assert [each["dataset"] for each in project.api.get(f"{project.at}/curves")] == list("AABB")

    found = report_items(project, "everything", sort="mae")
    assert {"f-curve-A", "precision-recall-B", "pairs-A", "differences-B"} <= found.keys()
    assert "C: left out, since no run has a map there." in found["ranking"]["notes"]
    assert "B: only-b has the best MAE" in found["verdict"]["text"]
    assert "On B, we compared 2 methods on the same 2 scenes" in found["protocol"]["text"]
    chosen = {"columns": ["mae"], "hide": ["intervals", "notes", "badges"]}
    snapshot = project.api.post(f"{project.at}/snapshots", name="S", **chosen)["id"]
    files = f"/api/v1/snapshots/{snapshot}"
    assert project.api.get(f"{files}/ranking.tex") == download(
        project, "ranking", "ranking.tex", **chosen
    )
    assert b"B Max F (PR) 95% low" in project.api.get(f"{files}/all-scores.csv")
    assert b"only-a" not in project.api.get(f"{files}/f-curve-A.csv", unticked="only-a")
    assert len(project.api.get(f"{files}/scene-scores.csv").splitlines()) == 1 + 6 + 4
    assert "Methods by datasets" in project.api.page(f"/snapshots/{snapshot}/")


def test_the_ranking_reads_nothing_but_its_statistics_for_each_dataset(project):
    def queries(**query):
        project.api.page(f"/{project.at}/", **query)
        with CaptureQueriesContext(connection) as captured:
            project.api.page(f"/{project.at}/", **query)
        return [each["sql"] for each in captured]

    one, three = queries(dataset=["A"]), queries(dataset=["A", "B", "C"])
    cached = [sql for sql in three if "evaluation_memo" in sql]
    assert len(cached) == len(set(cached))
    assert len(three) - len(cached) == sum("evaluation_memo" not in sql for sql in one)


def test_pages_follow_the_datasets_and_mark_what_a_method_was_trained_on(project):
    page = project.api.page(f"/{project.at}/gallery/", sort="mae")
    worst_first = ["B/2", "B/1", "A/3", "A/2", "A/1", "B/3", "C/1", "C/2", "C/3"]
    assert re.findall('data-scene="([^"]*)"', page) == worst_first
    project.api.patch(f"runs/{project.runs['full']}", trained_on=["b", "DUTS-TR"], label="Ours")
    source = download(project, "ranking", "ranking.tex", columns="mae").decode()
    (line,) = (line for line in source.splitlines() if "Ours" in line and "&" in line)
    assert "trained on b and" in line.replace(r" \\ \quad", "")
    assert [r"\ddagger" in cell for cell in line.split(" & ")[1:]] == [False, True]
    assert b"A MAE 95% low" not in download(project, "ranking", "ranking.csv")
    assert b"A MAE 95% low" in download(project, "ranking", "ranking.csv", hide="nothing")
    page = project.api.page(f"/{project.at}/", sort_dataset="Z", columns=["auc", "s"], profile="ji")
    assert "in the dataset “Z”" in page
    assert "has no AUC" in page
    page = project.api.page(f"/{project.at}/")
    assert 'dataset=B">B</a>' in page
    assert "Paired differences" in page
    assert 'id="differences-A"' not in page
    assert "no run “z”" in download(project, "curves", "f-curve-A.csv", 400, unticked="z")["detail"]


@pytest.mark.slow
def test_mos_and_sensitivity_go_on_without_the_runs_that_lack_a_dataset(project):
    rated = [project.runs["full"], project.runs["only-b"]]
    study, viewers = project.study("rating", run_ids=rated, viewers=2)
    for shown in project.api.get(f"rating-studies/{study}/stimuli"):
        for viewer in viewers if shown["role"] == "summary" else ():
            viewer.vote(shown["id"], 2 if shown["condition"] == "full" else 5)
    header, *rows = table(project, columns=["mae", "mos"])
    assert header == ["Method", "A MAE", "B MAE", "B MOS"]
    assert [row[3] for row in rows] == ["2.0", "", "5.0"]
    correlations = report_items(project, "viewers")["correlations"]
    assert correlations["columns"][0]["basis"] == "n = 4"

    study, people = project.study("marking", annotators=2, min_votes=1)
    for person in people:
        for scene in person.scenes:
            person.mark(scene, box(5, 5, 30, 30))
    found = report_items(project, "everything", truth=study)
    for dataset, runs in MAE.items():
        for key in ("by-votes", "ceiling"):
            shown = {row["label"] for row in found[f"{key}-{dataset}"]["rows"]}
            assert shown & LIT.keys() == runs.keys()
