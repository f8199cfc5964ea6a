"""Revoking links, and the study pages at size."""

from unittest.mock import patch

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Scene, Stimulus
from annotation.studies.counting import counted_votes
from tests.support.client import Api, ParticipantClient
from tests.support.rooms import box


def test_a_replaced_private_link_opens_nothing_and_the_new_one_carries_on(project):
    study, (old, *_) = project.study("marking")
    first, *rest = old.scenes
    old.mark(first, box(1, 1, 50, 50))
    new = ParticipantClient(project.api.post(f"participants/{old.id}/link"))
    old.api.post(old.at, 404)
    old.api.get(f"{old.at}/scenes/{first}", 404)
    old.mark(rest[0], status=404)
    assert b"has been replaced" in old.api.get(f"/task/{old.token}/", 404)
    assert (new.task["done"], new.scenes) == (1, rest)
    assert len(project.api.get(f"marking-studies/{study}/markings")) == 1


def test_a_replaced_open_link_admits_nobody_and_still_knows_those_who_came(project):
    study, _ = project.study("marking", open_places=5)
    old = project.api.get(f"marking-studies/{study}")["open_link"].split("/")[-2]
    browser, stranger = Api(), Api()
    page = browser.post(f"join/{old}")["page"]
    stranger.post(f"join/{old}", prolific_id="abc")
    new = project.api.post(f"studies/{study}/link")["open_link"].split("/")[-2]
    Api().post(f"join/{old}", 404)
    Api().get(f"/join/{old}/", 404, PROLIFIC_PID="abc")
    assert browser.client.get(f"/join/{old}/").url == page
    assert "Carry on as Annotator 1" in browser.page(f"/join/{new}/")
    assert Api().post(f"join/{new}")["page"] != page


def test_a_pause_in_the_last_scene_does_not_skip_its_hidden_checks(project):
    runs = project.run("ft", "lc")
    settings = {"viewers": 1, "asks_pointing": False, "completion_code": "DONE"}
    study, (viewer,) = project.study(
        "rating", run_ids=runs, scene_ids=[*project.scenes.values()][:1], **settings
    )
    *earlier, last = viewer.items
    assert Stimulus.objects.get(pk=last["id"]).role == "repeat"
    for item in earlier:
        viewer.vote(item["id"], 3)
    project.api.patch(f"rating-studies/{study}", state="paused")
    assert viewer.task == {"status": "paused", "done": 0, "items": []}
    project.api.patch(f"rating-studies/{study}", state="open")
    assert viewer.items == [last]
    project.api.patch(f"rating-studies/{study}", state="paused")
    viewer.vote(last["id"], 3)
    assert (viewer.task["status"], viewer.task["code"]) == ("finished", "DONE")
    with patch("annotation.studies.rating.kind.counted_votes", wraps=counted_votes) as counting:
        assert "3.00" in project.api.page(f"/rating-studies/{study}/")
    assert counting.call_count == 1


@pytest.mark.slow
def test_a_study_page_lists_a_page_of_scenes_and_people_whatever_their_number(project):
    study, _ = project.study("marking")

    def read(**query):
        with CaptureQueriesContext(connection) as queries:
            page = project.api.page(f"/marking-studies/{study}/", **query)
        return page.count('class="tile"'), page.count(">Copy link<"), len(queries)

    *_, queries = read()
    fields = Scene.objects.values().first() | {"id": None}
    Scene.objects.bulk_create(Scene(**fields | {"name": f"copy {n}"}) for n in range(60))
    project.api.post(f"studies/{study}/participants", count=100)
    assert read() == (48, 100, queries)
    tiles, links, while_unchanged = read(page=2, people=2)
    assert (tiles, links, while_unchanged < queries) == (15, 8, True)
