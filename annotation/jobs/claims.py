"""What a worker has claimed stays its own for as long as it gives signs of life."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import Error, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.core import scratch
from annotation.models.jobs import Claim, Job

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5
LEASE = timedelta(seconds=45)


def this_worker() -> str:
    return scratch.own_folder().name


def own_jobs() -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.RUNNING, worker=this_worker())


def own_claims() -> QuerySet[Claim]:
    return Claim.objects.filter(worker=this_worker())


@transaction.atomic
def move_claim(old: str, new: str) -> bool:
    """Gives up one piece of work for another. False if another worker has that one."""
    own_claims().filter(key=old).delete()
    wanted = Claim(key=new, worker=this_worker(), heartbeat=timezone.now())
    Claim.objects.bulk_create([wanted], ignore_conflicts=True)
    return own_claims().filter(key=new).exists()


@contextmanager
def heartbeat() -> Iterator[None]:
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            try:
                own_jobs().update(heartbeat=timezone.now())
                own_claims().update(heartbeat=timezone.now())
            except (Error, OSError) as error:
                logger.warning("Missed a heartbeat: %s", error)
                connection.close()
        connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
