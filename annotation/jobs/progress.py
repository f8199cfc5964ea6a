import time
from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

from django.db.models import QuerySet
from tqdm import tqdm

from annotation.models import Job

Item = TypeVar("Item")
SECONDS_BETWEEN_REPORTS = 0.5


class ClaimLost(BaseException):
    """The job was deleted or given to another worker. No `except Exception` may swallow this."""


class Progress:
    """Progress of work done in a command, shown on standard error."""

    def __init__(self) -> None:
        self.problems: list[str] = []

    def track(self, items: Collection[Item], step: str) -> Iterator[Item]:
        yield from tqdm(items, desc=step, disable=None, leave=False)


class JobProgress(Progress):
    """Progress of a job, kept in its row for as long as this worker holds the claim."""

    def __init__(self, claim: QuerySet[Job], make_way: Callable[[], None]) -> None:
        super().__init__()
        self.make_way = make_way
        self.claim = claim

    def track(self, items: Collection[Item], step: str) -> Iterator[Item]:
        reported = float("-inf")
        for done, item in enumerate(items):
            self.make_way()
            if time.monotonic() - reported > SECONDS_BETWEEN_REPORTS:
                reported = time.monotonic()
                if not self.claim.update(
                    done=done, total=len(items), message=step, problems=self.problems
                ):
                    raise ClaimLost
            yield item
