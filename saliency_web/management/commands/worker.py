import os
import signal
import sys
import tempfile
import threading
import time
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from annotation.core import scratch
from annotation.jobs.queues import QUEUES, Queue
from annotation.jobs.worker import work
from pipeline.isolation import peak_bytes
from saliency_web.management.plain_command import PlainCommand
from saliency_web.server.workers import PATIENCE_SECONDS, running_workers
from saliency_web.services.checks import require_running_site

# Networks stay loaded once used. A fresh worker is how their memory comes back.
SPENT_BYTES = 1_600_000_000


class Command(PlainCommand):
    help = "Does the site's jobs, with a worker for each queue that is replaced if it dies."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=QUEUES, nargs="?", help="serve only this queue")
        parser.add_argument("--supervised", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, queue: Queue | None, supervised: bool, **options: Any) -> None:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, _stop)
        if queue and supervised:
            threading.Thread(target=_stop_at_end_of_input, daemon=True).start()
            tempfile.tempdir = str(scratch.own_folder())
            work(queue, is_spent=lambda: peak_bytes() > SPENT_BYTES)
            return
        require_running_site()
        with running_workers([queue] if queue else QUEUES):
            self.stderr.write("Waiting for jobs. Ctrl-C stops the workers.", style_func=str)
            threading.Event().wait()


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
