"""An address that names something gone or inapplicable never shows other figures in silence."""

import html
import re

import numpy as np
import pytest
from PIL import Image

from tests.support.client import finish_jobs
from tests.support.reports import download, report_items
from tests.support.rooms import HEIGHT, NAMES, WIDTH
from tests.support.viewers import gaze_study

PAGES = ("", "curves/", "gallery/", "choices/", "viewers/", "publish/")
GONE = 10**6


def link_called(words, page):
    return html.unescape(re.search(rf'href="([^"]*)"[^>]*>{words}<', page)[1])


def refusal(project, page, **query):
    return html.unescape(project.api.get(f"/{project.at}/{page}", 400, **query).decode())


def test_a_copied_link_is_refused_once_one_of_its_runs_is_deleted(project):
    runs = project.run("ft", "lc", "centre-prior")
    link = html.unescape(re.search('data-copy="([^"]*)"', project.api.page(f"/{project.at}/"))[1])
    project.api.delete(f"runs/{runs[2]}")
    cause = f"no run {runs[2]}."
    refused = project.api.get(link.removeprefix("http://testserver"), 400).decode()
    assert cause in refused
    onward = project.api.page(link_called("Open the page without it", refused))
    assert sorted(re.findall('data-run="([^"]*)"', onward)) == ["ft", "lc"]
    for page in PAGES:
        assert cause in refusal(project, page, runs=runs)
    for address in ("leaderboard", "curves", "differences", "reports/everything"):
        assert cause in project.api.get(f"{project.at}/{address}", 400, runs=runs)["detail"]
    assert cause in download(project, "ranking", "ranking.csv", 400, runs=runs)["detail"]
    assert cause in project.api.post(f"{project.at}/snapshots", 400, name="A", runs=runs)["detail"]


@pytest.mark.slow
def test_whatever_else_is_gone_is_named(project):
    runs = project.run("ft")
    for page, query, cause in [
        ("", {"truth": GONE}, "no ground truth"),
        ("papers/", {"truth": GONE}, "no ground truth"),
        ("viewers/", {"rating": 0}, "no rating study 0"),
        ("gallery/", {"run": GONE}, f"no run {GONE}"),
        ("gallery/", {"against": GONE}, f"no run {GONE}"),
        ("gallery/", {"scenes": GONE}, f"no scene {GONE}"),
        ("gallery/", {"tag": "dim"}, "the tag “dim”"),
        ("papers/", {"dataset": "DES"}, "the dataset “DES”"),
        ("files/", {"scene_ids": GONE}, f"no scene {GONE}"),
        ("publish/", {"scenes": [GONE, project.scenes[NAMES[0]]]}, f"no scene {GONE}"),
        ("scene-types/", {"run": GONE}, f"no run {GONE}"),
        ("attention/", {"study": GONE}, f"pointer study {GONE}"),
    ]:
        refused = refusal(project, page, **query)
        assert cause in refused
        project.api.page(link_called("Open the page without it", refused))
    assert "no run" in project.api.get(f"{project.at}/reports/scene-types", 400, run=GONE)["detail"]
    fields = {"name": "A", "run_ids": runs, "scene_ids": [project.scenes[NAMES[0]], GONE]}
    assert "no scene" in project.api.post(f"{project.at}/rating-studies", 400, **fields)["detail"]


@pytest.mark.parametrize(
    ("page", "report", "query", "cause"),
    [
        ("", "ranking", {"provisional": "true"}, "Provisional scenes were asked for"),
        ("", "ranking", {"sort": "f_max", "profile": "ji"}, "has no Max F"),
        ("attention/", "attention", {"tag": "dim"}, "has the tag “dim”"),
    ],
)
def test_a_choice_that_does_not_apply_is_named_on_a_page_and_refused_by_the_api(
    project, page, report, query, cause
):
    project.run("ft")
    gaze_study(project)
    report_items(project, report)
    shown = project.api.page(f"/{project.at}/{page}", **query)
    assert cause in re.search('<p class="banner warn ignored"[^>]*>([^<]*)', shown)[1]
    project.api.get(link_called("CSV", shown))
    assert cause in project.api.get(f"{project.at}/reports/{report}", 400, **query)["detail"]


def test_the_explorer_says_when_its_run_is_not_among_those_compared(project):
    ft, lc = project.run("ft", "lc")
    page = project.api.page(f"/{project.at}/gallery/", runs=[ft], run=lc)
    assert "lc is not among the runs compared" in page


def test_see_the_results_leads_to_the_study_of_the_last_import(project):
    def results():
        return project.api.page(f"/{project.at}/attention/import/")

    for name in ("First", "Second"):
        gaze_study(project, name=name)
    ids = {study["name"]: study["id"] for study in project.api.get(f"{project.at}/gaze-studies")}
    assert link_called("See the results", results()).endswith(f"?study={ids['Second']}")
    gaze_study(project, study=ids["First"])
    assert link_called("See the results", results()).endswith(f"?study={ids['First']}")


@pytest.mark.parametrize(("binary_maps", "is_flagged"), [(1, False), (2, True)])
def test_a_run_is_binary_on_every_page_when_most_of_its_maps_are(
    project, tmp_path, binary_maps, is_flagged
):
    (folder := tmp_path / "maps").mkdir()
    ramp = np.tile(np.arange(WIDTH, dtype=np.uint8), (HEIGHT, 1))
    for number, name in enumerate(NAMES[:3]):
        grey = (ramp > 80) * np.uint8(255) if number < binary_maps else ramp
        Image.fromarray(grey).save(folder / f"{name}.png")
    upload = project.upload(folder, "maps")
    project.finished(project.api.post(f"{upload}/pairing"))
    project.api.post(f"{upload}/accept", name="theirs")
    gaze_study(project)
    finish_jobs()
    for report, table in (("ranking", "ranking"), ("attention", "fixation-scores")):
        (row,) = report_items(project, report)[table]["rows"]
        assert ("binary" in row["badges"], bool(row["flagged"])) == (is_flagged, is_flagged)
