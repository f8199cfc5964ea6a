"""A worker process: one huey consumer for each of its queues, and one for the periodic task."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import huey.consumer
from django.db import Error, close_old_connections
from django.db.models import F
from huey import Huey, MemoryHuey

from annotation.core import scratch
from annotation.jobs import claims
from annotation.jobs.kinds import KINDS, kinds_on
from annotation.jobs.queues import WORKERS, Queue, delivery_task
from annotation.jobs.recovery import recover
from annotation.jobs.worker import jobs_to_help_with, surviving_outages
from annotation.models import Job

CLICK_POLL_SECONDS, POLL_SECONDS = 0.02, 0.1
HEALTH_CHECK_SECONDS = 10


class Scheduler(huey.consumer.Scheduler):
    periodic_task_seconds = 1  # huey's minute is too long to wait for a dead worker's job


class Consumer(huey.consumer.Consumer):
    scheduler_class = Scheduler

    def _set_signal_handlers(self) -> None:
        """Leaves signals to the `worker` command, since several consumers share the process."""


def work(worker: str, should_restart: Callable[[], bool]) -> None:
    """Runs the worker's jobs until it is interrupted, or is idle after a job and `should_restart`.

    Jobs that are still running then go back to their queues.
    """

    def stop() -> None:
        for consumer in consumers:
            consumer.stop()

    def after_job(*_: object) -> None:
        if not claims.running_queues and should_restart():
            stop()

    scratch.own_folder()  # made before the threads start, since its name is the worker's
    consumers = [_consumer(_periodic_tasks(WORKERS[worker]), POLL_SECONDS)]
    for queue in WORKERS[worker]:
        instance = delivery_task(queue).huey
        instance.pre_execute("connections")(lambda _: close_old_connections())
        instance.post_execute("restart")(after_job)
        delay = CLICK_POLL_SECONDS if queue == "clicks" else POLL_SECONDS
        consumers.append(_consumer(instance, delay))
    try:
        for consumer in consumers:
            consumer.start()
        while not consumers[0].stop_flag.wait(HEALTH_CHECK_SECONDS):
            for consumer in consumers:
                consumer.check_worker_health()
    finally:
        stop()
        hand_back_jobs()


def _consumer(instance: Huey, poll_seconds: float) -> Consumer:
    return Consumer(instance, initial_delay=poll_seconds, max_delay=poll_seconds)


def _periodic_tasks(queues: Sequence[Queue]) -> Huey:
    """Their queue is in memory: every host must run them, even without Redis or free disk space."""
    instance = MemoryHuey("periodic", results=False)

    @instance.periodic_task(lambda _: True, expires=Scheduler.periodic_task_seconds)
    def recover_and_sweep() -> None:
        with surviving_outages():
            close_old_connections()
            recover()
            for queue in queues:
                sweep(queue)

    return instance


def sweep(queue: Queue) -> None:
    """If the queue is empty, sends a message for each waiting job, since its first one was lost.

    If no job is waiting, it sends one for each job that this worker could help another with.
    """
    if not delivery_task(queue).huey.pending_count():
        waiting = Job.objects.filter(kind__in=kinds_on(queue), state=Job.State.QUEUED)
        for job in waiting.order_by("id") or jobs_to_help_with(kinds_on(queue)):
            KINDS[job.kind].send_message(job.pk)


def hand_back_jobs() -> None:
    """Marks this worker's jobs as waiting. Being stopped does not count as a failed attempt."""
    with suppress(Error):  # then recovery finds them
        claims.own_jobs().update(state=Job.State.QUEUED, attempts=F("attempts") - 1)
