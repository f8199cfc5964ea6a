"""A cache, in the database, of statistics that are slow to compute.

Each is stored under a key of all of its inputs, so a stale one is never found. A page does not wait
for a slow statistic: it is shown without it, and a worker computes it.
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
from annotation.core.revisions import Memory
from annotation.jobs.progress import Progress
from annotation.models import Project
from evaluation.models import Memo

Part = TypeVar("Part")
Value = TypeVar("Value")
# Up to this many scenes times runs, a page computes its own intervals in a moment.
FEW_MAPS = 2000
# How long a page of a larger project may spend on recomputing the parts that have changed.
PATIENCE_SECONDS = 0.15
ATTEMPTS = 5
KEPT_FOR = timedelta(days=7)


class Cost(IntEnum):
    """How expensive a statistic is to compute. Jobs store the number, as `effort`."""

    # Fast enough for any page.
    QUICK = 0
    # Grows with the project, but needs only stored scores.
    SLOW = 1
    # Reads pictures, which is left to a worker.
    HEAVY = 2


class NotReady(Exception):
    """Raised when nothing can be shown until a worker has done more of the computing."""


class StaleRead(NotReady):
    """Raised when a row is deleted during a read, as when a new answer replaces a mask."""


def retry_stale_reads(read: Callable[[], Value]) -> Value:
    """Calls `read` again after a StaleRead, so that no result mixes old and new data."""
    for _ in range(ATTEMPTS):
        with suppress(StaleRead):
            return read()
    raise NotReady


class StatisticsCache:
    """Gets a project's statistics from the cache, and computes those that are missing.

    A missing statistic that costs more than `max_cost` is not computed. Its cost is added to
    `deferred`, so that the caller can queue a job for it.
    """

    def __init__(
        self, project: Project, max_cost: Cost = Cost.SLOW, progress: Progress | None = None
    ) -> None:
        self.project, self.max_cost, self.progress = project, max_cost, progress
        self.deferred: set[Cost] = set()
        self._has_deleted_expired = False
        self._remembered: dict[object, Any] = {}

    @classmethod
    def for_page(cls, project: Project) -> "StatisticsCache":
        """Returns a cache that computes slow statistics only if the project is small."""
        is_small = project.scenes.count() * project.runs.count() <= FEW_MAPS
        return cls(project, Cost.SLOW if is_small else Cost.QUICK)

    def get(
        self, slot: object, key: str, make: Callable[[], Value], cost: Cost = Cost.SLOW
    ) -> Value | None:
        """Returns the cached value, or else stores `make()`. Returns None if it costs too much.

        `slot` is any JSON value that names the statistic, and `key` is a digest of its inputs. A
        slot holds one value, which a new key replaces.
        """
        name = key_of(slot)
        if found := self._read({name: key}):
            return found[name]
        if cost > self.max_cost:
            self.deferred.add(cost)
            return None
        return self._write(name, key, make())

    def quick(self, slot: object, key: str, make: Callable[[], Value]) -> Value:
        """Like `get`, for a statistic that is cheap enough to compute on any page."""
        return cast(Value, self.get(slot, key, make, Cost.QUICK))

    def parts(
        self, slot: object, keys: Mapping[Part, str], make: Callable[[Part], Value], memory: Memory
    ) -> list[Value]:
        """Returns a statistic that is cached in parts, recomputing only those whose key changed.

        The parts are also kept in `memory`, so only the changed ones are even read. Raises
        NotReady if a page of a large project runs out of time.
        """
        prefix = key_of(slot)[:40]
        names = {part: f"{prefix} {part}" for part in keys}
        held = memory.slot(self.project.pk, self.project.created, prefix)
        known = held.get("parts", {})
        found = {names[part]: known[part, key] for part, key in keys.items() & known.keys()}
        found |= self._read({names[part]: keys[part] for part in keys if names[part] not in found})
        missing = [part for part in keys if names[part] not in found]
        deadline = time.monotonic() + PATIENCE_SECONDS
        for part in self.track(missing, "Reading scores"):
            if self.max_cost < Cost.SLOW and time.monotonic() > deadline:
                self.deferred.add(Cost.SLOW)
                raise NotReady
            found[names[part]] = self._write(names[part], keys[part], make(part))
        held["parts"] = {(part, key): found[names[part]] for part, key in keys.items()}
        return [found[names[part]] for part in keys]

    def once(self, read: Callable[[Part], Value], subject: Part) -> Value:
        """Returns `read(subject)`, kept in memory for this page or job, whose datasets share it."""
        if (read, subject) not in self._remembered:
            self._remembered[read, subject] = read(subject)
        return cast(Value, self._remembered[read, subject])

    def track(self, items: Collection[Part], step: str) -> Iterable[Part]:
        """Iterates over the items, reporting progress if a job is using this cache."""
        return self.progress.track(items, step) if self.progress else items

    def _read(self, keys: dict[str, str]) -> dict[str, Any]:
        # Unpickling is safe: only this class writes these rows, and starting the site deletes them.
        rows = self.project.memos.filter(slot__in=keys).values_list("slot", "key", "value")
        return {name: pickle.loads(value) for name, key, value in rows if key == keys[name]}

    def _write(self, name: str, key: str, value: Value) -> Value:
        now = timezone.now()
        memo = Memo(project=self.project, slot=name, key=key, made=now, value=pickle.dumps(value))
        try:
            with transaction.atomic():
                if not self._has_deleted_expired:
                    self.project.memos.filter(made__lt=now - KEPT_FOR).delete()
                    self._has_deleted_expired = True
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
    """Like `key_of`, but the parts may also be NumPy arrays."""
    return key_of(
        *(
            [part.shape, hashlib.sha256(np.ascontiguousarray(part).data).hexdigest()]
            if isinstance(part, np.ndarray)
            else part
            for part in parts
        )
    )
