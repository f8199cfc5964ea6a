"""The scene filter on dashboards and in downloads, against scores worked out from the arrays."""

import html
import io
import re
import zipfile

import numpy as np
import pytest

from annotation.models import Stimulus
from tests.support.client import finish_jobs
from tests.support.reports import report_items
from tests.support.rooms import NAMES

DIM = [1, 4, 6]


def link(page, relation):
    found = re.search(rf'href="([^"]*)" rel="{relation}"', page)
    return found and html.unescape(found[1])


@pytest.mark.slow
def test_scores_pages_snapshots_and_downloads_have_only_the_selected_scenes(marked):
    project, api, names = marked.project, marked.project.api, [NAMES[n] for n in DIM]
    ids = ",".join(str(marked.scenes[name]) for name in names)
    api.patch(f"/api/v1/{project.at}/scenes/?scene_ids={ids}", add_tags="dim")
    maps = [(grey - grey.min()) / np.ptp(grey) for grey in marked.maps["ft"]]
    errors = np.array([np.abs(m - mask).mean() for m, mask in zip(maps, marked.masks, strict=True)])
    for query, expected in (({"tag": "dim"}, errors[DIM]), ({}, errors)):
        found = project.board(**query)["by_name"]["ft"]["mae"]
        assert (found["value"], found["n"]) == (pytest.approx(expected.mean()), len(expected))

    for report in ("ranking", "curves", "scene-scores"):
        for item in report_items(project, report, tag="dim").values():
            assert "Scenes: tag dim" in item["caveats"], item["key"]
    for tab in ("", "curves/", "gallery/", "choices/", "viewers/", "papers/", "publish/"):
        page = api.page(f"/{project.at}/{tab}", tag="dim")
        assert "3 of 8 scenes (tag dim)" in page
        assert f'href="/{project.at}/curves/?tag=dim"' in page
    assert "No scene matches" in api.page(f"/{project.at}/", tag="dim", search="nothing")
    snapshot = api.post(f"{project.at}/snapshots", name="Dim", tag="dim", may_lack=True)
    assert "chosen by this filter: tag dim." in api.page(snapshot["page"])

    for address in (
        f"{project.at}/truth-files",
        f"runs/{marked.runs['ft']}/files",
        f"marking-studies/{marked.study}/files",
    ):
        response = api.client.get(f"/api/v1/{address}/", {"tag": "dim"})
        files = zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content)))
        stems = {name.split("/")[-1][:-4] for name in files.namelist() if name.endswith(".png")}
        assert stems == set(names)
        assert b"Scene filter: tag dim." in files.read("README.txt")
        api.get(address, 400, tag="dim", search="nothing")

    explorer = api.page(f"/{project.at}/gallery/", tag="dim", sort="mae", run=marked.runs["ft"])
    address, visited = html.unescape(re.search(r'href="(/scenes/[^"]*)"', explorer)[1]), []
    while address:
        page = api.page(address)
        visited.append(re.search("<h1>([^<]*)", page)[1].strip())
        address = link(page, "next")
    assert visited == [names[place] for place in np.argsort(-errors[DIM])]
    assert "3 of 3 in the Explorer" in page

    # A scene that no longer matches still leads on to the next that does.
    page = api.page(f"/scenes/{marked.scenes[NAMES[2]]}/", tag="dim")
    assert link(page, "prev") == f"/scenes/{marked.scenes[NAMES[1]]}/?tag=dim"
    assert link(page, "next") == f"/scenes/{marked.scenes[NAMES[4]]}/?tag=dim"


def test_mos_and_votes_are_of_the_selected_scenes(project):
    study, (viewer,) = project.study(
        "rating", run_ids=project.run("ft"), viewers=1, asks_pointing=False, has_checks=False
    )
    first = project.scenes[NAMES[0]]
    for stimulus in Stimulus.objects.filter(role="summary"):
        viewer.vote(str(stimulus.pk), 5 if stimulus.scene_id == first else 2)
    finish_jobs()
    for query, mos in (({}, 3), ({"scene_ids": first}, 5)):
        assert project.board(**query)["by_name"]["ft"]["mos"]["value"] == pytest.approx(mos)
        (row,) = report_items(project, "viewers", **query)["opinion-models"]["rows"]
        assert row["cells"][0] == pytest.approx(mos)
    votes = project.api.client.get(f"/api/v1/rating-studies/{study}/files/", {"scene_ids": first})
    assert len(b"".join(votes.streaming_content).splitlines()) == 2


def test_a_papers_table_runs_its_methods_on_the_selected_scenes(project):
    first, table = project.scenes[NAMES[0]], f"{project.at}/papers/meena-table-7"
    project.api.post(table, scene_ids=[first])
    assert {tuple(run["scene_ids"]) for run in project.api.get(f"{project.at}/runs")} == {(first,)}
    assert project.api.get(table, scene_ids=first)["lacks"] == ""
    assert project.api.get(table)["lacks"] == "4 runs"
