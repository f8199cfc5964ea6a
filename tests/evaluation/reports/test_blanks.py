"""The ranking explains what it lacks, and names no best among rows that lack a score."""

import pytest

from evaluation.models import SaliencyMap
from tests.support.client import finish_jobs
from tests.support.reports import download, report_items
from tests.support.rooms import NAMES


def bold(project, metric):
    return project.api.page(f"/{project.at}/").count(f'data-metric="{metric}" class="best"')


@pytest.mark.slow
def test_no_mos_is_the_best_while_a_run_is_unrated(project):
    study, viewers = project.study("rating", run_ids=project.run("ft", "centre-prior"), viewers=2)
    for stimulus in project.api.get(f"rating-studies/{study}/stimuli"):
        for viewer in viewers if stimulus["role"] == "summary" else ():
            viewer.vote(stimulus["id"], 5 if stimulus["condition"] == "ft" else 2)
    assert bold(project, "mos") == 1
    project.run("lc")
    assert (bold(project, "mos"), bold(project, "mae")) == (0, 1)
    found = report_items(project, "everything", sort="mos")
    assert "No MOS for lc: not in the rating study." in found["ranking"]["notes"]
    assert "ft has the best MOS among 2 of 3 runs" in found["verdict"]["text"]
    assert "Not in the rating study: lc." in found["mos"]["notes"]
    assert rb"\textbf{5.00}" not in download(project, "ranking", "ranking.tex")
    assert b"no MOS: not in the rating study" in download(project, "ranking", "ranking.csv")


@pytest.mark.slow
def test_a_run_that_is_still_going_is_named_beside_the_winner_and_holds_up_a_snapshot(project):
    project.run("ft", "lc")
    project.api.post(f"{project.at}/runs", methods=["centre-prior"])
    ranking = {e["key"]: e for e in project.api.get(f"{project.at}/reports/ranking")["exhibits"]}
    assert "for lack of that score: centre-prior." in ranking["verdict"]["text"]
    assert "Not ranked: centre-prior has no map yet." in ranking["ranking"]["notes"]
    assert (
        "centre-prior has not"
        in project.api.post(f"{project.at}/snapshots", 400, name="A")["detail"]
    )
    finish_jobs()
    project.api.post(f"{project.at}/snapshots", name="A")


def test_runs_that_are_all_unfinished_are_labelled_so_and_have_no_best(project):
    project.run("ft", "lc")
    SaliencyMap.objects.filter(scene=project.scenes[NAMES[0]]).delete()
    assert bold(project, "mae") == 0
    assert b"Unfinished runs" in download(project, "ranking", "ranking.csv")


@pytest.mark.slow
def test_a_snapshot_says_that_it_was_taken_without_the_slow_statistics(marked):
    project = marked.project
    finish_jobs()
    snapshot = project.api.post(f"{project.at}/snapshots", name="A", may_lack=True)["id"]
    assert "were not all ready" in project.api.page(f"/snapshots/{snapshot}/")
