import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError

import pytest
from django.utils import timezone

from annotation.models import Participant
from tests.support.client import Api, ParticipantClient
from tests.support.rooms import NAMES, write_rooms
from tests.support.server import Server


def crowd(project, kind="marking", **settings):
    study, _ = project.study(kind, **{"open_places": 50} | settings)
    token = project.api.get(f"{kind}-studies/{study}")["open_link"].split("/")[-2]

    def arrive(status=None, **prolific):
        joined = Api().post(f"join/{token}", status, **prolific)
        return joined if status else ParticipantClient({"link": joined["page"]})

    return study, token, arrive


def two_for_one_slot(project):
    study, (first,) = project.study("marking", annotators=1, min_votes=1, completion_code="C0DE")
    return study, first, ParticipantClient(project.api.post(f"studies/{study}/participants")[0])


def walk_away(person):
    Participant.objects.filter(token=person.token).update(held_until=timezone.now())


@pytest.mark.slow
def test_eight_annotators_each_get_every_scene_once(project):
    _, people = project.study("marking")
    for person in people:
        assert sorted(person.scenes) == sorted(project.scenes.values())
        for scene in person.scenes:
            person.mark(scene)
        assert (person.task["status"], person.task["done"]) == ("finished", 3)


def test_someone_whose_scenes_are_all_with_others_waits_and_is_not_told_that_it_is_over(project):
    _, first, second = two_for_one_slot(project)
    done, *rest = first.scenes
    assert second.task == {"status": "waiting", "done": 0, "items": []}
    first.mark(done)
    walk_away(first)
    assert sorted(second.scenes) == sorted(rest)


def test_someone_who_comes_back_late_keeps_their_answer_but_not_their_scenes(project):
    study, first, second = two_for_one_slot(project)
    scene = first.scenes[0]
    walk_away(first)
    assert len(second.scenes) == 3
    assert first.mark(scene, status=201)["is_held"] is False
    assert first.task.items() >= {"status": "waiting", "done": 1}.items()
    assert first.items == []
    assert len(project.api.get(f"marking-studies/{study}/markings")) == 1
    for scene in second.scenes:
        second.mark(scene)
    assert first.task["code"] == "C0DE"


@pytest.mark.parametrize("state", ["paused", "closed"])
def test_a_last_answer_that_comes_as_the_study_stops_still_earns_the_code(project, state):
    study, person, other = two_for_one_slot(project)
    scenes = person.scenes
    project.api.patch(f"marking-studies/{study}", state=state)
    for scene in scenes:
        assert "code" not in person.task
        person.mark(scene)
    assert (person.task["code"], other.task["status"]) == ("C0DE", state)


@pytest.mark.parametrize(("code", "more"), [("C0DE", 0), ("", 1)])
def test_a_scene_added_later_goes_to_those_who_finished_unless_they_were_paid_off(
    project, code, more
):
    _, (person,) = project.study("marking", annotators=1, min_votes=1, completion_code=code)
    for scene in person.scenes:
        person.mark(scene)
    assert person.task["status"] == "finished"
    project.import_folder(write_rooms(project.folder, NAMES[3:4]))
    assert (len(person.items), person.task.get("code", "")) == (more, code)


def test_being_excluded_half_way_earns_no_code_and_can_be_undone(project):
    _, person, _ = two_for_one_slot(project)
    person.mark(person.scenes[0])
    project.api.patch(f"participants/{person.id}", exclusion_reason="By mistake")
    assert person.task == {"status": "finished", "done": 1, "items": []}
    project.api.patch(f"participants/{person.id}", exclusion_reason="")
    assert len(person.items) == 2


def test_a_study_has_links_for_all_the_people_that_it_takes_or_says_so(project):
    study, people = project.study("marking", annotators=3, scenes_per_person=2)
    assert len(people) == 5
    project.api.patch(f"marking-studies/{study}", annotators=4)
    assert "takes 6 people" in project.api.page(f"/marking-studies/{study}/")


def test_excluding_someone_reopens_even_the_scenes_that_they_finished(project):
    study, _, arrive = crowd(
        project, annotators=1, min_votes=1, open_places=1, completion_code="C0DE"
    )
    first = arrive()
    for scene in first.scenes:
        first.mark(scene)
    assert first.task["code"] == "C0DE"
    walk_away(first)
    arrive(400)
    (found,) = project.api.get(f"studies/{study}/participants")
    project.api.patch(f"participants/{found['id']}", exclusion_reason="Careless")
    assert len(arrive().scenes) == 3
    assert first.task["code"] == "C0DE"


def test_a_place_comes_free_when_someone_walks_away(project):
    *_, arrive = crowd(project, open_places=1)
    first = arrive()
    assert "no free place" in arrive(400)["detail"]
    walk_away(first)
    second = arrive()
    assert (first.task["status"], first.task["status"]) == ("waiting", "waiting")
    walk_away(second)
    assert len(first.items) == 3


@pytest.mark.slow
def test_shares_are_balanced_so_that_every_summary_gets_as_many_votes(make_project):
    project = make_project(NAMES[:7])
    settings = {"viewers": 3, "scenes_per_person": 3, "asks_pointing": False, "has_checks": False}
    *_, arrive = crowd(project, "rating", run_ids=project.run("ft", "lc"), **settings)
    shares = [arrive().items for _ in range(7)]
    assert [len(share) for share in shares] == [6] * 7
    assert "no free place" in arrive(400)["detail"]
    assert list(Counter(item["id"] for share in shares for item in share).values()) == [3] * 14


def test_prolifics_id_finds_the_same_person_and_its_placeholder_finds_nobody(project):
    _, token, arrive = crowd(project)
    person = arrive(prolific_id="abc")
    assert arrive(prolific_id="abc").token == person.token != arrive(prolific_id="xyz").token
    assert person.token in Api().client.get(f"/join/{token}/?PROLIFIC_PID=abc")["Location"]
    assert "prolific_id" not in Api().page(f"/join/{token}/", PROLIFIC_PID="{{%PROLIFIC_PID%}}")


@pytest.mark.slow
def test_people_who_start_at_the_same_moment_never_share_a_slot(tmp_path):
    def start(_):
        try:
            page = server.api(f"join/{study['open_link'].split('/')[-2]}/", {})["page"]
        except HTTPError as refusal:
            return json.load(refusal)["detail"]
        return [item["id"] for item in server.api(f"tasks/{page.split('/')[-2]}/", {})["items"]]

    with Server(tmp_path / "data") as server, ThreadPoolExecutor(20) as pool:
        project = server.add_project(write_rooms(tmp_path / "rooms", NAMES[:6]), "Rooms")
        settings = {
            "annotators": 4,
            "scenes_per_person": 2,
            "open_places": 14,
            "has_practice": False,
        }
        study = server.api(
            f"projects/{project}/marking-studies/", {"name": "m", "state": "open"} | settings
        )
        outcomes = list(pool.map(start, range(20)))
    shares = [share for share in outcomes if isinstance(share, list)]
    assert len(shares) == 12
    assert list(Counter(scene for share in shares for scene in share).values()) == [4] * 6
