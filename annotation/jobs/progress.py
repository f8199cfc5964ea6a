import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import TypeVar

from django.db import Error
from django.db.models import QuerySet
from tqdm import tqdm

from annotation.jobs.claims import move_claim, own_claims
from annotation.jobs.recovery import recover
from annotation.models import Job

Item = TypeVar("Item")
SECONDS_BETWEEN_REPORTS = 0.5
SECONDS_BETWEEN_LOOKS = 0.2


class ClaimLost(BaseException):
    """The job was deleted or given to another worker. No `except Exception` may swallow this."""


class Progress:
    """Progress of work done in a command, shown on standard error."""

    def __init__(self) -> None:
        self.problems: list[str] = []

    def track(self, items: Collection[Item], step: str) -> Iterator[Item]:
        yield from tqdm(items, desc=step, disable=None, leave=False)

    def wait(self) -> None:
        """Called now and then while the work waits for another process."""

    def share(
        self,
        items: Collection[Item],
        step: str,
        key: Callable[[Item], str],
        is_done: Callable[[Item], bool],
    ) -> Iterator[Item]:
        """Like `track`, but only the items that no other worker does. It ends when all are done."""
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
                if not (with_others and self.outwait_others()):
                    return
                round_of_items = iter(with_others)
        except BaseException:
            with suppress(Error):  # then it runs out, or goes with the job
                own_claims().filter(key=held).delete()
            raise

    def outwait_others(self) -> bool:
        time.sleep(SECONDS_BETWEEN_LOOKS)
        self.wait()
        recover()
        return True


class JobProgress(Progress):
    """Progress of a job, kept in its row for as long as this worker holds the claim."""

    def __init__(self, job: Job, claim: QuerySet[Job], make_way: Callable[[bool], None]) -> None:
        super().__init__()
        self.claim, self.make_way = claim, make_way
        self.least_left = job.least_left

    def track(self, items: Collection[Item], step: str) -> Iterator[Item]:
        reported = float("-inf")
        for done, item in enumerate(items):
            self.make_way(False)
            if time.monotonic() - reported > SECONDS_BETWEEN_REPORTS:
                reported = time.monotonic()
                self._report(step, done, len(items))
            yield item

    def wait(self) -> None:
        if not self.claim.exists():
            raise ClaimLost
        self.make_way(True)

    def _report(self, step: str, done: int, total: int) -> None:
        news = {"done": done, "total": total, "message": step, "problems": self.problems}
        # Only deaths that keep a job from getting further than before are held against it.
        if total - done < self.least_left.get(step, total + 1):
            self.least_left[step] = total - done
            news |= {"least_left": self.least_left, "attempts": 1}
        if not self.claim.update(**news):
            raise ClaimLost


class HelperProgress(Progress):
    """Of a worker that helps with another's job, while `is_wanted`. The other one reports."""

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

    def outwait_others(self) -> bool:
        return False
