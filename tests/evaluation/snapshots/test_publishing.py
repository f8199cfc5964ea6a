import csv
import io
from urllib.request import urlopen
from xml.etree import ElementTree

import numpy as np
import pytest
from openpyxl import load_workbook

from tests.support.client import Api, finish_jobs
from tests.support.definitions import figures
from tests.support.latex import compiled
from tests.support.reports import download, report_items
from tests.support.rooms import NAMES, box, read_picture, write_rooms

NAME = r"=1+1 <img src=x> \bye 5% & a_b 场"


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def rate(marked):
    project = marked.project
    study, viewers = project.study("rating", run_ids=list(marked.runs.values()), viewers=2)
    stimuli = [
        s for s in project.api.get(f"rating-studies/{study}/stimuli") if s["role"] == "summary"
    ]
    for viewer, scores in zip(
        viewers, np.random.default_rng(0).integers(1, 6, (2, 24)), strict=True
    ):
        for stimulus, score in zip(stimuli, scores.tolist(), strict=True):
            viewer.vote(stimulus["id"], score)
    return viewers


@pytest.mark.slow
def test_every_item_comes_in_every_format_with_names_as_text(marked, tmp_path):
    project, maps = marked.project, tmp_path / "maps"
    rate(marked)
    upload = project.upload(write_rooms(maps, marked.names, ["gt"]) / "gt", "maps")
    project.finished(project.api.post(f"{upload}/pairing"))
    project.api.post(f"{upload}/accept", name=NAME)
    project.api.patch(f"scenes/{marked.scenes[NAMES[0]]}", tags=[NAME], group=NAME)
    found, sources = report_items(project, "everything"), []
    assert len(found) >= 22
    for key, item in found.items():
        if item["kind"] == "chart":
            assert (
                ElementTree.fromstring(download(project, "everything", f"{key}.svg")).tag[-3:]
                == "svg"
            )
            continue
        sources.append(download(project, "everything", f"{key}.tex") + rb"\clearpage")
        if item["kind"] == "table":
            assert len(rows_of(download(project, "everything", f"{key}.csv"))) == len(item["rows"])
    assert "=1+1<imgsrc=x>\\bye5%&a" in "".join(compiled(tmp_path, *sources).split())
    sheet = load_workbook(io.BytesIO(download(project, "ranking", "ranking.xlsx")))["Scores"]
    assert (NAME, "s") in {(cell.value, cell.data_type) for cell in sheet["A"]}
    assert NAME in "".join(
        ElementTree.fromstring(download(project, "curves", "roc.svg")).itertext()
    )
    for page in ("", "curves/", "gallery/", "choices/", "viewers/", "publish/"):
        shown = project.api.page(f"/{project.at}/{page}")
        assert "<img src=x>" not in shown
        assert "&lt;img src=x&gt;" in shown


@pytest.mark.slow
def test_the_files_hold_the_rankings_figures_and_each_scenes(marked):
    project = marked.project
    board = project.board()["by_name"]
    for row in rows_of(download(project, "ranking", "ranking.csv", all="true")):
        shown = [float(row[f"Max F{part}"]) for part in ("", " 95% low", " 95% high", " n")]
        assert shown == list(board[row["Method"]]["f_max"].values())
    rows = rows_of(download(project, "scene-scores", "scene-scores.csv"))
    assert len(rows) == 8 * 3
    for row in rows:
        place = marked.names.index(row["Scene"])
        expected = figures(marked.maps[row["Method"]][place], marked.masks[place])
        assert (float(row["S"]), float(row["AUC"])) == pytest.approx(
            (expected["s"], expected["auc"])
        )
    download(project, "ranking", "ceiling.csv", 409)
    assert "csv, xlsx, tex" in download(project, "ranking", "ranking.png", 400)["detail"]
    finish_jobs()
    download(project, "ranking", "nothing.csv", 404)


@pytest.mark.slow
def test_the_comparison_figure_shows_the_chosen_scenes_masks(marked):
    project = marked.project
    finish_jobs()
    chosen = [marked.scenes[name] for name in (NAMES[5], NAMES[1])]
    drawing = ElementTree.fromstring(
        download(project, "comparison", "comparison.svg", scenes=chosen)
    )
    pictures = [element for element in drawing.iter() if element.tag.endswith("image")]
    assert len(pictures) == 2 * (3 + 3)
    address = next(value for name, value in pictures[2].items() if name.endswith("href"))
    assert ((read_picture(urlopen(address).read()) > 0) == marked.masks[5]).all()
    assert read_picture(download(project, "comparison", "comparison.png"))[..., :3].std() > 50
    assert download(project, "comparison", "comparison.pdf").count(b"/Image") >= 20
    assert (
        "no scene" in download(project, "comparison", "comparison.svg", 400, scenes=10**6)["detail"]
    )


@pytest.mark.slow
def test_the_protocol_states_what_was_done(marked):
    rate(marked)
    text = report_items(marked.project, "protocol")["protocol"]["text"]
    for words in (
        "3 methods on the same 8 scenes in 8 groups",
        "at least 2 of 4 marked it",
        "“What attracts you in this scene?”",
        "PySODMetrics 1.6",
        "2 viewers scored summaries (adaptive threshold) of 8 scenes",
        "10,000 bootstrap draws",
        "Holm",
    ):
        assert words in text


def test_files_claim_no_ratings_or_tests_where_there_are_none(project):
    project.run("ft")
    text = report_items(project, "protocol")["protocol"]["text"]
    assert text.startswith("We scored one method on 3 scenes")
    assert "tested" not in text
    assert b"MOS" not in download(project, "ranking", "ranking.tex")


def test_each_scenes_scores_come_with_its_split_and_tags(project):
    project.run("ft")
    project.api.patch(f"scenes/{project.scenes[NAMES[0]]}", tags=["dim", "glass"], split="test")
    rows = {
        row["Scene"]: row for row in rows_of(download(project, "scene-scores", "scene-scores.csv"))
    }
    assert (rows[NAMES[0]]["Split"], rows[NAMES[0]]["Tags"]) == ("test", "dim, glass")


@pytest.mark.slow
def test_a_snapshot_outlasts_every_change_and_is_public_only_while_asked(marked):
    project, visitor = marked.project, Api()
    viewers = rate(marked)
    finish_jobs()
    assert (
        "still being computed"
        in project.api.post(f"{project.at}/snapshots", 400, name="A")["detail"]
    )
    finish_jobs()
    made = project.api.post(f"{project.at}/snapshots", name="As <b>submitted")
    at, live = f"snapshots/{made['id']}", download(project, "ranking", "ranking.csv", all="true")
    scores = download(project, "scene-scores", "scene-scores.csv")
    assert made["public_link"] is None
    project.api.patch(at, 400, name="Other")
    link = project.api.patch(at, is_public=True)["public_link"].split("testserver")[1]
    before = visitor.page(link)

    people = project.api.get(f"studies/{marked.study}/participants")
    secrets = [person["label"] for person in people] + [p.token for p in marked.people + viewers]
    assert not [word for word in [*secrets, "Viewer 1", "owner", "/runs/", "<b>"] if word in before]
    assert "Human agreement" in before
    marked.people[0].mark(marked.scenes[NAMES[0]], box(0, 0, 9, 9))
    project.api.delete(f"participants/{marked.people[1].id}")
    project.api.delete(f"runs/{marked.runs['ft']}")
    finish_jobs()
    assert download(project, "ranking", "ranking.csv", all="true") != live
    assert visitor.page(link) == before
    assert visitor.get(f"{link}ranking.csv") == project.api.get(f"/api/v1/{at}/ranking.csv") == live
    assert visitor.get(f"{link}scene-scores.csv") == scores
    assert visitor.client.post(link).status_code == 405

    project.api.patch(at, is_public=False)
    visitor.get(link, 404)
    visitor.get(f"{link}ranking.csv", 404)
    assert link not in project.api.patch(at, is_public=True)["public_link"]


def test_there_is_nothing_to_freeze_without_figures(project):
    assert "no scores" in project.api.post(f"{project.at}/snapshots", 400, name="A")["detail"]


@pytest.mark.parametrize("names", [(), NAMES[:1]])
def test_every_page_opens_on_a_project_that_has_little(make_project, names):
    project = make_project(names)
    for methods in [(), ("ft",)][: 1 + len(names)]:
        if methods:
            project.run(*methods)
        for page in ("", "curves/", "gallery/", "choices/", "viewers/", "papers/", "publish/"):
            assert "<h1>" in project.api.page(f"/{project.at}/{page}")
