import signal
import socket
import tempfile
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from annotation.core import scratch
from annotation.jobs.queues import WORKERS
from annotation.models import Project
from evaluation.receivers import catch_up
from pipeline.errors import InputError
from saliency_web.accounts.credentials import account, new_link
from saliency_web.cleanup.collection import collecting_files
from saliency_web.management.plain_command import PlainCommand
from saliency_web.server.http import site_server
from saliency_web.server.startup import prepare_site
from saliency_web.server.workers import running_workers

LOOPBACK = "127.0.0.1"


class Command(PlainCommand):
    help = "Migrates, starts the site and its workers, and prints a one-time sign-in link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
        parser.add_argument("--host", default=LOOPBACK, help="the address to listen on")
        parser.add_argument(
            "--no-link",
            action="store_true",
            help="print no sign-in link, for a service whose output is logged",
        )
        parser.add_argument(
            "--no-workers", action="store_true", help="leave the jobs to `worker` on other hosts"
        )

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        if host not in (LOOPBACK, "localhost") and not settings.PUBLIC_URL:
            raise InputError(
                "to serve other machines, set SALIENCY_PUBLIC_URL to the address that people "
                "will open, such as http://lab-pc.example.org:8000"
            )
        try:
            listener = socket.create_server((host, port))
        except (OSError, OverflowError) as error:
            raise InputError(f"cannot listen on port {port} ({error}): try --port") from None
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        prepare_site()
        tempfile.tempdir = str(scratch.own_folder())
        # One without members is still being imported.
        for project in Project.objects.filter(memberships__isnull=False).distinct():
            catch_up(project)
        server = site_server(listener)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        with running_workers([] if options["no_workers"] else WORKERS), collecting_files():
            self.stdout.write(f"Saliency Web keeps its data in {settings.DATA_DIR}")
            if not options["no_link"]:
                link = new_link(account(), address)
                self.stdout.write(f"Sign in (this link works once): {link}")
            self.stdout.write("Ctrl-C stops the site.")
            self.stdout.flush()
            server.run()
