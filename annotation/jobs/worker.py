"""Claims jobs and performs them."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from django.db import Error, close_old_connections, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotation.core.outages import DATABASE_AWAY, outage
from annotation.core.signals import job_starting
from annotation.jobs.claims import heartbeat, own_claims, own_jobs, this_worker
from annotation.jobs.kinds import KINDS, JobKind, kinds_on
from annotation.jobs.progress import ClaimLost, HelperProgress, JobProgress
from annotation.jobs.queues import Queue, delivery_task
from annotation.jobs.recovery import MAX_ATTEMPTS, recover
from annotation.models import Job
from pipeline.errors import InputError
from pipeline.isolation import Fault

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.05
SWEEP_SECONDS = 1
OUTAGE_SECONDS = 2


class Every:
    """Says that it is due at first, and then once in each period."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.last = seconds, float("-inf")

    def is_due(self) -> bool:
        if is_due := time.monotonic() - self.last > self.seconds:
            self.last = time.monotonic()
        return is_due


def work(queue: Queue, is_spent: Callable[[], bool]) -> None:
    """Does jobs until one leaves the worker spent. It outlasts a full disk or a lost database."""
    recovering, sweeping = Every(SWEEP_SECONDS), Every(SWEEP_SECONDS)
    helped: set[int] = set()
    has_worked = False
    while not (has_worked and is_spent()):
        try:
            if recovering.is_due():
                close_old_connections()
                recover()
            huey = delivery_task(queue).huey
            if task := huey.dequeue():
                has_worked = True
                huey.execute(task)
            elif sweeping.is_due():
                has_worked |= not sweep(queue) and help_out(queue, helped)
            else:
                time.sleep(POLL_SECONDS)
        except Exception as error:
            logger.error("The %s worker will try again: %s", queue, error)
            connection.close()
            time.sleep(OUTAGE_SECONDS)


def sweep(queue: Queue) -> bool:
    """Offers the jobs whose message was lost. Called while the queue is empty."""
    waiting = list(_waiting(kinds_on(queue)))
    for job in waiting:
        KINDS[job.kind].offer(job.pk)
    return bool(waiting)


def _waiting(kinds: dict[str, JobKind]) -> QuerySet[Job]:
    return Job.objects.filter(kind__in=kinds, state=Job.State.QUEUED).order_by("id")


def perform(job_id: int) -> None:
    waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    job = waiting.select_related("project").first()
    if job is None:
        return
    claim = own_jobs().filter(pk=job_id)
    begun = {"worker": this_worker(), "heartbeat": timezone.now(), "attempts": F("attempts") + 1}
    try:
        if waiting.update(state=Job.State.RUNNING, problems=[], **begun):
            with suppress(ClaimLost):
                _end(job, claim, _attempt(job, claim))
    except (SystemExit, KeyboardInterrupt):  # told to stop, which is no fault of the job's
        with suppress(Error):
            claim.update(state=Job.State.QUEUED, attempts=job.attempts)
        raise


def _attempt(job: Job, claim: QuerySet[Job]) -> dict[str, object]:
    """How it ended, as the job's fields."""
    kind = KINDS[job.kind]
    progress = JobProgress(job, claim, partial(_make_way, kind))
    try:
        with heartbeat():
            job_starting.send(Job)
            message = kind.handler(progress, job.project, **job.arguments)
        ending = {"state": Job.State.DONE, "done": F("total"), "message": message or ""}
    except Exception as error:
        is_passing = outage(error) == DATABASE_AWAY and job.attempts + 1 < MAX_ATTEMPTS
        state = Job.State.QUEUED if is_passing else Job.State.FAILED
        ending = {"state": state, "message": explain(error)}
    return ending | {"problems": progress.problems}


def _end(job: Job, claim: QuerySet[Job], ending: dict[str, object]) -> None:
    """Waits until the database can take it, since how a job ended is known only here."""
    same = Job.objects.filter(project=job.project_id, kind=job.kind, arguments=job.arguments)
    leaves_record = ending["state"] != Job.State.DONE or ending["problems"]
    while True:
        try:
            with transaction.atomic():
                if claim.update(**ending) and KINDS[job.kind].is_upkeep:
                    ended = same.exclude(state__in=Job.ACTIVE)
                    (ended.exclude(pk=job.pk) if leaves_record else ended).delete()
            return
        except Error as error:
            if not outage(error):
                raise
            logger.error("Cannot record how a job ended, and will try again: %s", error)
            connection.close()
            time.sleep(OUTAGE_SECONDS)


def _make_way(kind: JobKind, is_waiting: bool) -> None:
    """Does the more pressing jobs. A quick job that only waits lets its equals pass too."""
    lowest = kind.priority + (not (is_waiting and kind.queue == "quick"))
    others = kinds_on(kind.queue).items()
    ahead = {name: other for name, other in others if other.priority >= lowest and other != kind}
    for job in _waiting(ahead):
        perform(job.pk)


def help_out(queue: Queue, helped: set[int]) -> bool:
    """Joins another worker's job, until a job of its own is waiting."""
    kinds = kinds_on(queue)
    shared = [name for name, kind in kinds.items() if kind.helper]
    running = Job.objects.filter(kind__in=shared, state=Job.State.RUNNING)
    for job in running.select_related("project").order_by("id"):
        helper = KINDS[job.kind].helper
        if job.pk in helped or not helper:
            continue
        goes_on = running.filter(pk=job.pk)
        progress = HelperProgress(partial(_is_wanted, goes_on, _waiting(kinds)))
        helped.add(job.pk)
        try:
            with heartbeat():
                job_starting.send(Job)
                helper(progress, job.project, **job.arguments)
        except ClaimLost:
            helped.remove(job.pk)
        except Exception as error:
            logger.warning("Left %r to the other workers: %s", job.title, explain(error))
        finally:
            own_claims().delete()
        if job.pk in helped:
            return True
    return False


def _is_wanted(job: QuerySet[Job], waiting: QuerySet[Job]) -> bool:
    return job.exists() and not waiting.exists()


def explain(error: Exception) -> str:
    """One line for the researcher. A fault of ours also goes to the log, with its traceback."""
    cause = str(error)
    if not isinstance(error, InputError | Fault):
        logger.error("Unexpected failure", exc_info=error)
        cause = outage(error) or f"{type(error).__name__}: {error}"
    # A database takes neither NUL nor the stand-ins for a file name's stray bytes.
    return cause.replace("\0", "").encode(errors="replace").decode()
