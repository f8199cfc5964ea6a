"""Which worker holds a job, or one scene of a job. It keeps it while its heartbeat is fresh."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import Error, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.core import scratch
from annotation.jobs.queues import Queue
from annotation.models.jobs import Claim, Job

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5
LEASE = timedelta(seconds=45)
# The queue of each job that a thread of this process is running now.
running_queues: list[Queue] = []


def this_worker() -> str:
    """Returns this process's name as a worker, which is that of its scratch folder."""
    return scratch.own_folder().name


def own_jobs() -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.RUNNING, worker=this_worker())


def own_claims() -> QuerySet[Claim]:
    return Claim.objects.filter(worker=this_worker())


@transaction.atomic
def move_claim(old: str, new: str) -> bool:
    """Releases the claim `old` and takes `new`. Returns False if another worker holds `new`."""
    own_claims().filter(key=old).delete()
    wanted = Claim(key=new, worker=this_worker(), heartbeat=timezone.now())
    Claim.objects.bulk_create([wanted], ignore_conflicts=True)
    return own_claims().filter(key=new).exists()


@contextmanager
def heartbeat(job: Job, queue: Queue) -> Iterator[None]:
    """Shows that the job is being worked on, to other workers and to this one's other threads."""
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            try:
                own_jobs().filter(pk=job.pk).update(heartbeat=timezone.now())
                own_claims().update(heartbeat=timezone.now())
            except (Error, OSError) as error:
                logger.warning("Missed a heartbeat: %s", error)
                connection.close()
        connection.close()

    threading.Thread(target=beat, daemon=True).start()
    running_queues.append(queue)
    try:
        yield
    finally:
        running_queues.remove(queue)
        finished.set()
