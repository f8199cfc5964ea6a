import uuid

import pytest

from annotation.access import participant_with
from annotation.answers import submit_marking
from annotation.models import Marking, Participant
from pipeline.errors import InputError
from tests.support.client import Api, finish_jobs
from tests.support.rooms import HEIGHT, NAMES, box


def test_a_draft_shows_no_scene_and_takes_no_answer(lab):
    study, (person, *_) = lab.study("marking", state="draft")
    scene = lab.scenes[NAMES[0]]
    assert person.task == {"status": "draft", "done": 0, "items": []}
    person.api.get(f"{person.at}/scenes/{scene}", 404)
    person.mark(scene, status=400)
    lab.api.patch(f"marking-studies/{study}", state="open")
    assert len(person.items) == 3
    assert "pause it" in lab.api.patch(f"marking-studies/{study}", 400, state="draft")["detail"]


@pytest.mark.parametrize(("state", "counted"), [("paused", 1), ("closed", 0)])
def test_a_stopped_study_hands_out_nothing_but_keeps_an_answer_on_its_way(lab, state, counted):
    study, (person,) = lab.study("marking", annotators=1, min_votes=1)
    scene = person.scenes[0]
    lab.api.patch(f"marking-studies/{study}", state=state)
    assert person.mark(scene, status=201)["is_held"] is False
    assert (person.task["status"], person.items) == (state, [])
    assert lab.api.get(f"studies/{study}/monitor")["coverage"][1] == counted
    lab.api.patch(f"marking-studies/{study}", state="open")
    assert lab.api.get(f"studies/{study}/monitor")["coverage"] == [2, 1]


@pytest.mark.parametrize(
    "change",
    [
        {"consent": "New"},
        {"instructions": "New"},
        {"max_regions": 2},
        {"shows_depth": True},
        {"has_practice": True},
    ],
    ids=str,
)
def test_what_gives_answers_their_meaning_locks_at_the_first(lab, change):
    study, (person, *_) = lab.study("marking")
    person.mark(person.scenes[0])
    path = f"marking-studies/{study}"
    assert "after the first answer" in lab.api.patch(path, 400, **change)["detail"]
    assert lab.api.patch(path, name="Renamed", farewell="Bye", consent="")["name"] == "Renamed"


def test_consent_is_recorded_and_asked_again_if_its_text_changes(lab):
    study, (person, *_) = lab.study("marking", consent="First <text>")
    page = f"/task/{person.token}/"
    assert "First &lt;text&gt;" in person.api.page(page)
    assert (person.task["status"], person.items) == ("consent", [])
    assert person.api.post(person.at, agrees=True)["items"]
    assert lab.api.get(f"participants/{person.id}")["started"]
    assert "First" not in person.api.page(page)
    lab.api.patch(f"marking-studies/{study}", consent="Second")
    assert "Second" in person.api.page(page)


def test_a_preview_is_for_members_and_stores_and_holds_nothing(lab):
    study, (person,) = lab.study("marking", annotators=1, min_votes=1, state="draft")
    at = f"tasks/preview-{study}"
    item = lab.api.post(at)["items"][0]
    lab.api.get(item["picture"])
    lab.api.post(f"{at}/markings", key=uuid.uuid4(), item=item["id"], regions=[])
    for stranger in (Api(), Api("outsider")):
        stranger.post(at, 404)
        stranger.get(item["picture"], 404)
    lab.api.patch(f"marking-studies/{study}", state="open")
    assert (Marking.objects.count(), Participant.objects.count(), len(person.items)) == (0, 1, 3)


def test_erasing_someone_removes_their_answers_their_link_and_their_votes_on_the_truth(lab):
    study, (leaver, stayer) = lab.study("marking", annotators=2, min_votes=1)
    scene = lab.scenes[NAMES[0]]
    leaver.mark(scene, box(0, 0, 80, HEIGHT))
    stayer.mark(scene, box(0, 0, 16, HEIGHT))
    lab.api.delete(f"participants/{leaver.id}")
    finish_jobs()
    assert lab.api.get(f"scenes/{scene}/truths")[-1]["salient_share"] == 0.1
    assert [found.participant_id for found in Marking.objects.all()] == [stayer.id]
    leaver.api.post(leaver.at, 404)
    assert lab.api.post(f"studies/{study}/participants")[0]["label"] == "Annotator 3"


def test_an_answer_from_a_page_of_before_a_change_is_not_stored_under_the_new_question(lab):
    study, (person, *_) = lab.study("marking")
    answer = {"key": uuid.uuid4(), "item": person.scenes[0], "regions": [], "edition": 1}
    lab.api.patch(f"marking-studies/{study}", name="Harmless")
    assert person.api.post(person.at, edition=1)["status"] == "work"
    lab.api.patch(f"marking-studies/{study}", question="defines")
    assert person.api.post(person.at, edition=1)["status"] == "changed"
    person.api.post(f"{person.at}/markings", 400, **answer)
    lab.api.patch(f"marking-studies/{study}", consent="Now there is a text")
    person.mark(answer["item"], status=400)
    assert not Marking.objects.exists()


def test_nor_is_one_that_waited_for_its_turn_while_the_question_changed(lab):
    study, (person, *_) = lab.study("marking")
    scene, arrived = person.scenes[0], participant_with(person.token, None)
    lab.api.patch(f"marking-studies/{study}", question="defines")
    with pytest.raises(InputError, match="was changed"):
        submit_marking(arrived, key=uuid.uuid4(), item=scene, regions=[])
