"""Gold scenes, the corner check and approval. Each expected kappa is worked out by hand."""

import base64
import io
import uuid

import numpy as np
import pytest
from django.utils import timezone
from PIL import Image

from annotation.core import blobs
from annotation.models import GroundTruth, Participant
from pipeline.consensus.gold import cohen_kappa, corner_of
from pipeline.formats.pictures import encode_png
from tests.support.answers import check, download, rows_of
from tests.support.client import ParticipantClient, finish_jobs
from tests.support.rooms import HEIGHT, NAMES, WIDTH, box
from tests.support.viewers import gaze_study

KNOWN, CORNER = box(40, 30, 120, 90), box(0, 0, 20, 20)
# It agrees with KNOWN on 52/64 of the pixels, and by chance on 46/64: a kappa of 6/18.
STRIP = box(70, 30, 90, 90)


@pytest.fixture
def project(make_project):
    """Seven scenes. The first four have the mask KNOWN."""
    project = make_project(NAMES[:7])
    mask = np.zeros((HEIGHT, WIDTH), bool)
    mask[30:90, 40:120] = True
    project.ids = list(project.scenes.values())
    GroundTruth.objects.all().delete()
    for scene in project.ids[:4]:
        GroundTruth.objects.create(
            scene_id=scene, mask=blobs.store_picture(mask), salient_share=0.25
        )
    return project


def gold_study(project, qualification=0, hidden=0, **settings):
    defaults = {"annotators": 1, "min_votes": 1, "completion_code": "PAID"}
    study, people = project.study("marking", **defaults | settings)
    ids = project.ids
    for role, some in (("qualification", ids[:qualification]), ("hidden", ids[2 : 2 + hidden])):
        if some:
            project.api.post(f"marking-studies/{study}/gold-scenes", role=role, scene_ids=some)
    return study, people


def do_all(person, region):
    while scenes := person.scenes:
        for scene in scenes:
            person.mark(scene, region)


def newcomer(project, study):
    return ParticipantClient(project.api.post(f"studies/{study}/participants")[0])


def with_truth(study):
    return set(GroundTruth.objects.filter(study=study).values_list("scene", flat=True))


def withheld(project, person):
    return project.api.get(f"participants/{person.id}")["withheld"]


def feedback(person, scene, status=200, **more):
    return person.api.post(f"{person.at}/feedback", status, item=scene, **more)


def test_answers_count_only_once_the_hidden_scenes_are_passed(project):
    study, (person,) = gold_study(project, hidden=2)
    gold, others = project.ids[2:4], {*project.ids[:2], *project.ids[4:]}
    assert sorted(person.scenes) == sorted(project.ids)
    for scene in [*others, gold[0]]:
        person.mark(scene, KNOWN)
    assert (person.scenes, with_truth(study)) == ([gold[1]], set())
    assert "code" not in person.task
    person.mark(gold[1], STRIP)
    assert (with_truth(study), person.task["code"]) == (others, "PAID")
    monitor = project.api.get(f"studies/{study}/monitor")
    assert monitor["records"][0]["gold_kappa"] == pytest.approx(2 / 3)
    assert monitor["coverage"] == [0, 5]
    project.api.patch(f"marking-studies/{study}", pass_mark=0.67)
    assert (withheld(project, person), with_truth(study)) == ("failed", set())


@pytest.mark.slow
def test_someone_who_boxes_one_corner_is_paid_but_does_not_count_and_is_replaced(project):
    study, (lazy,) = gold_study(project, hidden=2)
    do_all(lazy, CORNER)
    assert (lazy.task["code"], with_truth(study)) == ("PAID", set())
    files = download(project, f"marking-studies/{study}/files", everything=True)
    assert {row["status"] for row in rows_of(files["answers.csv"])} == {"withheld"}
    do_all(newcomer(project, study), KNOWN)
    finish_jobs()
    assert {truth.salient_share for truth in GroundTruth.objects.filter(study=study)} == {0.25}
    files = download(project, f"marking-studies/{study}/files", everything=True)
    assert [row["status"] for row in rows_of(files["answers.csv"])].count("check") == 2


@pytest.mark.slow
def test_nothing_tells_a_hidden_scene_from_the_others_or_gives_its_mask(project):
    study, (person,) = gold_study(project, hidden=1)
    hidden, plain = project.ids[2], project.ids[4]

    def seen(scene):
        (item,) = (item for item in person.items if item["id"] == str(scene))
        assert person.api.get(item.pop("picture"))
        receipt = person.mark(scene, CORNER)
        earlier = person.task["earlier"][-1]
        return item | {"id": 0}, receipt | {"key": 0}, list(earlier), feedback(person, scene, 404)

    assert seen(hidden) == seen(plain)
    (gold,) = project.api.get(f"marking-studies/{study}/gold-scenes")
    person.api.get(f"gold-scenes/{gold['id']}/mask", 401)
    places = set()
    for _ in range(12):
        Participant.objects.update(held_until=timezone.now())
        places.add(newcomer(project, study).scenes.index(hidden))
    assert len(places) > 1


def test_a_correction_counts_on_a_hidden_scene_but_not_after_feedback(project):
    study, (person,) = gold_study(project, qualification=1, hidden=1, pass_mark=0.3)
    for scene in project.ids[0], project.ids[2]:
        first = person.mark(scene, STRIP)["key"]
        correction = {"key": uuid.uuid4(), "item": scene, "regions": [KNOWN], "replaces": first}
        person.api.post(f"{person.at}/markings", **correction)
    (record,) = project.api.get(f"studies/{study}/monitor")["records"]
    assert record["gold_kappa"] == pytest.approx(2 / 3)
    assert [item["id"] for item in person.task["earlier"]] == [str(project.ids[2])]


def test_the_qualification_round_comes_first_and_shows_each_mask_after_its_answer(project):
    study, (person,) = gold_study(project, qualification=2)
    first, second = person.scenes
    assert {first, second} == set(project.ids[:2])
    feedback(person, first, 404)
    feedback(person, first, 404, regions=[])
    person.mark(first, STRIP)
    person.mark(second, KNOWN)
    far, close = feedback(person, first), feedback(person, second)
    assert (far["is_close"], close["is_close"]) == (False, True)
    assert close["marked"] == close["expected"]
    assert far["marked"] != far["expected"]
    assert Image.open(io.BytesIO(base64.b64decode(far["expected"]))).size == (640, 480)
    assert (withheld(project, person), len(person.scenes)) == ("", 5)
    preview = f"tasks/preview-{study}/feedback"
    assert project.api.post(preview, 200, item=first, regions=[KNOWN])["is_close"]


def test_failing_the_qualification_ends_the_task_with_its_own_code_until_approved(project):
    study, (person,) = gold_study(project, qualification=2, screen_out_code="SHORT")
    do_all(person, CORNER)
    assert (person.task["status"], person.task["code"]) == ("screened-out", "SHORT")
    other = newcomer(project, study)
    for scene in other.scenes:
        other.mark(scene, KNOWN)
    assert len(other.scenes) == 5
    project.api.patch(f"participants/{other.id}", exclusion_reason="Left")
    assert project.api.patch(f"participants/{person.id}", is_approved=True)["withheld"] == ""
    assert len(person.scenes) == 5


def test_the_scenes_of_someone_who_left_before_their_gold_go_to_others(project):
    study, (person,) = gold_study(project, hidden=1)
    assert len(person.scenes) == 7
    person.mark(project.ids[0], KNOWN)
    Participant.objects.update(held_until=timezone.now())
    assert project.ids[0] in newcomer(project, study).scenes


def test_a_late_gold_answer_does_not_change_a_closed_study(project):
    study, (person,) = gold_study(project, hidden=1)
    person.mark(project.ids[0], KNOWN)
    project.api.patch(f"marking-studies/{study}", state="closed")
    person.mark(project.ids[2], KNOWN)
    assert with_truth(study) == set()
    project.api.patch(f"marking-studies/{study}", state="open")
    assert with_truth(study) == {project.ids[0]}


def test_a_higher_pass_mark_does_not_end_the_task_of_someone_who_was_let_in(project):
    study, (person,) = gold_study(project, qualification=1, pass_mark=0.3, screen_out_code="SHORT")
    person.mark(project.ids[0], STRIP)
    person.mark(person.scenes[0], KNOWN)
    project.api.patch(f"marking-studies/{study}", pass_mark=0.5)
    do_all(person, KNOWN)
    assert (person.task["code"], withheld(project, person)) == ("PAID", "failed")
    assert with_truth(study) == set()
    (row,) = rows_of(project.api.get(f"studies/{study}/roster"))
    assert (row["status"], row["earned_pay"], row["scenes"]) == ("finished", "yes", "6")


def test_voiding_gives_no_second_try_at_a_mask_that_was_shown(project):
    study, (person,) = gold_study(project, qualification=1)
    person.mark(project.ids[0], STRIP)
    (answer,) = project.api.get(f"marking-studies/{study}/markings")
    assert "gold" in project.api.patch(f"markings/{answer['id']}", 400, is_void=True)["detail"]
    assert person.task["status"] == "screened-out"
    page = project.api.page(f"/participants/{person.id}/")
    assert "Gold scene: kappa 0.33" in page
    assert "is_void" not in page


def test_an_import_gives_a_gold_scene_no_ground_truth(project, tmp_path):
    study, _ = gold_study(project, hidden=1)
    name = {pk: name for name, pk in project.scenes.items()}[project.ids[2]]
    files = {f"Ann/{name}.png": encode_png(np.arange(HEIGHT * WIDTH).reshape(HEIGHT, -1) < 900)}
    _, state = check(project, tmp_path / "answers", files, study=study)
    assert f"take no imported answers: {name}" in str(state)


def test_a_duplicate_keeps_the_tests_and_needs_other_scenes(project):
    study, (person,) = gold_study(project, qualification=1, hidden=1, asks_age=True)
    person.api.post(person.at, demographics={"Age": "25–34"})
    at = f"studies/{study}/duplicate"
    refused = project.api.post(at, 400, name="Gold alone", scene_ids=project.ids[:1])
    assert "no other scene" in refused["detail"]
    copy = project.api.post(at, name="Again")["id"]
    project.api.patch(f"marking-studies/{copy}", state="open")
    (fresh,) = project.api.get(f"studies/{copy}/participants")
    assert (fresh["withheld"], fresh["demographics"]) == ("pending", None)
    other = ParticipantClient(fresh)
    assert other.task["status"] == "questionnaire"
    other.api.post(other.at, demographics={"Age": "18–24"})
    assert other.scenes == project.ids[:1]


@pytest.mark.slow
def test_replacing_a_picture_first_names_the_studies_that_lose_it(project):
    gold_study(project, hidden=1, name="Tested")
    project.study("pointer", name="Pointed")
    gaze = project.api.get(f"gaze-studies/{gaze_study(project)}")["name"]
    runs = project.run("centre-prior")
    project.study("rating", name="Rated", run_ids=runs, scene_ids=project.ids[2:3])
    gold, other = (project.api.page(f"/scenes/{scene}/") for scene in project.ids[2:4])
    assert "It stops being a gold scene of Tested." in gold
    assert set(gold.split("the new picture: ")[1].split(". </p>")[0].split(", ")) == {gaze, "Rated"}
    assert "gold scene of" not in other
    assert f"the new picture: {gaze}. </p>" in other


def test_gold_scenes_need_masks_and_are_locked_by_the_first_answer(project):
    study, (person,) = gold_study(project)
    at = f"marking-studies/{study}/gold-scenes"
    refused = project.api.post(at, 400, role="hidden", scene_ids=project.ids[3:5])
    assert "leave it out" in refused["detail"]
    assert (
        "no other marking study"
        in project.api.post(at, 400, role="hidden", masks_from=study)["detail"]
    )
    one, other = project.api.post(at, role="hidden", sample=2)
    project.api.delete(f"gold-scenes/{one['id']}")
    person.mark(project.ids[5], KNOWN)
    assert "first answer" in project.api.delete(f"gold-scenes/{other['id']}", 400)["detail"]
    assert "first answer" in project.api.post(at, 400, role="hidden")["detail"]


def test_gold_masks_can_be_another_studys_ground_truth(project):
    pilot, (expert,) = gold_study(project)
    expert.mark(project.ids[6], STRIP)
    finish_jobs()
    study, (person,) = gold_study(project)
    project.api.post(f"marking-studies/{study}/gold-scenes", role="hidden", masks_from=pilot)
    person.mark(project.ids[6], KNOWN)
    assert project.api.get(f"marking-studies/{study}/markings")[0]["gold_kappa"] == pytest.approx(
        1 / 3
    )


def test_without_gold_the_corner_check_withholds_from_the_fifth_answer(project):
    assert 'name="checks_corners" checked' in project.api.page(f"/{project.at}/studies/")
    study, (person,) = gold_study(project, checks_corners=True)
    for number, scene in enumerate(person.scenes):
        assert len(with_truth(study)) == (number if number < 5 else 0)
        person.mark(scene, box(number, 2, 30 + number, 40))
    assert (withheld(project, person), person.task["code"]) == ("corner", "PAID")
    project.api.patch(f"participants/{person.id}", is_approved=True)
    assert len(with_truth(study)) == 7


def test_marking_everything_or_nothing_scores_zero_however_large_the_object():
    known = np.arange(100).reshape(10, 10) < 80
    assert cohen_kappa(np.ones_like(known), known) == cohen_kappa(np.zeros_like(known), known) == 0


def test_a_corner_is_a_quarter_that_holds_all_that_was_drawn():
    regions = [box(0, 0, 4, 4)], [box(6, 0, 9, 4)], [box(0, 6, 4, 9)], [box(6, 6, 9, 9)]
    assert [corner_of(each, 10, 10) for each in regions] == [1, 2, 3, 4]
    assert corner_of([], 10, 10) == corner_of([*regions[0], *regions[3]], 10, 10) == 0


def test_votes_wait_for_approval_without_being_asked_of_others(make_project):
    project = make_project(NAMES[:1])
    settings = {"viewers": 1, "asks_pointing": False, "has_checks": False, "needs_approval": True}
    study, (viewer,) = project.study("rating", run_ids=project.run("centre-prior"), **settings)
    viewer.vote(viewer.items[0]["id"], 4)
    assert project.api.get(f"rating-studies/{study}/opinions") == []
    assert newcomer(project, study).items == []
    for is_approved, expected in ((True, [4]), (False, [])):
        project.api.patch(f"participants/{viewer.id}", is_approved=is_approved)
        opinions = project.api.get(f"rating-studies/{study}/opinions")
        assert [score for model in opinions[:1] for score in model["scores"].values()] == expected
