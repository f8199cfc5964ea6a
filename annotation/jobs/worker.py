"""Claims one job, runs its handler, and records how it ended."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from django.db import Error, connection, transaction
from django.db.models import F, QuerySet
from django.dispatch import receiver
from django.utils import timezone

from annotation.core.outages import DATABASE_AWAY, outage
from annotation.core.signals import job_starting
from annotation.jobs.claims import heartbeat, own_claims, own_jobs, this_worker
from annotation.jobs.kinds import KINDS, kinds_on
from annotation.jobs.progress import ClaimLost, HelperProgress, JobProgress, pause_if_bulk
from annotation.jobs.queues import delivered
from annotation.jobs.recovery import MAX_ATTEMPTS
from annotation.models import Job
from pipeline.errors import InputError
from pipeline.isolation import Fault

logger = logging.getLogger(__name__)

OUTAGE_SECONDS = 2
# The ids of other workers' jobs in which this process has done all that it can.
_helped: set[int] = set()


@contextmanager
def surviving_outages() -> Iterator[None]:
    """Logs an error, such as a full disk or a lost database, in one line, and pauses."""
    try:
        yield
    except Exception as error:
        logger.error("The worker will try again: %s", error)
        connection.close()
        time.sleep(OUTAGE_SECONDS)


@receiver(delivered)
def _perform_delivered(job_id: int, **_: object) -> None:
    with surviving_outages():
        perform(job_id)


def perform(job_id: int) -> None:
    """Runs the job if it is still waiting, or helps with it if another worker is running it."""
    job = Job.objects.select_related("project").filter(pk=job_id).first()
    if job and job.state == Job.State.QUEUED:
        _claim_and_run(job)
    elif job and jobs_to_help_with([job.kind]).filter(pk=job_id).exists():
        _help_with(job)


def _claim_and_run(job: Job) -> None:
    queue = KINDS[job.kind].queue
    pause_if_bulk(queue)
    waiting = Job.objects.filter(pk=job.pk, state=Job.State.QUEUED)
    begun = {"worker": this_worker(), "heartbeat": timezone.now(), "attempts": F("attempts") + 1}
    if waiting.update(state=Job.State.RUNNING, problems=[], **begun):
        claim = own_jobs().filter(pk=job.pk)
        with heartbeat(job, queue), suppress(ClaimLost):
            _record_ending(job, claim, _attempt(job, claim))


def _attempt(job: Job, claim: QuerySet[Job]) -> dict[str, object]:
    """Runs the handler, and returns the values of the job's fields that say how it ended."""
    kind = KINDS[job.kind]
    progress = JobProgress(job, claim, kind.queue)
    try:
        job_starting.send(Job)
        message = kind.handler(progress, job.project, **job.arguments)
        ending = {"state": Job.State.DONE, "done": F("total"), "message": message or ""}
    except Exception as error:
        may_retry = outage(error) == DATABASE_AWAY and job.attempts + 1 < MAX_ATTEMPTS
        state = Job.State.QUEUED if may_retry else Job.State.FAILED
        ending = {"state": state, "message": explain(error)}
    return ending | {"problems": progress.problems}


def _record_ending(job: Job, claim: QuerySet[Job], ending: dict[str, object]) -> None:
    """Retries until the database takes the update, since only this thread knows the outcome."""
    same = Job.objects.filter(project=job.project_id, kind=job.kind, arguments=job.arguments)
    leaves_record = ending["state"] != Job.State.DONE or ending["problems"]
    while True:
        try:
            with transaction.atomic():
                if claim.update(**ending) and KINDS[job.kind].is_automatic:
                    ended = same.exclude(state__in=Job.ACTIVE)
                    (ended.exclude(pk=job.pk) if leaves_record else ended).delete()
            return
        except Error as error:
            if not outage(error):
                raise
            logger.error("Cannot record how a job ended, and will try again: %s", error)
            connection.close()
            time.sleep(OUTAGE_SECONDS)


def jobs_to_help_with(kinds: Iterable[str]) -> QuerySet[Job]:
    """Returns the jobs of these kinds that other workers are running and this one may join."""
    shared = [name for name in kinds if KINDS[name].helper]
    running = Job.objects.filter(kind__in=shared, state=Job.State.RUNNING)
    return running.exclude(worker=this_worker()).exclude(pk__in=list(_helped)).order_by("id")


def _help_with(job: Job) -> None:
    """Works on another worker's job, until it ends or a job is waiting on the same queue."""
    kind = KINDS[job.kind]
    assert kind.helper
    running = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING)
    waiting = Job.objects.filter(kind__in=kinds_on(kind.queue), state=Job.State.QUEUED)
    progress = HelperProgress(lambda: running.exists() and not waiting.exists())
    try:
        with heartbeat(job, kind.queue):
            progress.wait()
            job_starting.send(Job)
            kind.helper(progress, job.project, **job.arguments)
    except ClaimLost:
        return  # it may join again later
    except Exception as error:
        logger.warning("Left %r to the other workers: %s", job.title, explain(error))
    finally:
        own_claims().delete()
    _helped.add(job.pk)


def explain(error: Exception) -> str:
    """Returns the error as one line for the researcher. A bug is also logged with its traceback."""
    cause = str(error)
    if not isinstance(error, InputError | Fault):
        logger.error("Unexpected failure", exc_info=error)
        cause = outage(error) or f"{type(error).__name__}: {error}"
    # A database takes neither NUL nor the surrogates that stand for a file name's stray bytes.
    return cause.replace("\0", "").encode(errors="replace").decode()
