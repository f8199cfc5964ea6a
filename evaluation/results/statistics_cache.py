"""Statistics are kept under a key of all that they came from, so a stale one is never found.

A page does not wait for a slow one: it goes without, and asks a worker.
"""

import hashlib
import pickle
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from datetime import timedelta
from enum import IntEnum
from typing import Any, TypeVar, cast

import numpy as np
from django.db import DatabaseError, transaction
from django.utils import timezone

from annotation.core.keys import key_of
from annotation.jobs.progress import Progress
from annotation.models import Project
from evaluation.models import Memo

Part = TypeVar("Part")
Value = TypeVar("Value")
# Of scenes times runs. Up to here a page works out its own intervals in a moment.
FEW_MAPS = 2000
# How long a page on a larger project spends on parts that have changed.
PATIENCE_SECONDS = 0.15
ATTEMPTS = 5
KEPT_FOR = timedelta(days=7)


class Cost(IntEnum):
    """What a statistic takes, and what a caller is prepared to spend."""

    QUICK = 0
    # Grows with the project, but needs only stored scores.
    SLOW = 1
    # Reads pictures, which is left to a worker.
    HEAVY = 2


class NotReady(Exception):
    """Nothing can be shown until a worker has caught up."""


class StaleRead(NotReady):
    """A row went away while figures were being read, as when a new answer replaces a mask."""


def retry_stale_reads(read: Callable[[], Value]) -> Value:
    """Reads again from the start if it is overtaken, so that no figure mixes two moments."""
    for _ in range(ATTEMPTS):
        with suppress(StaleRead):
            return read()
    raise NotReady


class StatisticsCache:
    """`deferred` collects the efforts of the statistics that this caller went without."""

    def __init__(
        self, project: Project, cost: Cost = Cost.SLOW, progress: Progress | None = None
    ) -> None:
        self.project, self.max_cost, self.progress = project, cost, progress
        self.deferred: set[Cost] = set()

    @classmethod
    def for_page(cls, project: Project) -> "StatisticsCache":
        is_small = project.scenes.count() * project.runs.count() <= FEW_MAPS
        return cls(project, Cost.SLOW if is_small else Cost.QUICK)

    def get(
        self, slot: object, key: str, make: Callable[[], Value], cost: Cost = Cost.SLOW
    ) -> Value | None:
        """`slot` is any JSON value that tells this question from others."""
        name = key_of(slot)
        if found := self._read({name: key}):
            return found[name]
        if cost > self.max_cost:
            self.deferred.add(cost)
            return None
        return self._write(name, key, make())

    def quick(self, slot: object, key: str, make: Callable[[], Value]) -> Value:
        """For a statistic that is worth keeping, but that no page goes without."""
        return cast(Value, self.get(slot, key, make, Cost.QUICK))

    def parts(
        self, slot: object, keys: Mapping[Part, str], make: Callable[[Part], Value]
    ) -> list[Value]:
        """Of a statistic in parts, so that one changed scene has only its own part made again."""
        prefix = key_of(slot)[:40]
        names = {part: f"{prefix} {part}" for part in keys}
        found = self._read({names[part]: key for part, key in keys.items()})
        missing = [part for part in keys if names[part] not in found]
        deadline = time.monotonic() + PATIENCE_SECONDS
        for part in self.track(missing, "Reading scores"):
            if self.max_cost < Cost.SLOW and time.monotonic() > deadline:
                self.deferred.add(Cost.SLOW)
                raise NotReady
            found[names[part]] = self._write(names[part], keys[part], make(part))
        return [found[names[part]] for part in keys]

    def track(self, items: Collection[Part], step: str) -> Iterable[Part]:
        return self.progress.track(items, step) if self.progress else items

    def _read(self, keys: dict[str, str]) -> dict[str, Any]:
        # Only this class writes them, and the site's start clears them, so their code is ours.
        rows = self.project.memos.filter(slot__in=keys).values_list("slot", "key", "value")
        return {name: pickle.loads(value) for name, key, value in rows if key == keys[name]}

    def _write(self, name: str, key: str, value: Value) -> Value:
        now = timezone.now()
        memo = Memo(project=self.project, slot=name, key=key, made=now, value=pickle.dumps(value))
        try:
            with transaction.atomic():
                self.project.memos.filter(made__lt=now - KEPT_FOR).delete()
                Memo.objects.bulk_create(
                    [memo],
                    update_conflicts=True,
                    unique_fields=["project", "slot"],
                    update_fields=["key", "made", "value"],
                )
        except DatabaseError:
            if self.progress:  # a job fails with the cause; a page still shows what it has
                raise
        return value


def key_of_arrays(*parts: object) -> str:
    """Like `key_of`, for arrays among the JSON values."""
    return key_of(
        *(
            [part.shape, hashlib.sha256(part.tobytes()).hexdigest()]
            if isinstance(part, np.ndarray)
            else part
            for part in parts
        )
    )
