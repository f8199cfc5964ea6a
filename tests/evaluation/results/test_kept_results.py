"""Pages keep what they have read. Each kind of change must still reach them at once."""

import itertools
import re
import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.core import revisions
from annotation.models import GroundTruth, Membership, Participant, Pointing, Scene, Vote
from annotation.studies.task.answers import record_refusal
from evaluation.models import Memo, Run, SaliencyMap, Score
from tests.support.client import Api, finish_jobs
from tests.support.rooms import NAMES, box


@pytest.fixture
def follows(monkeypatch):
    """Returns a check that each change alters the pages into what a fresh read of them gives."""
    unique, read = itertools.count(1), revisions._tokens

    def check(project, pages, changes):
        def shown():
            return [re.findall(r'data-digest="(\w+)"', project.api.page(page)) for page in pages]

        for name, change in changes.items():
            before = shown()
            change()
            after = shown()
            with monkeypatch.context() as patch:
                patch.setattr(
                    revisions, "_tokens", lambda rows: [(n, next(unique)) for n, _ in read(rows)]
                )
                Memo.objects.all().delete()
                assert after == shown() != before, name

    return check


@pytest.mark.slow
def test_each_kind_of_change_reaches_the_dashboard(make_project, follows):
    project = make_project(NAMES[:6], parts=("rgb", "depth"))
    api, ids = project.api, list(project.scenes.values())
    first, second = project.run("centre-prior", "nearness")
    _, (person,) = project.study("marking", annotators=1, min_votes=1)
    keys = [uuid.uuid4() for _ in ids]
    for number, (scene, key) in enumerate(zip(ids, keys, strict=True)):
        person.mark(scene, box(10 * number, 20, 100, 90), key=key)
    finish_jobs()
    changes = {
        "a correction": lambda: person.mark(ids[0], box(0, 0, 30, 30), replaces=keys[0]),
        "its mask and scores": finish_jobs,
        "a tag": lambda: api.patch(f"scenes/{ids[1]}", tags=["dim"]),
        "a group": lambda: Scene.objects.filter(pk__in=ids[:2]).update(group="hall"),
        "setting a scene aside": lambda: api.patch(f"scenes/{ids[2]}", is_set_aside=True),
        "bringing it back": lambda: api.patch(f"scenes/{ids[2]}", is_set_aside=False),
        "a scene's depth": lambda: Scene.objects.filter(pk=ids[2]).update(content_key="new"),
        "a lost score": lambda: Score.objects.filter(scene=ids[3]).delete(),
        "its scene's name": lambda: api.patch(f"scenes/{ids[3]}", name="renamed"),
        "a failed map": lambda: SaliencyMap.objects.filter(scene=ids[4]).update(error="No memory"),
        "a lost mask": lambda: GroundTruth.objects.filter(scene=ids[5]).delete(),
        "a run's scenes": lambda: Run.objects.filter(pk=first).update(scene_ids=ids[:1]),
        "a dataset": lambda: Scene.objects.filter(pk=ids[1]).update(dataset="Other"),
        "a deleted run": lambda: api.delete(f"runs/{second}"),
        "an exclusion": lambda: api.patch(f"participants/{person.id}", exclusion_reason="Bored"),
    }
    follows(project, [f"/{project.at}/"], changes)


@pytest.mark.slow
def test_each_kind_of_change_reaches_a_rating_studys_page_and_the_ranking(project, follows):
    api, runs = project.api, project.run("centre-prior", "nearness")
    study, people = project.study("rating", run_ids=runs, viewers=2, has_checks=False)
    stimuli = [item["id"] for item in people[0].items if item["step"] == "votes"]
    for person, stimulus in itertools.product(people, stimuli[1:]):
        person.vote(stimulus, 1 + person.id % 2 + stimuli.index(stimulus) % 3)
    one, other = people
    scene, key = next(iter(project.scenes.values())), uuid.uuid4()
    own = Participant.objects.filter(pk=one.id)
    of_scores = {
        "a vote": lambda: one.vote(stimuli[0], 5, key=key),
        "a correction": lambda: one.vote(stimuli[0], 1, replaces=key),
        "a void vote": lambda: Vote.objects.filter(stimulus=stimuli[-1]).update(
            voided=timezone.now()
        ),
        "an exclusion": lambda: api.patch(f"participants/{other.id}", exclusion_reason="Bored"),
        "its end": lambda: api.patch(f"participants/{other.id}", exclusion_reason=""),
        "fewer viewers": lambda: api.patch(f"rating-studies/{study}", viewers=1),
    }
    of_the_page = {
        "a pointing": lambda: Pointing.objects.create(
            participant_id=one.id, key=uuid.uuid4(), scene_id=scene, points=[[5, 5]]
        ),
        "a refusal": lambda: record_refusal(one.id, uuid.uuid4(), "It was not a valid answer."),
        "a label": lambda: api.patch(f"participants/{one.id}", label="Renamed"),
        "a lease": lambda: own.update(held_until=timezone.now() - timedelta(seconds=1)),
        "a scene's name": lambda: api.patch(f"scenes/{scene}", name="renamed"),
        "setting it aside": lambda: api.patch(f"scenes/{scene}", is_set_aside=True),
        "an erasure": lambda: api.delete(f"participants/{other.id}"),
    }
    page = f"/rating-studies/{study}/"
    follows(project, [page, f"/{project.at}/"], of_scores)
    follows(project, [page], of_the_page)


@pytest.mark.slow
def test_a_marking_studys_page_shows_agreement_once_the_worker_has_it(project, follows):
    study, people = project.study("marking", annotators=2)
    scene = people[0].scenes[0]
    changes = {
        "an answer": lambda: people[0].mark(scene, box(0, 0, 50, 50)),
        "another": lambda: people[1].mark(scene, box(0, 0, 50, 90)),
        "their mask": finish_jobs,
    }
    follows(project, [f"/marking-studies/{study}/"], changes)


def test_a_reader_never_gets_the_table_of_people_that_was_kept_for_a_researcher(project):
    study, (person,) = project.study("marking", annotators=1, min_votes=1)
    project.api.patch(f"participants/{person.id}", label="Zelinda")
    reader, page = Api("reader"), f"/marking-studies/{study}/"
    Membership.objects.create(project_id=project.id, user=reader.user, role="reader")
    for api, is_shown in ((project.api, True), (reader, False), (project.api, True)):
        shown = api.page(page)
        assert ["Zelinda" in shown, person.token in shown] == [is_shown] * 2


def test_a_lease_that_runs_out_shows_without_any_write(project, monkeypatch):
    study, (person,) = project.study("marking", annotators=1, min_votes=1)
    assert person.items
    assert ">working<" in project.api.page(f"/marking-studies/{study}/")
    later = timezone.now() + timedelta(hours=1)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert ">away<" in project.api.page(f"/marking-studies/{study}/")
