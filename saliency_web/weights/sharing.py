"""Keeps the networks' checkpoints the same on all of a site's hosts.

Methods read checkpoints from their host's data folder. With several hosts, each checkpoint is also
put in the shared file store, from which every host updates its own copy.
"""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection
from django.dispatch import receiver

from annotation.core import scratch
from annotation.core.signals import job_starting
from pipeline.methods.checkpoints import PARTS, part_digest, stored_file, weights_folder
from saliency_web.models import SharedCheckpoint


def are_shared() -> bool:
    """Whether the site may have several hosts, which needs PostgreSQL."""
    return connection.vendor == "postgresql"


@receiver(job_starting)
def fetch_checkpoints(**_: Any) -> None:
    """Downloads the shared checkpoints that this host lacks or has another version of."""
    if are_shared() and _outdated():
        with _own_copies():
            _fetch()


def exchange_checkpoints() -> None:
    """Downloads the shared checkpoints, and uploads those that only this host has."""
    with changing_checkpoints():
        pass


@contextmanager
def changing_checkpoints() -> Iterator[None]:
    """Updates this host's checkpoints, and afterwards uploads any that the block has added."""
    if not are_shared():
        yield
        return
    with _own_copies():
        for shared in SharedCheckpoint.objects.all():
            if not default_storage.exists(shared.file):  # as after a restore
                shared.delete()
        _fetch()
        before = {(s.method, s.part): s.digest for s in SharedCheckpoint.objects.all()}
        try:
            yield
        finally:
            for method, parts in PARTS.items():
                for part in parts:
                    if part_digest(method, part) not in ("", before.get((method, part))):
                        _share(method, part)


def _share(method: str, part: str) -> None:
    new = SharedCheckpoint(method=method, part=part, digest=part_digest(method, part))
    earlier = SharedCheckpoint.objects.filter(method=method, part=part).first()
    with stored_file(method, part).open("rb") as content:
        default_storage.save(new.file, File(content))
    SharedCheckpoint.objects.update_or_create({"digest": new.digest}, method=method, part=part)
    if earlier and earlier.file != new.file:
        default_storage.delete(earlier.file)


def _outdated() -> list[SharedCheckpoint]:
    return [s for s in SharedCheckpoint.objects.all() if s.digest != part_digest(s.method, s.part)]


def _fetch() -> None:
    for shared in _outdated():
        target = stored_file(shared.method, shared.part)
        target.parent.mkdir(exist_ok=True)
        with scratch.draft_of(target) as draft:
            with default_storage.open(shared.file) as content, draft.open("wb") as copy:
                shutil.copyfileobj(content, copy)
            draft.replace(target)


@contextmanager
def _own_copies() -> Iterator[None]:
    """Locks this host's checkpoints, so that no process undoes what another has just added."""
    weights_folder().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    weights_folder().mkdir(exist_ok=True)
    with (weights_folder().parent / "weights.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
