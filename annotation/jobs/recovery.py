"""Queues again the jobs of workers that died, and deletes what killed processes left behind."""

from django.db import transaction
from django.db.models import Q
from django.dispatch import Signal
from django.utils import timezone

from annotation.core import scratch
from annotation.core.storage import clear_leftovers
from annotation.jobs.claims import LEASE
from annotation.jobs.kinds import KINDS
from annotation.models.jobs import Claim, Job

MAX_ATTEMPTS = 3
# Sent after each recovery, so that other apps can delete rows that a killed process left.
recovered = Signal()


def recover() -> None:
    """Releases dead workers' jobs and scenes, and fails a job that has killed too many workers.

    A worker that used this data folder is known to be dead at once, because its scratch folder is
    no longer locked. One on another host counts as dead when its heartbeat is older than `LEASE`.
    """
    folders = clear_leftovers()  # first, since the database may need their room
    dead = Q(worker__in=[f.name for f in folders]) | Q(heartbeat__lt=timezone.now() - LEASE)
    if Claim.objects.filter(dead).exists():
        Claim.objects.filter(dead).delete()
    for job in Job.objects.filter(dead, state=Job.State.RUNNING).order_by("id"):
        abandoned = Job.objects.filter(dead, pk=job.pk, state=Job.State.RUNNING)
        with transaction.atomic():
            abandoned.filter(attempts__gte=MAX_ATTEMPTS).update(
                state=Job.State.FAILED,
                message=f"The worker died {MAX_ATTEMPTS} times without getting any further; "
                "it may be out of memory.",
            )
            is_requeued = abandoned.update(state=Job.State.QUEUED)
        if is_requeued and job.kind in KINDS:
            KINDS[job.kind].send_message(job.pk)
    for folder in folders:
        scratch.remove(folder)
    recovered.send(Job)
