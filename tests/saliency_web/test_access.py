"""Every address that names an object, tried by every kind of caller."""

import re
import shutil

import pytest
from django.urls import URLResolver, get_resolver

from annotation.models import Job
from evaluation.models import SaliencyMap
from tests.support.client import Api, finish_jobs
from tests.support.rooms import NAMES, box

OPEN_TO_ALL = (
    "sign-in/",
    "healthz",
    "task/",
    "api/v1/tasks/",
    "api/v1/schema/",
    "join/",
    "api/v1/join/",
    "invitation/",
    "api/v1/acceptances/",
)


def routes(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        if isinstance(entry, URLResolver):
            yield from routes(entry, prefix + str(entry.pattern))
        else:
            view = getattr(entry.callback, "cls", None)
            methods = [m for m in ("get", "post", "patch", "delete") if hasattr(view, m)]
            yield prefix + str(entry.pattern), methods or ["get"]


@pytest.fixture
def world(lab, tmp_path):
    """The address of one object of each kind, for each route."""
    scene, (run,) = lab.scenes[NAMES[0]], lab.run("depth3d")
    marking, (annotator,) = lab.study("marking", annotators=1, min_votes=1)
    rating, _ = lab.study("rating", run_ids=[run], viewers=1)
    annotator.mark(scene, box(1, 1, 50, 50))
    lab.api.post(f"runs/{run}/scenes/{scene}/stages")
    upload = lab.upload(shutil.copytree(lab.folder / "gt", tmp_path / "maps"), "maps")
    lab.api.post(f"{upload}/pairing")
    finish_jobs()
    ids = {
        "projects": lab.id,
        "members": lab.api.get(f"{lab.at}/members")[0]["id"],
        "jobs": Job.objects.first().pk,
        "uploads": upload.split("/")[1],
        "scenes": scene,
        "truths": lab.api.get(f"scenes/{scene}/truths")[-1]["id"],
        "studies": marking,
        "marking-studies": marking,
        "rating-studies": rating,
        "stimuli": lab.api.get(f"rating-studies/{rating}/stimuli")[0]["id"],
        "participants": annotator.id,
        "markings": lab.api.get(f"marking-studies/{marking}/markings")[0]["id"],
        "invitations": lab.api.post(f"{lab.at}/invitations", role="reader")["id"],
        "runs": run,
        "maps": SaliencyMap.objects.first().pk,
        "stages": 0,
        "papers": "meena-table-7",
    }
    return [
        ("/" + re.sub(r"([\w-]+)/<.*?>", lambda m: f"{m[1]}/{ids[m[1]]}", route), method)
        for route, methods in routes()
        if ":pk>" in route and not route.startswith((*OPEN_TO_ALL, "api/v1/tokens/"))
        for method in methods
    ]


def statuses(api, requests):
    return {(url, method): getattr(api.client, method)(url).status_code for url, method in requests}


def test_a_member_of_another_project_finds_nothing(world, make_lab):
    assert len(world) > 70
    assert statuses(make_lab(username="outsider").api, world) == dict.fromkeys(world, 404)


def test_the_sites_administrator_is_no_member_either(world):
    assert statuses(Api("admin"), world) == dict.fromkeys(world, 404)


def test_a_reader_sees_all_and_changes_nothing(world, lab):
    reader = Api("reader")
    lab.api.post(f"{lab.at}/members", username="reader", role="reader")
    assert statuses(reader, world) == {asked: 200 if asked[1] == "get" else 403 for asked in world}


def test_without_signing_in_nothing_is_open(world):
    plain = [
        ("/" + route.replace("<slug:name>", "mirv"), method)
        for route, methods in routes()
        if ":pk>" not in route and not route.startswith(OPEN_TO_ALL)
        for method in methods
    ]
    expected = {asked: 401 if asked[0].startswith("/api/") else 302 for asked in world + plain}
    assert statuses(Api(), world + plain) == expected


def test_a_participant_reaches_only_their_own_task(lab, make_lab):
    other = make_lab(NAMES[3:4], username="other")
    foreign_scene, scenes = other.scenes[NAMES[3]], lab.scenes
    runs = lab.run("ft")
    _, (annotator, *_) = lab.study("marking")
    _, (viewer,) = lab.study("rating", run_ids=runs, viewers=1, scene_ids=[scenes[NAMES[0]]])
    _, (second_viewer,) = lab.study("rating", run_ids=runs, viewers=1)
    foreign_summary = second_viewer.items[-1]["id"]
    for person in (annotator, viewer):
        person.api.get(person.items[0]["picture"])
        person.api.get(f"{person.at}/scenes/{foreign_scene}", 404)
        person.api.get(f"{person.at}/summaries/{foreign_summary}", 404)
        person.mark(foreign_scene, status=400)
        person.vote(foreign_summary, 3, status=400)
    viewer.api.get(f"{viewer.at}/scenes/{scenes[NAMES[1]]}", 404)
    viewer.mark(scenes[NAMES[0]], status=400)
    viewer.api.get(f"tasks/{'0' * 32}", 404)


def test_another_projects_objects_cannot_be_named_in_ones_own(lab, make_lab):
    other = make_lab(NAMES[3:4], username="other")
    (run,), (foreign_run,) = lab.run("depth3d"), other.run("ft")
    marking, _ = other.study("marking")
    rating, _ = other.study("rating", run_ids=[foreign_run])
    lab.api.get(f"{lab.at}/leaderboard", 400, truth=marking)
    lab.api.get(f"{lab.at}/leaderboard", 400, rating=rating)
    lab.api.post(f"runs/{run}/scenes/{other.scenes[NAMES[3]]}/stages", 404)
    assert lab.board(runs=[foreign_run])["rows"] == []
