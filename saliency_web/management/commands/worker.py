import os
import signal
import sys
import tempfile
import threading
import time
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from annotation.core import scratch
from annotation.jobs.claims import running_queues
from annotation.jobs.consumer import work
from annotation.jobs.queues import WORKERS
from pipeline.isolation import peak_bytes
from saliency_web.management.plain_command import PlainCommand
from saliency_web.server.workers import PATIENCE_SECONDS, running_workers
from saliency_web.services.checks import require_running_site

# Networks stay loaded once used. A fresh worker is how their memory comes back.
RESTART_ABOVE_BYTES = 1_600_000_000


class Command(PlainCommand):
    help = "Does the site's jobs, with a quick and a heavy worker, and replaces one that dies."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=WORKERS, nargs="?", help="start only this worker")
        parser.add_argument("--supervised", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, queue: str | None, supervised: bool, **options: Any) -> None:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, _stop)
        if queue and supervised:
            _work(queue)
            return
        require_running_site()
        with running_workers([queue] if queue else list(WORKERS)):
            self.stderr.write("Waiting for jobs. Ctrl-C stops the workers.", style_func=str)
            threading.Event().wait()


def _work(worker: str) -> None:
    threading.Thread(target=_stop_at_end_of_input, daemon=True).start()
    tempfile.tempdir = str(scratch.own_folder())
    try:
        work(worker, should_restart=lambda: peak_bytes() > RESTART_ABOVE_BYTES)
    finally:
        if running_queues:
            # A thread cannot be interrupted, and a normal exit would delete the scratch files under
            # it. Its job has been handed back, and the next worker deletes the files.
            os._exit(0)


def _stop(*_: object) -> None:
    # Ctrl-C and the site both say stop; the second must not cut short handing the job back.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: None)
    sys.exit()


def _stop_at_end_of_input() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(PATIENCE_SECONDS)
    os._exit(1)  # the site is gone, so nobody else would end a worker that is stuck
