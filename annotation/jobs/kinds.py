from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db import transaction

from annotation.core import prepared
from annotation.jobs.queues import Queue, delivery_task
from annotation.models import Job, Project
from pipeline.errors import InputError

Handler = Callable[..., str | None]
KINDS: dict[str, "JobKind"] = {}


@dataclass(frozen=True)
class JobKind:
    """A function registered with `job_handler`. `start` queues it; calling it runs it here."""

    name: str
    handler: Handler
    queue: Queue
    # Upkeep lets other work go first, and leaves no record unless it fails.
    is_upkeep: bool = False
    is_urgent: bool = False
    # Work on a whole project lets even upkeep go first.
    is_bulk: bool = False
    helper: Handler | None = None

    def __call__(self, *arguments: Any, **named: Any) -> str | None:
        return self.handler(*arguments, **named)

    @property
    def priority(self) -> int:
        """A higher one goes first, even between the steps of a job that has begun."""
        if self.is_bulk:
            return -1
        return 2 if self.is_urgent else int(not self.is_upkeep)

    def start(self, project: Project, title: str, **arguments: object) -> Job:
        """Queues the work, unless the same is already waiting."""
        with transaction.atomic(savepoint=False):
            # Writers take turns, so no worker begins that one before this change is there to see.
            if same := prepared.find(
                Job, project=project.pk, state=Job.State.QUEUED, kind=self.name, arguments=arguments
            ):
                return same
            job = project.jobs.create(kind=self.name, title=title, arguments=arguments)
            transaction.on_commit(partial(self.offer, job.pk), robust=True)
        return job

    def ask_for(self, project: Project, title: str, **arguments: object) -> None:
        """For a page that asks each time it is shown: not while the same is under way or failed."""
        same = project.jobs.filter(kind=self.name, arguments=arguments)
        if not same.exclude(state=Job.State.DONE).exists():
            self.start(project, title, **arguments)

    def offer(self, job_id: int) -> None:
        delivery_task(self.queue)(job_id, priority=self.priority)


def job_handler(name: str, queue: Queue, **options: Any) -> Callable[[Handler], JobKind]:
    """Registers `function(progress, project, **arguments) -> message` as the handler of a job.

    `name` and the arguments are stored in the job's row, so they must not change. The handler
    must be safe to run again from its start, and skip what is already done. The web process
    imports its module, so it imports torch, numba or Open3D only inside functions.
    """

    def register(handler: Handler) -> JobKind:
        KINDS[name] = JobKind(name, handler, queue, **options)
        return KINDS[name]

    return register


def kinds_on(queue: Queue) -> dict[str, JobKind]:
    return {name: kind for name, kind in KINDS.items() if kind.queue == queue}


@transaction.atomic
def retry_job(job: Job) -> None:
    failed = Job.objects.filter(pk=job.pk, state=Job.State.FAILED)
    if not failed.update(state=Job.State.QUEUED, attempts=0, message="", problems=[]):
        raise InputError("Only a job that failed can be tried again.")
    transaction.on_commit(partial(KINDS[job.kind].offer, job.pk), robust=True)
    job.refresh_from_db()


def dismiss_job(job: Job) -> None:
    if not Job.objects.filter(pk=job.pk).exclude(state__in=Job.ACTIVE).delete()[0]:
        raise InputError("This job has not ended yet.")
