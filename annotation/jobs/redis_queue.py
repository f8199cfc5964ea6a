import logging
import time
from collections.abc import Callable
from typing import Any

from huey.storage import PriorityRedisStorage
from redis import ConnectionPool, RedisError

logger = logging.getLogger(__name__)
PATIENCE_SECONDS = 2
REST_SECONDS = 5


class RedisQueue(PriorityRedisStorage):
    """While Redis is away it is empty and drops what it is given, so that nobody's answer waits
    for it. The jobs' rows stay, and the workers' sweep queues them again.
    """

    def __init__(self, name: str, url: str) -> None:
        limits = {"socket_timeout": PATIENCE_SECONDS, "socket_connect_timeout": PATIENCE_SECONDS}
        pool = ConnectionPool.from_url(url, **limits)
        super().__init__(name, blocking=False, connection_pool=pool)
        self.failed: float | None = None

    def enqueue(self, data: bytes, priority: int | None = None) -> None:
        self._unless_away(super().enqueue, data, priority)

    def dequeue(self) -> bytes | None:
        return self._unless_away(super().dequeue)

    def require(self) -> None:
        try:
            self.conn.ping()
        except (RedisError, TypeError) as error:  # the latter, for an option that it does not know
            raise ConnectionError(str(error)) from None

    def _unless_away(self, action: Callable[..., Any], *arguments: Any) -> Any:
        if self.failed and time.monotonic() - self.failed < REST_SECONDS:
            return None
        try:
            result = action(*arguments)
        except RedisError as error:
            if not self.failed:
                logger.error("Jobs wait until Redis is back: %s", error)
            self.failed = time.monotonic()
            return None
        self.failed = None
        return result
