"""Claims jobs, performs them, and takes back those whose worker died."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from django.db import DatabaseError, close_old_connections, connection
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from annotation.jobs.kinds import KINDS, JobKind
from annotation.jobs.progress import ClaimLost, JobProgress
from annotation.jobs.queues import Queue, delivery_task
from annotation.models import Job
from pipeline.errors import InputError

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5
LEASE = timedelta(seconds=45)
MAX_ATTEMPTS = 3
SWEEP_SECONDS = 5
POLL_SECONDS = 0.05


def work(queue: Queue, is_spent: Callable[[], bool]) -> None:
    """Does jobs until one leaves the worker spent."""
    huey = delivery_task(queue).huey
    swept = float("-inf")
    while True:
        if task := huey.dequeue():
            huey.execute(task)
            if is_spent():
                return
        elif time.monotonic() - swept > SWEEP_SECONDS:
            swept = time.monotonic()
            close_old_connections()
            sweep(queue)
        else:
            time.sleep(POLL_SECONDS)


def sweep(queue: Queue) -> None:
    """Queues what is missing. Called while the queue is empty, when nothing should be waiting."""
    jobs = Job.objects.filter(kind__in=[k.name for k in KINDS.values() if k.queue == queue])
    abandoned = jobs.filter(state=Job.State.RUNNING, heartbeat__lt=timezone.now() - LEASE)
    if abandoned.exists():
        abandoned.filter(attempts__gte=MAX_ATTEMPTS).update(
            state=Job.State.FAILED,
            message=f"The worker died {MAX_ATTEMPTS} times on this job; it may be out of memory.",
        )
        abandoned.update(state=Job.State.QUEUED)
    for job in jobs.filter(state=Job.State.QUEUED).order_by("id"):
        KINDS[job.kind].offer(job.pk)


def perform(job_id: int) -> None:
    waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    job = waiting.select_related("project").first()
    if job is None or not waiting.filter(attempts=job.attempts).update(
        state=Job.State.RUNNING, attempts=job.attempts + 1, heartbeat=timezone.now(), problems=[]
    ):
        return
    claim = Job.objects.filter(pk=job_id, state=Job.State.RUNNING, attempts=job.attempts + 1)
    kind = KINDS[job.kind]
    progress = JobProgress(claim, partial(_make_way, kind))
    try:
        with _heartbeat(claim):
            message = import_string(kind.handler)(progress, job.project, **job.arguments)
    except ClaimLost:
        return
    except Exception as error:
        claim.update(state=Job.State.FAILED, message=explain(error), problems=progress.problems)
    except BaseException:  # told to stop, which is no fault of the job's
        claim.update(state=Job.State.QUEUED, attempts=job.attempts)
        raise
    else:
        claim.update(
            state=Job.State.DONE, done=F("total"), message=message or "", problems=progress.problems
        )
        if kind.is_upkeep and not progress.problems:
            same = Job.objects.filter(project=job.project, kind=job.kind, arguments=job.arguments)
            same.exclude(state__in=Job.ACTIVE).delete()


def _make_way(kind: JobKind) -> None:
    ahead = [k.name for k in KINDS.values() if k.queue == kind.queue and k.priority > kind.priority]
    for job in Job.objects.filter(kind__in=ahead, state=Job.State.QUEUED).order_by("id"):
        perform(job.pk)


def explain(error: Exception) -> str:
    """One line for the researcher. A fault of ours also goes to the log, with its traceback."""
    if isinstance(error, InputError):
        return str(error)
    logger.error("Unexpected failure", exc_info=error)
    return f"{type(error).__name__}: {error}"


@contextmanager
def _heartbeat(claim: QuerySet[Job]) -> Iterator[None]:
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            try:
                claim.update(heartbeat=timezone.now())
            except DatabaseError as error:
                logger.warning("Missed a heartbeat: %s", error)
        connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
