"""Snapshots hold the tables of Papers and the figures of Attention."""

import pytest

from evaluation.models import SaliencyMap
from tests.support.client import Api, finish_jobs
from tests.support.reports import download, report_items
from tests.support.rooms import NAMES
from tests.support.viewers import gaze_study, pointer_study


def public_link(project, **choice):
    refusal = project.api.post(f"{project.at}/snapshots", 400, name="A", **choice)["detail"]
    assert "still being computed" in refusal
    finish_jobs()
    made = project.api.post(f"{project.at}/snapshots", name="A", **choice)["id"]
    return project.api.patch(f"snapshots/{made}", is_public=True)["public_link"].split("server")[1]


@pytest.mark.slow
def test_the_public_page_has_both_without_people_errors_or_runs_that_were_left_out(project):
    rc, nearness, _ = project.run("rc", "nearness", "depth3d")
    rows = [f"Ingrid,{scene},{x},60,{10 * x},200" for scene in NAMES[:3] for x in (20, 120)]
    gaze = gaze_study(project, rows)
    project.api.patch(f"gaze-studies/{gaze}", name="Ingrid at the tracker")
    _, viewers = pointer_study(project)
    failed = SaliencyMap.objects.filter(scene__name=NAMES[0]).order_by("id")[1]  # by nearness
    failed.delete()
    failed.picture, failed.error = "", "no file /srv/private"
    failed.save()
    link, visitor = public_link(project, runs=[rc, nearness]), Api()
    page = visitor.page(link)
    for words in ("Meena, Table VII", "Gaze study: Figure 3a", "pointer: Methods against"):
        assert words in page
    secrets = ["Ingrid", "Viewer 1", "/srv/private", "/runs/", "depth3d", viewers[0].token]
    assert not [word for word in secrets if word in page]
    live = download(project, "papers", "meena-table-7.csv")
    assert visitor.get(f"{link}meena-table-7.csv") == live
    report_items(project, "attention", study=gaze)
    live = download(project, "attention", "depth-levels.csv", study=gaze)
    assert (
        visitor.get(f"{link}depth-levels-1.csv") == live != visitor.get(f"{link}depth-levels-2.csv")
    )


def test_attention_alone_is_enough_for_a_snapshot(make_project):
    project = make_project(parts=("rgb", "depth"))
    gaze_study(project)
    assert "Figure 3a" in Api().page(public_link(project))
    assert "Take a snapshot" in project.api.page(f"/{project.at}/publish/")
