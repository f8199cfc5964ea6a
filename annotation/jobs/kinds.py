"""Kinds of job: registering a handler, and queueing a job for it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db import transaction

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
    is_automatic: bool = False
    helper: Handler | None = None

    def __call__(self, *arguments: Any, **named: Any) -> str | None:
        return self.handler(*arguments, **named)

    def start(self, project: Project, title: str, **arguments: object) -> Job:
        """Queues a job and returns it. If an identical job is already waiting, returns that one."""
        with transaction.atomic(savepoint=False):
            # Under the write lock, so no worker can claim that job before our change is committed.
            same = project.jobs.filter(state=Job.State.QUEUED, kind=self.name, arguments=arguments)
            return same.first() or self.enqueue(project, title, **arguments)

    def enqueue(self, project: Project, title: str, **arguments: object) -> Job:
        """Like `start`, for a caller that knows that no identical job is waiting."""
        job = project.jobs.create(kind=self.name, title=title, arguments=arguments)
        transaction.on_commit(partial(self.send_message, job.pk), robust=True)
        return job

    def ask_for(self, project: Project, title: str, **arguments: object) -> None:
        """Like `start`, but does nothing if an identical job is running or has failed.

        It is for pages, which ask again each time that they are shown.
        """
        same = project.jobs.filter(kind=self.name, arguments=arguments)
        if not same.exclude(state=Job.State.DONE).exists():
            self.start(project, title, **arguments)

    def send_message(self, job_id: int) -> None:
        """Sends huey the message for a job that has a row."""
        delivery_task(self.queue)(job_id, priority=0 if self.is_automatic else 1)


def job_handler(
    name: str,
    queue: Queue,
    *,
    is_automatic: bool = False,
    helper: Handler | None = None,
) -> Callable[[Handler], JobKind]:
    """Registers `function(progress, project, **arguments) -> message` as the handler of a job.

    `name` and the arguments are stored in the job's row, so they must not change. The handler
    must be safe to run again from its start, and skip what is already done. The web process
    imports its module, so it imports torch, numba or Open3D only inside functions.

    A job that `is_automatic` is one that the site starts by itself. It goes after the other jobs
    on its queue, and its row is deleted if it succeeds. While the job is running, idle workers
    call `helper` with the same arguments.
    """

    def register(handler: Handler) -> JobKind:
        KINDS[name] = JobKind(name, handler, queue, is_automatic, helper)
        return KINDS[name]

    return register


def kinds_on(*queues: Queue) -> list[str]:
    """Returns the names of the kinds of job that use these queues."""
    return [name for name, kind in KINDS.items() if kind.queue in queues]


@transaction.atomic
def retry_job(job: Job) -> None:
    failed = Job.objects.filter(pk=job.pk, state=Job.State.FAILED)
    if not failed.update(state=Job.State.QUEUED, attempts=0, message="", problems=[]):
        raise InputError("Only a job that failed can be tried again.")
    transaction.on_commit(partial(KINDS[job.kind].send_message, job.pk), robust=True)
    job.refresh_from_db()


def dismiss_job(job: Job) -> None:
    """Deletes the row of a job that has ended."""
    if not Job.objects.filter(pk=job.pk).exclude(state__in=Job.ACTIVE).delete()[0]:
        raise InputError("This job has not ended yet.")
