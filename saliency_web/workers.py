"""The worker processes that `serve` keeps alive: one for each queue."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings

from annotation.jobs.queues import QUEUES, Queue

logger = logging.getLogger(__name__)
PATIENCE_SECONDS = 3


@contextmanager
def running_workers() -> Iterator[None]:
    stopping = threading.Event()
    keepers = [threading.Thread(target=_keep_alive, args=(queue, stopping)) for queue in QUEUES]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stopping.set()
        for keeper in keepers:
            keeper.join()


def _keep_alive(queue: Queue, stopping: threading.Event) -> None:
    worker = _start(queue)
    while not stopping.wait(1):
        if worker.poll() is not None:
            if worker.returncode:
                logger.error("The %s worker died (%s); starting another.", queue, worker.returncode)
            worker = _start(queue)
    worker.terminate()
    try:
        worker.wait(PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:  # deep in compiled code; its job's claim will expire
        worker.kill()
        worker.wait()


def _start(queue: Queue) -> subprocess.Popen[bytes]:
    # The pipe closes however the site ends, so no worker outlives it.
    return subprocess.Popen(**own_command("worker", queue, "--supervised"), stdin=subprocess.PIPE)


def own_command(*arguments: str) -> dict[str, Any]:
    """What subprocess needs to run one of our commands, from a checkout or an installed wheel."""
    paths = [str(settings.PACKAGE_DIR.parent), os.environ.get("PYTHONPATH", "")]
    return {
        "args": [sys.executable, "-P", "-m", "saliency_web", *arguments],
        "env": os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
    }
