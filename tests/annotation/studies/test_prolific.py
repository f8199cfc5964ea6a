"""People from Prolific, whose made-up ids have the form of its own."""

from urllib.parse import urlencode

import pytest

from tests.support.client import Api, ParticipantClient
from tests.support.rooms import box

RETURN = "Cancel participation"


class Crowd:
    def __init__(self, project, **settings):
        defaults = {"annotators": 2, "open_places": 100, "completion_code": "PAID"}
        self.id, _ = project.study("marking", **defaults | settings)
        self.at = f"marking-studies/{self.id}"
        self.token = project.api.get(self.at)["open_link"].split("/")[-2]

    def ids(self, person, session=None):
        return [f"{person:024x}", "5" * 24, session or f"a{person:023x}"]

    def address(self, *who):
        names = ["PROLIFIC_PID", "STUDY_ID", "SESSION_ID"]
        return f"/join/{self.token}/?{urlencode(dict(zip(names, self.ids(*who), strict=True)))}"

    def page(self, *who):
        response = Api().client.get(self.address(*who))
        assert response.status_code == 200
        return " ".join(response.content.decode().split())

    def join(self, *who, status=None):
        names = ["prolific_id", "prolific_study", "prolific_session"]
        ids = dict(zip(names, self.ids(*who), strict=True))
        joined = Api().post(f"join/{self.token}", status, **ids)
        return joined["detail"] if status else ParticipantClient({"link": joined["page"]})


@pytest.fixture
def crowd(project):
    return Crowd(project)


def finish(person):
    for scene in person.scenes:
        person.mark(scene, box(10, 10, 100, 100))
    return person.task


@pytest.mark.slow
def test_replacements_get_work_at_once_and_later_ones_a_way_to_return(crowd):
    first, _ = crowd.join(1), crowd.join(2)
    assert "Take part" in crowd.page(3)
    third, fourth = crowd.join(3), crowd.join(4)
    assert "This study is full" in crowd.page(5)
    assert RETURN in crowd.page(5)
    assert "return your submission" in crowd.join(5, status=400)
    assert finish(third)["code"] == finish(fourth)["code"] == "PAID"
    assert (first.task["status"], first.task.get("code")) == ("finished", None)
    assert RETURN in Api().page(f"/task/{first.token}/")


def test_others_are_never_overbooked_or_sent_to_prolific(crowd):
    crowd.join(1), crowd.join(2)
    page = Api().page(f"/join/{crowd.token}/")
    assert "This study is full" in page
    assert RETURN not in page


def test_a_new_submission_of_a_finished_person_gets_no_code(project, crowd):
    person = crowd.join(1)
    assert finish(person)["code"] == "PAID"
    page = crowd.page(1, "b" * 24)
    assert "already taken part" in page
    assert RETURN in page
    assert "PAID" not in page
    assert person.token not in page
    assert "already taken part" in crowd.join(1, "b" * 24, status=400)
    assert person.token in Api().client.get(crowd.address(1))["Location"]
    (stored,) = project.api.get(f"studies/{crowd.id}/participants")
    assert stored["prolific_session"] == crowd.ids(1)[2]


def test_a_new_submission_of_an_unfinished_person_carries_on_and_is_the_one_to_pay(project, crowd):
    person = crowd.join(1)
    person.mark(person.scenes[0])
    assert "Take part" in crowd.page(1, "b" * 24)
    assert len(crowd.join(1, "b" * 24).scenes) == 2
    (stored,) = project.api.get(f"studies/{crowd.id}/participants")
    assert stored["prolific_session"] == "b" * 24


def test_a_member_who_comes_from_prolific_gets_the_preview(project):
    crowd = Crowd(project, state="draft")
    assert project.api.client.get(crowd.address(1))["Location"] == f"/task/preview-{crowd.id}/"


@pytest.mark.slow
def test_a_preview_from_another_browser_neither_counts_nor_locks_nor_takes_a_place(project):
    crowd = Crowd(project, annotators=1, min_votes=1, open_places=1)
    assert finish(crowd.join(9, "0k3j5h2g8f1d"))["code"] == "PAID"
    assert len(crowd.join(9, "0zz3j5h2g8f1").scenes) == 3
    assert project.api.get(f"studies/{crowd.id}/monitor")["coverage"] == [3, 0]
    assert "to approve" not in project.api.page(f"/{crowd.at}/")
    project.api.patch(crowd.at, instructions="Be quick.")
    assert all(marking["is_outdated"] for marking in project.api.get(f"{crowd.at}/markings"))
    assert finish(crowd.join(1))["code"] == "PAID"
    assert project.api.get(f"studies/{crowd.id}/monitor")["coverage"] == [0, 3]
    assert f'data-copy-all="{crowd.ids(1)[0]}"' in project.api.page(f"/{crowd.at}/")
