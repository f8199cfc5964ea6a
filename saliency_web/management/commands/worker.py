import os
import signal
import sys
import threading
from argparse import ArgumentParser
from typing import Any

from annotation.jobs.queues import QUEUES
from annotation.jobs.worker import work
from saliency_web.management.plain_command import PlainCommand


class Command(PlainCommand):
    help = "Does the jobs of one queue. `serve` starts one of these for each queue by itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=QUEUES)
        parser.add_argument(
            "--until-input-ends", action="store_true", help="stop when standard input closes"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, _stop)
        if options["until_input_ends"]:
            threading.Thread(target=_stop_at_end_of_input, daemon=True).start()
        work(options["queue"])


def _stop(*_: object) -> None:
    # Ctrl-C and the site both say stop; the second must not cut short handing the job back.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    sys.exit()


def _stop_at_end_of_input() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    signal.raise_signal(signal.SIGTERM)
