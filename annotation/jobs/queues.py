"""The two huey queues. They only carry job numbers, so a lost or doubled message costs nothing."""

from functools import cache
from typing import Any, Literal

from django.conf import settings
from django.utils.module_loading import import_string
from huey import Huey, SqliteHuey
from huey.serializer import JSONSerializer

from annotation.jobs.redis_queue import RedisQueue

# Quick: a person is waiting. Heavy: imports, runs and training.
Queue = Literal["quick", "heavy"]
QUEUES: tuple[Queue, ...] = ("quick", "heavy")


def deliver(job_id: int) -> None:
    import_string("annotation.jobs.worker.perform")(job_id)


@cache
def delivery_task(queue: Queue) -> Any:
    if settings.REDIS_URL:
        # Not pickle, or whoever can write to Redis could run code on every worker.
        options = {"url": settings.REDIS_URL, "serializer": JSONSerializer()}
        huey = Huey(f"saliency_{queue}", storage_class=RedisQueue, results=False, **options)
    else:
        huey = SqliteHuey(queue, filename=str(settings.DATA_DIR / "queues.sqlite3"), results=False)
    return huey.task()(deliver)


def require_queues() -> None:
    if settings.REDIS_URL:
        RedisQueue("saliency", settings.REDIS_URL).require()
