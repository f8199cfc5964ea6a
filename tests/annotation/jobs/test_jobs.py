import threading
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import OperationalError, connections, transaction
from django.utils import timezone

from annotation.core import scratch
from annotation.jobs.consumer import hand_back_jobs, work
from annotation.jobs.kinds import job_handler
from annotation.jobs.queues import WORKERS, delivery_task
from annotation.jobs.recovery import recover
from annotation.jobs.worker import perform
from annotation.models import Job, Project
from pipeline.errors import InputError
from tests.support.client import finish_jobs

STEPS = []


def one_step(progress, project):
    """A job's handler that does the next of the test's steps."""
    return STEPS.pop(0)()


def two_steps(progress, project):
    for _ in progress.track(range(2), "Working"):
        STEPS.pop(0)()


KIND = job_handler("test", "heavy")(one_step)
AUTOMATIC = job_handler("test-automatic", "heavy", is_automatic=True)(one_step)
URGENT = job_handler("test-urgent", "urgent")(one_step)
LONG = job_handler("test-long", "heavy")(two_steps)
BULK = job_handler("test-bulk", "heavy-bulk", is_automatic=True)(two_steps)


@pytest.fixture
def project(make_project):
    return Project.objects.get(pk=make_project(names=()).id)


@pytest.fixture
def steps(monkeypatch):
    """What the job does, a function for each attempt."""
    steps = []
    monkeypatch.setitem(globals(), "STEPS", steps)
    return steps


class OneAtATime(transaction.Atomic):
    """Threads that share a connection must not interleave their savepoints."""

    lock = threading.RLock()

    def __enter__(self):
        self.lock.acquire()
        super().__enter__()

    def __exit__(self, *error):
        try:
            super().__exit__(*error)
        finally:
            self.lock.release()


@pytest.fixture
def heavy_worker(db, monkeypatch):
    """Runs the real consumers until `is_over`. Their threads share the test's transaction."""
    shared = connections["default"]
    shared.inc_thread_sharing()
    monkeypatch.setattr(connections, "_connections", SimpleNamespace(default=shared))
    monkeypatch.setattr(shared, "close", lambda: None)
    monkeypatch.setattr("annotation.jobs.consumer.close_old_connections", lambda: None)
    monkeypatch.setattr("annotation.jobs.consumer.recover", lambda: None)
    for queue in WORKERS["heavy"]:
        delivery_task(queue).huey.flush()
    earlier = set(threading.enumerate())

    def run(is_over):
        with monkeypatch.context() as patches:
            patches.setattr(transaction, "Atomic", OneAtATime)
            work("heavy", should_restart=is_over)
            for thread in set(threading.enumerate()) - earlier:
                thread.join()

    yield run
    shared.dec_thread_sharing()


def send(kind, project, title):
    """A test's transaction never commits, so `start` alone sends no message."""
    kind.send_message(kind.start(project, title).pk)


def fail(error):
    def step():
        raise error

    return step


def abandon(job, seconds):
    silent_since = timezone.now() - timedelta(seconds=seconds)
    Job.objects.filter(pk=job.pk).update(state="running", heartbeat=silent_since)


def test_a_job_delivered_twice_is_done_once(project, steps):
    steps += [lambda: "first", lambda: "second"]
    job = KIND.start(project, "Chore")
    assert KIND.start(project, "Chore") == job
    perform(job.pk)
    perform(job.pk)
    job.refresh_from_db()
    assert (job.state, job.message, len(steps)) == ("done", "first", 1)


@pytest.mark.parametrize(("silence", "state"), [(10, "running"), (100, "queued")])
def test_only_a_silent_workers_job_is_taken_back(project, silence, state):
    abandon(KIND.start(project, "Chore"), silence)
    recover()
    assert Job.objects.get().state == state


def test_a_job_comes_back_at_once_if_its_worker_is_known_dead(project):
    living, dead = scratch.own_folder(), scratch.folders() / "dead"
    (dead / "unpacked").mkdir(parents=True)
    for folder in (living, dead):
        job = KIND.start(project, folder.name)
        abandon(job, 0)
        Job.objects.filter(pk=job.pk).update(worker=folder.name)
    recover()
    assert dict(Job.objects.values_list("title", "state")) == {
        living.name: "running",
        "dead": "queued",
    }
    assert list(scratch.folders().iterdir()) == [living]


@pytest.mark.parametrize(("least_left", "attempts"), [({"Working": 3}, 1), ({"Working": 2}, 3)])
def test_deaths_count_only_while_a_job_gets_no_further(project, steps, least_left, attempts):
    steps += [lambda: Job.objects.update(worker="another"), lambda: None]
    job = LONG.start(project, "Long")
    Job.objects.update(attempts=2, least_left=least_left)
    perform(job.pk)
    assert Job.objects.get().attempts == attempts


def test_a_job_outlasts_a_lost_database_but_not_for_ever(project, steps):
    steps += [fail(OperationalError("server closed the connection"))] * 3
    job = KIND.start(project, "Chore")
    for state in ("queued", "queued", "failed"):
        perform(job.pk)
        assert Job.objects.get().state == state


def test_a_job_that_keeps_killing_workers_is_given_up(project):
    abandon(KIND.start(project, "Chore"), 100)
    Job.objects.update(attempts=3)
    recover()
    assert "died 3 times" in Job.objects.get(state="failed").message


def test_a_worker_that_lost_its_claim_cannot_end_the_job(project, steps):
    steps.append(lambda: Job.objects.update(worker="another"))
    perform(KIND.start(project, "Chore").pk)
    assert Job.objects.get().state == "running"


def test_a_worker_told_to_stop_hands_its_job_back(project, steps):
    steps.append(hand_back_jobs)
    perform(KIND.start(project, "Chore").pk)
    assert Job.objects.values_list("state", "attempts").get() == ("queued", 0)


def test_a_failure_is_shown_and_can_be_tried_again(make_project, steps):
    project = make_project(names=())
    steps += [fail(InputError("the disk is <b>full</b>")), lambda: "fine"]
    job = KIND.start(Project.objects.get(), "Chore")
    finish_jobs()
    assert "The disk is &lt;b&gt;full" in project.api.page(f"/{project.at}/")
    assert project.finished(project.api.post(f"jobs/{job.pk}/retry"))["state"] == "done"
    project.api.delete(f"jobs/{job.pk}")
    assert not Job.objects.exists()


def test_an_automatic_job_that_succeeds_clears_its_earlier_failure(project, steps):
    steps += [fail(InputError("no")), fail(InputError("no")), lambda: None]
    for left in (1, 1, 0):
        perform(AUTOMATIC.start(project, "Chore").pk)
        assert Job.objects.count() == left


@pytest.mark.parametrize(
    ("long", "newcomer", "state"),
    [(LONG, URGENT, "done"), (BULK, KIND, "done"), (LONG, KIND, "queued")],
)
def test_a_long_job_makes_way_for_a_more_pressing_one(
    project, steps, heavy_worker, long, newcomer, state
):
    def wait_for_newcomer():
        send(newcomer, project, "Newcomer")
        deadline = time.monotonic() + (60 if state == "done" else 0.5)
        while not Job.objects.filter(state="done").exists() and time.monotonic() < deadline:
            time.sleep(0.02)

    steps += [wait_for_newcomer, lambda: None, lambda: None]
    send(long, project, "Long")
    heavy_worker(lambda: True)
    assert Job.objects.get(title="Newcomer").state == state


def test_bulk_work_pauses_even_for_an_automatic_job(project, steps, heavy_worker):
    has_begun, order = threading.Event(), []

    def first_step():
        send(AUTOMATIC, project, "Newcomer")
        has_begun.wait(60)

    def count_running():
        has_begun.set()
        time.sleep(0.3)  # long enough for bulk work that does not pause to go on
        order.append(Job.objects.filter(state="running").count())

    steps += [first_step, count_running, count_running]
    send(BULK, project, "Bulk")
    heavy_worker(lambda: True)
    assert order == [2, 1]


def test_a_worker_restarts_between_jobs_and_takes_automatic_ones_last(project, steps, heavy_worker):
    steps += [lambda: "first", lambda: "second"]
    send(AUTOMATIC, project, "Automatic")
    send(KIND, project, "Asked for")
    heavy_worker(lambda: len(steps) < 2)
    states = dict(Job.objects.values_list("title", "state"))
    assert states == {"Asked for": "done", "Automatic": "queued"}


def test_a_job_whose_message_was_lost_is_still_done(project, steps, heavy_worker):
    steps.append(lambda: None)
    KIND.start(project, "Chore")
    heavy_worker(lambda: True)
    assert Job.objects.get().state == "done"
