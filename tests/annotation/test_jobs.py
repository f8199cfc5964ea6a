from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.jobs.kinds import JobKind
from annotation.jobs.worker import perform, sweep, work
from annotation.models import Job, Project
from pipeline.errors import InputError
from tests.support.client import finish_jobs

KIND = JobKind("test", "tests.support.chores.chore", "heavy")
UPKEEP = JobKind("test-upkeep", "tests.support.chores.chore", "heavy", is_upkeep=True)
URGENT = JobKind("test-urgent", "tests.support.chores.chore", "heavy", is_urgent=True)
LONG = JobKind("test-long", "tests.support.chores.two_chores", "heavy")
LONG_UPKEEP = JobKind(
    "test-long-upkeep", "tests.support.chores.two_chores", "heavy", is_upkeep=True
)


@pytest.fixture
def project(make_lab):
    return Project.objects.get(pk=make_lab(names=()).id)


@pytest.fixture
def chores(monkeypatch):
    """What the job does, a function for each attempt."""
    steps = []
    monkeypatch.setattr("tests.support.chores.STEPS", steps)
    return steps


def fail(error):
    def step():
        raise error

    return step


def abandon(job, seconds):
    silent_since = timezone.now() - timedelta(seconds=seconds)
    Job.objects.filter(pk=job.pk).update(state="running", heartbeat=silent_since)


def test_a_job_delivered_twice_is_done_once(project, chores):
    chores += [lambda: "first", lambda: "second"]
    job = KIND.start(project, "Chore")
    assert KIND.start(project, "Chore") == job
    perform(job.pk)
    perform(job.pk)
    job.refresh_from_db()
    assert (job.state, job.message, len(chores)) == ("done", "first", 1)


@pytest.mark.parametrize(("silence", "state"), [(10, "running"), (100, "queued")])
def test_only_a_silent_workers_job_is_taken_back(project, silence, state):
    abandon(KIND.start(project, "Chore"), silence)
    sweep("heavy")
    assert Job.objects.get().state == state


def test_a_job_that_keeps_killing_workers_is_given_up(project):
    abandon(KIND.start(project, "Chore"), 100)
    Job.objects.update(attempts=3)
    sweep("heavy")
    assert "died 3 times" in Job.objects.get(state="failed").message


def test_a_worker_that_lost_its_claim_cannot_end_the_job(project, chores):
    chores.append(lambda: Job.objects.update(attempts=2))
    perform(KIND.start(project, "Chore").pk)
    assert Job.objects.get().state == "running"


def test_a_worker_told_to_stop_hands_its_job_back(project, chores):
    chores.append(fail(SystemExit()))
    with pytest.raises(SystemExit):
        perform(KIND.start(project, "Chore").pk)
    assert Job.objects.values_list("state", "attempts").get() == ("queued", 0)


def test_a_failure_is_shown_and_can_be_tried_again(make_lab, chores):
    lab = make_lab(names=())
    chores += [fail(InputError("the disk is <b>full</b>")), lambda: "fine"]
    job = KIND.start(Project.objects.get(), "Chore")
    finish_jobs()
    assert "The disk is &lt;b&gt;full" in lab.api.page(f"/{lab.at}/")
    assert lab.finished(lab.api.post(f"jobs/{job.pk}/retry"))["state"] == "done"
    lab.api.delete(f"jobs/{job.pk}")
    assert not Job.objects.exists()


def test_upkeep_that_succeeds_clears_its_earlier_failure(project, chores):
    chores += [fail(InputError("no")), lambda: None]
    for left in (1, 0):
        perform(UPKEEP.start(project, "Chore").pk)
        assert Job.objects.count() == left


@pytest.mark.parametrize(
    ("long", "newcomer", "state"),
    [(LONG, URGENT, "done"), (LONG_UPKEEP, KIND, "done"), (LONG, KIND, "queued")],
)
def test_a_long_job_makes_way_for_a_more_pressing_one(project, chores, long, newcomer, state):
    chores += [lambda: newcomer.start(project, "Newcomer"), lambda: None, lambda: None]
    perform(long.start(project, "Long").pk)
    assert Job.objects.get(title="Newcomer").state == state


def test_a_spent_worker_ends_between_jobs(project, chores):
    chores += [lambda: "first", lambda: "second"]
    for number, kind in enumerate([KIND, URGENT]):
        kind.offer(kind.start(project, f"Chore {number}").pk)
    work("heavy", is_spent=lambda: len(chores) < 2)
    assert sorted(Job.objects.values_list("state", flat=True)) == ["done", "queued"]
