import uuid

import pytest

from annotation.models import GroundTruth, Marking, Participant, RatingStudy
from annotation.studies.counting import counted_votes
from annotation.studies.marking.answers import submit_marking
from annotation.studies.task.answers import participant_with
from pipeline.errors import InputError
from tests.support.client import Api, ParticipantClient, finish_jobs
from tests.support.rooms import HEIGHT, NAMES, box


def test_a_draft_shows_no_scene_and_takes_no_answer(project):
    study, (person, *_) = project.study("marking", state="draft")
    scene = project.scenes[NAMES[0]]
    assert person.task == {"status": "draft", "done": 0, "items": []}
    person.api.get(f"{person.at}/scenes/{scene}", 404)
    person.mark(scene, status=400)
    project.api.patch(f"marking-studies/{study}", state="open")
    assert len(person.items) == 3
    assert "pause it" in project.api.patch(f"marking-studies/{study}", 400, state="draft")["detail"]


@pytest.mark.parametrize(("state", "counted"), [("paused", 1), ("closed", 0)])
def test_a_stopped_study_hands_out_nothing_but_keeps_an_answer_on_its_way(project, state, counted):
    study, (person,) = project.study("marking", annotators=1, min_votes=1)
    scene = person.scenes[0]
    project.api.patch(f"marking-studies/{study}", state=state)
    assert person.mark(scene, status=201)["is_held"] is False
    assert (person.task["status"], person.items) == (state, [])
    assert project.api.get(f"studies/{study}/monitor")["coverage"][1] == counted
    project.api.patch(f"marking-studies/{study}", state="open")
    assert project.api.get(f"studies/{study}/monitor")["coverage"] == [2, 1]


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
def test_what_gives_answers_their_meaning_locks_at_the_first(project, change):
    study, (person, *_) = project.study("marking")
    person.mark(person.scenes[0])
    path = f"marking-studies/{study}"
    assert "after the first answer" in project.api.patch(path, 400, **change)["detail"]
    assert project.api.patch(path, name="Renamed", farewell="Bye", consent="")["name"] == "Renamed"


def test_consent_is_recorded_and_asked_again_if_its_text_changes(project):
    study, (person, *_) = project.study("marking", consent="First <text>")
    page = f"/task/{person.token}/"
    assert "First &lt;text&gt;" in person.api.page(page)
    assert (person.task["status"], person.items) == ("consent", [])
    assert person.api.post(person.at, agrees=True)["items"]
    assert project.api.get(f"participants/{person.id}")["started"]
    assert "First" not in person.api.page(page)
    project.api.patch(f"marking-studies/{study}", consent="Second")
    assert "Second" in person.api.page(page)


def test_a_preview_is_for_members_and_stores_and_holds_nothing(project):
    study, (person,) = project.study("marking", annotators=1, min_votes=1, state="draft")
    at = f"tasks/preview-{study}"
    item = project.api.post(at)["items"][0]
    project.api.get(item["picture"])
    project.api.post(f"{at}/markings", 200, key=uuid.uuid4(), item=item["id"], regions=[])
    for stranger in (Api(), Api("outsider")):
        stranger.post(at, 404)
        stranger.get(item["picture"], 404)
    project.api.patch(f"marking-studies/{study}", state="open")
    assert (Marking.objects.count(), Participant.objects.count(), len(person.items)) == (0, 1, 3)


def test_erasing_someone_removes_their_answers_their_link_and_their_votes_on_the_truth(project):
    study, (leaver, stayer) = project.study("marking", annotators=2, min_votes=1)
    scene = project.scenes[NAMES[0]]
    leaver.mark(scene, box(0, 0, 80, HEIGHT))
    stayer.mark(scene, box(0, 0, 16, HEIGHT))
    project.api.delete(f"participants/{leaver.id}")
    finish_jobs()
    assert project.api.get(f"scenes/{scene}/truths")[-1]["salient_share"] == 0.1
    assert [found.participant_id for found in Marking.objects.all()] == [stayer.id]
    leaver.api.post(leaver.at, 404)
    assert project.api.post(f"studies/{study}/participants")[0]["label"] == "Annotator 3"


def flags(project, study):
    return project.api.get(f"studies/{study}/monitor")["records"][0]["flags"]


def test_an_answer_from_a_page_of_before_a_change_is_kept_and_does_not_count(project):
    study, (person, *_) = project.study("marking", annotators=1, min_votes=1)
    scene = person.scenes[0]
    answer = {"key": uuid.uuid4(), "item": scene, "regions": [box(1, 1, 9, 9)] * 2, "edition": 1}
    project.api.patch(f"marking-studies/{study}", name="Harmless")
    assert person.api.post(person.at, edition=1)["status"] == "work"
    project.api.patch(f"marking-studies/{study}", question="defines", max_regions=1)
    assert person.api.post(person.at, edition=1)["status"] == "changed"
    for status in (201, 200):
        receipt = person.api.post(f"{person.at}/markings", status, **answer)
        assert (receipt["is_outdated"], receipt["is_held"]) == (True, False)
    assert flags(project, study) == [
        "Answers from before the study was changed, kept but not counted: 1."
    ]
    assert not GroundTruth.objects.filter(study=study).exists()
    assert scene in person.scenes
    person.mark(scene)
    old, new = project.api.get(f"marking-studies/{study}/markings")
    assert (old["is_outdated"], len(old["regions"])) == (True, 2)
    assert GroundTruth.objects.get(study=study).marking_ids == [new["id"]]


def test_an_outdated_vote_is_asked_for_again_and_an_outdated_look_goes_to_someone_else(project):
    settings = {"viewers": 1, "asks_pointing": False, "has_checks": False}
    study, (viewer,) = project.study("rating", run_ids=project.run("ft"), **settings)
    before = viewer.items
    project.api.patch(f"rating-studies/{study}", instructions="Other ones")
    vote = {"key": uuid.uuid4(), "item": before[0]["id"], "score": 1, "edition": 1}
    viewer.api.post(f"{viewer.at}/votes", 201, **vote)
    assert viewer.items == before
    viewer.vote(before[0]["id"], 5)
    assert [vote.score for vote in counted_votes(RatingStudy.objects.get(pk=study))] == [5]

    study, (viewer,) = project.study("pointer", viewers=1)
    scene = viewer.scenes[0]
    project.api.patch(f"pointer-studies/{study}", window_percent=20)
    look = {"key": uuid.uuid4(), "item": scene, "path": [], "edition": 1}
    viewer.api.call("post", f"{viewer.at}/viewings", look, 201)
    assert scene not in viewer.scenes
    assert ParticipantClient(project.api.post(f"studies/{study}/participants")[0]).scenes == [scene]


def test_a_refused_answer_shows_in_the_monitor_until_it_arrives(project):
    study, (person, *_) = project.study("marking")
    scene, key = person.scenes[0], uuid.uuid4()
    project.api.patch(f"marking-studies/{study}", consent="Now there is a text")
    for _ in range(2):
        person.mark(scene, key=key, status=400)
    assert not Marking.objects.exists()
    assert flags(project, study) == [
        "Answers refused: 1. The study has a consent text that was not agreed to."
    ]
    new = ParticipantClient(project.api.post(f"participants/{person.id}/link"))
    person.mark(scene, key=key, status=404)
    assert "Answers refused: 1. The link had been replaced" in flags(project, study)[0]
    new.api.post(new.at, agrees=True)
    new.mark(scene, key=key, status=201)
    assert flags(project, study) == []


def test_an_answer_that_waited_for_the_lock_while_the_study_changed_does_not_count(project):
    study, (person, *_) = project.study("marking")
    scene, arrived = person.scenes[0], participant_with(person.token, None)
    project.api.patch(f"marking-studies/{study}", question="defines")
    assert submit_marking(arrived, key=uuid.uuid4(), item=scene, regions=[]).is_outdated
    project.api.patch(f"marking-studies/{study}", consent="Now there is a text")
    with pytest.raises(InputError, match="consent text"):
        submit_marking(arrived, key=uuid.uuid4(), item=scene, regions=[])
