import os
import resource
import signal
import sys
import threading
from argparse import ArgumentParser
from typing import Any

from annotation.jobs.queues import QUEUES
from annotation.jobs.worker import work
from saliency_web.management.plain_command import PlainCommand

# Networks stay loaded once used. A fresh worker is how their memory comes back.
SPENT_BYTES = 1_400_000_000


class Command(PlainCommand):
    help = "Does the jobs of one queue. `serve` starts one of these for each queue by itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=QUEUES)
        parser.add_argument(
            "--supervised",
            action="store_true",
            help="end when standard input closes, and after a job that took much memory",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, _stop)
        if options["supervised"]:
            threading.Thread(target=_stop_at_end_of_input, daemon=True).start()
        work(options["queue"], lambda: options["supervised"] and _peak_bytes() > SPENT_BYTES)


def _peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def _stop(*_: object) -> None:
    # Ctrl-C and the site both say stop; the second must not cut short handing the job back.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: None)
    sys.exit()


def _stop_at_end_of_input() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    signal.raise_signal(signal.SIGTERM)
