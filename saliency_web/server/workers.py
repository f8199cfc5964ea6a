"""The worker processes that `serve` and `worker` start, and replace when they end."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings

logger = logging.getLogger(__name__)
PATIENCE_SECONDS = 3


@contextmanager
def running_workers(names: Iterable[str]) -> Iterator[None]:
    """Keeps a process running for each of these workers while the block lasts."""
    stopping = threading.Event()
    keepers = [threading.Thread(target=_keep_alive, args=(name, stopping)) for name in names]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stopping.set()
        for keeper in keepers:
            keeper.join()


def _keep_alive(name: str, stopping: threading.Event) -> None:
    worker, started = _start(name), time.monotonic()
    while not stopping.wait(0.1):
        # The pause is for a worker that dies as it starts, and for Ctrl-C, which reaches it first.
        if worker.poll() is not None and not stopping.wait(
            max(0.1, started + 1 - time.monotonic())
        ):
            if worker.returncode:
                logger.error("The %s worker died (%s); starting another.", name, worker.returncode)
            worker, started = _start(name), time.monotonic()
    worker.terminate()
    try:
        worker.wait(PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:  # deep in compiled code; the next worker takes its job
        worker.kill()
        worker.wait()


def _start(name: str) -> subprocess.Popen[bytes]:
    # The pipe closes however the site ends, so no worker outlives it.
    return subprocess.Popen(**own_command("worker", name, "--supervised"), stdin=subprocess.PIPE)


def own_command(*arguments: str) -> dict[str, Any]:
    """Returns Popen's arguments for one of our commands, in a checkout or an installed wheel."""
    paths = [str(settings.PACKAGE_DIR.parent), os.environ.get("PYTHONPATH", "")]
    return {
        "args": [sys.executable, "-P", "-m", "saliency_web", *arguments],
        "env": os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
    }
