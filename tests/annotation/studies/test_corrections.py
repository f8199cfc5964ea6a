"""Participants correct their answers, and researchers void them."""

import uuid
from itertools import permutations

import pytest

from annotation.models import GazeStudy, Marking, MarkingStudy, Viewing, Vote
from annotation.studies import counting
from annotation.studies.participants.description import participant_sentences
from tests.support.answers import download, rows_of
from tests.support.client import finish_jobs
from tests.support.rooms import NAMES, box, read_picture
from tests.support.viewers import gaze_study, look, pointer_study


def salient_pixels(project, scene):
    finish_jobs()
    (truth,) = [t for t in project.api.get(f"scenes/{scene}/truths") if t["study"]]
    return int((read_picture(project.api.get(f"truths/{truth['id']}/mask")) > 0).sum())


def statuses(project, study, kind="marking"):
    options = {"everything": True, "format": "masks" if kind == "marking" else "csv"}
    found = download(project, f"{kind}-studies/{study}/files", **options)
    return sorted(
        row["status"] for row in rows_of(found["answers.csv"] if kind == "marking" else found)
    )


@pytest.fixture
def single(make_project):
    """A project with one scene."""
    return make_project(NAMES[:1])


def test_a_correction_counts_in_the_first_answers_place(single):
    study, (first,) = single.study("marking", annotators=1, min_votes=1)
    (second,) = single.add_people(study, 1)
    (scene,) = first.scenes
    key = first.mark(scene)["key"]
    second.mark(scene, box(0, 0, 50, 50))
    (earlier,) = first.task["earlier"]
    assert (earlier["key"], earlier["answer"]) == (key, {"regions": []})

    fixed = first.mark(scene, box(0, 0, 10, 20), replaces=key)
    assert fixed["not_counted"] == ""
    assert first.mark(scene, box(0, 0, 10, 20), replaces=key, key=fixed["key"], status=200)
    assert salient_pixels(single, scene) == 10 * 20
    assert statuses(single, study) == ["counted", "replaced", "surplus"]
    task = first.task
    assert (task["status"], task["done"]) == ("finished", 1)
    assert [item["key"] for item in task["earlier"]] == [fixed["key"]]
    single.api.delete(f"participants/{first.id}")
    assert Marking.objects.count() == 1
    assert salient_pixels(single, scene) == 50 * 50


def test_the_last_correction_counts_in_whatever_order_they_arrive(single):
    study, people = single.study("marking", annotators=6)
    (scene,) = people[0].scenes
    for person, order in zip(people, permutations(range(3)), strict=True):
        keys = [None, uuid.uuid4(), uuid.uuid4(), uuid.uuid4()]
        for n in order:
            sent = person.mark(scene, box(0, 0, 10, 10 + n), key=keys[n + 1], replaces=keys[n])
            assert sent["not_counted"] == ""
    (counted,) = MarkingStudy.objects.get(pk=study).truths.values_list("marking_ids", flat=True)
    regions = Marking.objects.filter(pk__in=counted).values_list("regions", flat=True)
    assert [found[0]["points"][1] for found in regions] == [[10, 12]] * 6


def test_a_correction_must_name_another_answer_to_the_same_item(project):
    _, (person, *_) = project.study("marking")
    one, other, _ = person.scenes
    key = person.mark(one)["key"]
    assert "another item" in person.mark(other, replaces=key, status=400)["detail"]
    own = uuid.uuid4()
    assert "of its own" in person.mark(one, key=own, replaces=own, status=400)["detail"]


def test_a_correction_after_the_study_closed_counts_once_it_reopens(single):
    study, (person,) = single.study("marking", annotators=1, min_votes=1)
    (scene,) = person.scenes
    key = person.mark(scene, box(0, 0, 10, 10))["key"]
    single.api.patch(f"marking-studies/{study}", state="closed")
    person.mark(scene, box(0, 0, 20, 20), replaces=key)
    assert salient_pixels(single, scene) == 100
    single.api.patch(f"marking-studies/{study}", state="open")
    assert salient_pixels(single, scene) == 400


def test_a_second_device_learns_what_was_answered_and_that_a_repeat_does_not_count(project):
    _, (person, *_) = project.study("marking")
    scene = person.scenes[0]
    key = person.mark(scene)["key"]
    assert person.api.get(person.at) == {"answered": [f"markings {scene}"]}
    again = person.mark(scene, box(0, 0, 9, 9))
    assert (again["not_counted"], again["is_held"]) == ("repeat", False)
    person.mark(scene, box(0, 0, 5, 5), replaces=key)
    assert person.mark(scene)["not_counted"] == "repeat"


def test_a_voided_answer_takes_its_corrections_along_and_its_scene_is_asked_again(single):
    study, (person,) = single.study("marking", annotators=1, min_votes=1)
    (scene,) = person.scenes
    person.mark(scene, box(0, 0, 10, 10), replaces=person.mark(scene)["key"])
    assert person.task["status"] == "finished"
    corrected = f"markings/{Marking.objects.last().pk}"

    for _ in range(2):
        assert single.api.patch(corrected, is_void=True)["is_void"]
    assert statuses(single, study) == ["void", "void"]
    assert "voided 1 of the answers" in " ".join(participant_sentences(MarkingStudy.objects.get()))
    assert [truth["study"] for truth in single.api.get(f"scenes/{scene}/truths")] == [None]
    assert single.api.get(f"studies/{study}/monitor")["coverage"] == [1, 0]
    assert (person.scenes, person.task.get("earlier")) == ([scene], None)
    # The answers may come back, so the question stays locked.
    single.api.patch(f"marking-studies/{study}", 400, question="defines")

    assert person.mark(scene, box(0, 0, 30, 10))["not_counted"] == ""
    assert salient_pixels(single, scene) == 300
    single.api.patch(corrected, is_void=False)
    assert salient_pixels(single, scene) == 100
    assert statuses(single, study) == ["counted", "repeat", "replaced"]


@pytest.mark.slow
def test_mos_follows_corrected_and_voided_votes(single):
    runs = single.run("ft", "sr")
    settings = {"viewers": 2, "has_checks": False, "asks_pointing": False}
    study, (first, second) = single.study("rating", run_ids=runs, **settings)

    def mos():
        return sorted(row["mos"]["value"] for row in single.board()["by_name"].values())

    one, other = (item["id"] for item in first.items)
    key = first.vote(one, 1)["key"]
    for person, stimulus, score in ((first, other, 2), (second, one, 4), (second, other, 2)):
        person.vote(stimulus, score)
    assert mos() == [2, 2.5]
    first.vote(one, 5, replaces=key)
    assert mos() == [2, 4.5]
    assert [item["answer"]["score"] for item in first.task["earlier"]] == [5, 2]

    voided = f"votes/{Vote.objects.last().pk}"
    single.api.patch(voided, is_void=True)
    assert mos() == [2, 4]
    assert statuses(single, study, "rating") == ["counted", "counted", "unfinished", "void", "void"]
    assert [item["id"] for item in first.items] == [one]
    single.api.patch(voided, is_void=False)
    assert mos() == [2, 4.5]


def test_a_voided_viewing_goes_to_someone_who_has_not_seen_the_scene(single):
    study, (viewer,) = pointer_study(single, viewers=1)
    (newcomer,) = single.add_people(study, 1)
    assert newcomer.scenes == []
    (viewing,) = single.api.get(f"pointer-studies/{study}/viewings")
    single.api.patch(f"viewings/{viewing['id']}", is_void=True)
    assert (viewer.scenes, newcomer.scenes) == ([], [viewing["scene"]])
    assert single.api.get(f"studies/{study}/monitor")["records"][0]["flags"] == []


def test_a_voided_recording_leaves_a_gaze_study(single):
    study = gaze_study(single)
    first, second = single.api.get(f"gaze-studies/{study}/viewings")
    single.api.patch(f"viewings/{first['id']}", is_void=True)
    gaze = GazeStudy.objects.get()
    assert counting.counted_ids(gaze) == {second["scene"]: [second["id"]]}


def test_a_viewing_that_is_sent_again_after_an_upgrade_is_not_refused(single):
    """Its receipt was lost, and version 0.2.0 found other dwell points in the same path."""
    _, (viewer, *_) = single.study("pointer")
    (scene,), key = viewer.scenes, uuid.uuid4()
    path = [[0, 80, 60], [3000, 20, 20]]
    look(viewer, scene, key=key, path=path)
    Viewing.objects.update(points=[[20, 20, 3000, 3000]])
    again = {"key": key, "item": scene, "path": path, "seconds": 6}
    viewer.api.call("post", f"{viewer.at}/viewings", again, 200)
    assert Viewing.objects.get().points == [[20, 20, 3000, 3000]]
    viewer.api.call("post", f"{viewer.at}/viewings", again | {"path": path[:1]}, 400)
