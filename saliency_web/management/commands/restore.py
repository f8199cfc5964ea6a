from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from annotation.core.storage import clear_leftovers
from annotation.jobs.progress import Progress
from saliency_web.backup.restoring import restore
from saliency_web.environment import stored_secret_key
from saliency_web.management.plain_command import PlainCommand


class Command(PlainCommand):
    help = "Makes this site what a backup holds. The site must be stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", type=Path, help="a file that `backup` wrote")
        parser.add_argument(
            "--replace",
            action="store_true",
            help="even if this site holds projects or accounts; it is backed up first",
        )

    def handle(self, *args: Any, backup: Path, replace: bool, **options: Any) -> None:
        with backup.open("rb") as file:
            stored_secret_key(settings.DATA_DIR)
            clear_leftovers()
            kept = restore(Progress(), file, replaces=replace)
        self.stdout.write(f"Restored {backup} to {settings.DATA_DIR}")
        if kept:
            self.stdout.write(f"The site that it replaced is in {kept}")
