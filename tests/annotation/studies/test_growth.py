"""What a participant's requests cost the database, counted in the steps of SQLite's engine."""

import pytest
from django.db import connection

from annotation.jobs.worker import perform
from annotation.models import GroundTruth, Job, Marking, Participant, Scene
from annotation.studies.marking.ground_truth import refresh_truth
from tests.support.client import finish_jobs
from tests.support.rooms import box


def steps_of(request):
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 1)
    try:
        request()
    finally:
        connection.connection.set_progress_handler(None, 1)
    return len(steps)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="counts SQLite's steps")
def test_saving_and_coming_back_cost_no_more_with_a_thousand_more_scenes_answered(project):
    study, people = project.study("marking", scenes_per_person=3)
    first, second, _ = people[0].scenes

    def costs(scene):
        Job.objects.all().delete()
        return steps_of(lambda: people[0].task), steps_of(lambda: people[0].mark(scene))

    few = costs(first)
    more = Scene.objects.bulk_create(
        Scene(project_id=project.id, name=f"more {n}", width=9, height=9) for n in range(1000)
    )
    other = Participant.objects.get(pk=people[1].id)
    Marking.objects.bulk_create(
        Marking(participant=other, key=f"{scene.pk:032}", scene=scene, regions=[]) for scene in more
    )
    refresh_truth(study)
    # Reading the new rows even once would take several steps for each.
    assert costs(second) == pytest.approx(few, abs=500)


def test_a_new_answer_has_only_its_own_scene_drawn_and_scored(project):
    _, people = project.study("marking", annotators=2, min_votes=1)
    project.run("ft")
    for scene in people[0].scenes:
        people[0].mark(scene, box(0, 0, 50, 50))
    finish_jobs()
    scene = people[1].scenes[0]
    others = Scene.objects.exclude(pk=scene).values_list("truths__mask", "scores")
    before = set(others)
    people[1].mark(scene, box(40, 40, 90, 90))
    assert [truth.scene_id for truth in GroundTruth.objects.filter(mask="")] == [scene]
    perform(Job.objects.get(state="queued").pk)
    assert Job.objects.get(state="queued").arguments["scene_id"] == scene
    finish_jobs()
    assert set(others.all()) == before


def test_the_newest_answers_mask_is_drawn_ahead_of_a_backlog(project, monkeypatch):
    monkeypatch.setattr("annotation.studies.marking.ground_truth.FEW_MASKS", 1)
    study, people = project.study("marking", annotators=1, min_votes=1)
    scenes = people[0].scenes
    for scene in scenes:
        people[0].mark(scene, box(0, 0, 50, 50))
    drawn = GroundTruth.objects.filter(study=study).exclude(mask="").values_list("scene", flat=True)
    perform(Job.objects.get(state="queued").pk)
    assert list(drawn) == scenes[-1:]
    finish_jobs()
    assert sorted(drawn.all()) == sorted(scenes)
