"""The huey queues. A message holds only a job's id, so a lost or repeated one does no harm."""

import logging
import sqlite3
import time
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Any, Literal

from django.conf import settings
from django.dispatch import Signal
from huey import Huey
from huey.serializer import JSONSerializer
from huey.storage import BaseStorage, PriorityRedisStorage, SqliteStorage

logger = logging.getLogger(__name__)

Queue = Literal[
    "clicks", "quick", "inspection", "quick-bulk", "urgent", "heavy", "heavy-bulk", "networks"
]
# Each worker process has one thread for each of its queues, so a job waits only for its own queue.
WORKERS: dict[str, tuple[Queue, ...]] = {
    "quick": (
        "clicks",  # one-click selection
        "quick",  # masks, scores and other short work that a person is waiting for
        "inspection",  # a method's stages and boxes on one scene, which may take minutes
        "quick-bulk",  # masks and scores of a whole project
    ),
    "heavy": (
        "urgent",  # previews and statistics, which must not wait for a run to end
        "heavy",  # imports, runs and training
        "heavy-bulk",  # long work that nobody is waiting for
        "networks",  # their training, which can take hours
    ),
}
# A job on one of these pauses between its steps while its process runs a job from another queue.
BULK_QUEUES: tuple[Queue, ...] = ("quick-bulk", "heavy-bulk", "networks")
REDIS_TIMEOUT_SECONDS = 2
RETRY_SECONDS = 2


class TolerantStorage(BaseStorage):
    """A huey storage that acts as an empty queue, and drops new messages, while it is failing.

    Saving an answer therefore never waits for it. The jobs' rows stay, and are queued again later.
    """

    outage_message = "Jobs wait until the queue's file can be written"
    outage_error: type[Exception] = sqlite3.Error
    failed_at: float | None = None

    def enqueue(self, data: bytes, priority: int | None = None) -> None:
        self._attempt(super().enqueue, data, priority)

    def dequeue(self) -> bytes | None:
        return self._attempt(super().dequeue)

    def queue_size(self) -> int:
        return self._attempt(super().queue_size) or 0

    def peek_many(self, keys: list[str]) -> dict[str, bytes]:
        return self._attempt(super().peek_many, keys) or {}

    def read_schedule(self, ts: datetime) -> list[bytes]:
        return []  # no job is ever scheduled for later

    def _attempt(self, action: Callable[..., Any], *arguments: Any) -> Any:
        if self.failed_at and time.monotonic() - self.failed_at < RETRY_SECONDS:
            return None
        try:
            result = action(*arguments)
        except self.outage_error as error:
            if not self.failed_at:
                logger.error("%s: %s", self.outage_message, error)
            self.failed_at = time.monotonic()
            return None
        self.failed_at = None
        return result


class SqliteQueue(TolerantStorage, SqliteStorage):
    def __init__(self, name: str) -> None:
        super().__init__(name, filename=str(settings.DATA_DIR / "queues.sqlite3"))


class RedisQueue(TolerantStorage, PriorityRedisStorage):
    outage_message = "Jobs wait until Redis is back"

    def __init__(self, name: str) -> None:
        from redis import ConnectionPool, RedisError  # of the services extra

        self.outage_error = RedisError
        pool = ConnectionPool.from_url(
            settings.REDIS_URL,
            socket_timeout=REDIS_TIMEOUT_SECONDS,
            socket_connect_timeout=REDIS_TIMEOUT_SECONDS,
        )
        super().__init__(name, blocking=False, connection_pool=pool)


# Sent with `job_id` when a consumer takes a message. `worker`, which imports this module, listens.
delivered = Signal()


def deliver(job_id: int) -> None:
    """The huey task. Queued messages name it by its module and name, so both must stay."""
    delivered.send(None, job_id=job_id)


@cache
def delivery_task(queue: Queue) -> Any:
    """Returns `deliver` as a task of this queue: calling it with a job's id sends the message."""
    if settings.REDIS_URL:
        # Not pickle, or whoever can write to Redis could run code on every worker.
        name, serializer = f"saliency_{queue}", JSONSerializer()
        huey = Huey(name, storage_class=RedisQueue, serializer=serializer, results=False)
    else:
        huey = Huey(queue, storage_class=SqliteQueue, results=False)
    return huey.task()(deliver)


def require_queues() -> None:
    """Raises ConnectionError if Redis is configured but does not answer."""
    if settings.REDIS_URL:
        from redis import RedisError

        try:
            RedisQueue("saliency").conn.ping()
        except (RedisError, TypeError) as error:  # the latter, for an option that it does not know
            raise ConnectionError(str(error)) from None
