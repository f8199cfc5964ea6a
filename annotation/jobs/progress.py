"""The `progress` object that long work is given, in a job or in a command."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import TypeVar

from django.conf import settings
from django.db import Error
from django.db.models import QuerySet
from tqdm import tqdm

from annotation.jobs.claims import move_claim, own_claims, running_queues
from annotation.jobs.queues import BULK_QUEUES, Queue
from annotation.jobs.recovery import recover
from annotation.models import Job
from pipeline import isolation

Item = TypeVar("Item")
Result = TypeVar("Result")
SECONDS_BETWEEN_REPORTS = 0.5
SECONDS_BETWEEN_LOOKS = 0.2


class ClaimLost(BaseException):
    """The job was deleted or given to another worker. No `except Exception` may swallow this."""


def pause_if_bulk(queue: Queue) -> None:
    """On a bulk queue, waits until this process is running no job from another queue."""
    while queue in BULK_QUEUES and not set(running_queues) <= set(BULK_QUEUES):
        time.sleep(SECONDS_BETWEEN_LOOKS)


class Progress:
    """Progress of work done in a command, shown on standard error."""

    def __init__(self) -> None:
        self.problems: list[str] = []

    def track(self, items: Collection[Item], step: str) -> Iterator[Item]:
        """Yields the items, and shows how many are done under the caption `step`."""
        yield from tqdm(items, desc=step, disable=None, leave=False)

    def report(self, step: str, done: int, total: int, outlook: str = "") -> None:
        """Shows how far another process is with a step, after a sentence on what is to come."""

    def wait(self) -> None:
        """To be called while the work waits for another process. A cancelled job stops here."""

    def share(
        self,
        items: Collection[Item],
        step: str,
        key: Callable[[Item], str],
        is_done: Callable[[Item], bool],
    ) -> Iterator[Item]:
        """Like `track`, but claims each item by its `key`, and skips those claimed by others.

        It comes back to the skipped items until all are done, in case their worker dies.
        """
        held = ""
        try:
            round_of_items = self.track(items, step)
            while True:
                with_others = []
                for item in round_of_items:
                    if is_done(item):
                        continue
                    earlier, held = held, key(item)
                    if not move_claim(earlier, held):
                        with_others.append(item)
                    elif not is_done(item):  # its last holder may have finished just then
                        yield item
                own_claims().filter(key=held).delete()
                if not (with_others and self.wait_for_other_workers()):
                    return
                round_of_items = iter(with_others)
        except BaseException:
            with suppress(Error):  # then the claim expires
                own_claims().filter(key=held).delete()
            raise

    def wait_for_other_workers(self) -> bool:
        """Sleeps briefly while other workers finish. Returns whether to keep waiting for them."""
        time.sleep(SECONDS_BETWEEN_LOOKS)
        self.wait()
        recover()
        return True


class JobProgress(Progress):
    """Progress of a job, kept in its row for as long as this worker holds the claim."""

    def __init__(self, job: Job, claim: QuerySet[Job], queue: Queue) -> None:
        super().__init__()
        self.claim, self.queue = claim, queue
        self.least_left = job.least_left

    def track(self, items: Collection[Item], step: str) -> Iterator[Item]:
        reported = float("-inf")
        for done, item in enumerate(items):
            pause_if_bulk(self.queue)
            if time.monotonic() - reported > SECONDS_BETWEEN_REPORTS:
                reported = time.monotonic()
                self.report(step, done, len(items))
            yield item

    def wait(self) -> None:
        if not self.claim.exists():
            raise ClaimLost

    def report(self, step: str, done: int, total: int, outlook: str = "") -> None:
        message = f"{outlook} {step}".strip()
        news = {"done": done, "total": total, "message": message, "problems": self.problems}
        # Attempts are counted afresh whenever the job gets further than it has before.
        if total - done < self.least_left.get(step, total + 1):
            self.least_left[step] = total - done
            news |= {"least_left": self.least_left, "attempts": 1}
        if not self.claim.update(**news):
            raise ClaimLost


class HelperProgress(Progress):
    """Progress of a worker that helps with another's job. It reports nothing, and it raises
    ClaimLost once `is_wanted` returns False.
    """

    def __init__(self, is_wanted: Callable[[], bool]) -> None:
        super().__init__()
        self.is_wanted = is_wanted

    def track(self, items: Collection[Item], step: str) -> Iterator[Item]:
        for item in items:
            self.wait()
            yield item

    def wait(self) -> None:
        if not self.is_wanted():
            raise ClaimLost

    def wait_for_other_workers(self) -> bool:
        return False


def run_in_subprocess(
    progress: Progress,
    function: Callable[..., Result],
    *arguments: object,
    limits: float = 1,
    pool: str = "",
) -> Result:
    """Returns `function(*arguments)`, computed in a child process: see `isolation.call`.

    Methods, SAM and the scene classifiers run this way, so that a hang or a crash fails one call.
    The call may take `limits` times as long as a method may take on one scene.
    """
    seconds = limits * settings.METHOD_SECONDS
    return isolation.call(function, *arguments, seconds=seconds, wait=progress.wait, pool=pool)
