from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.jobs.progress import Progress
from saliency_web.accounts.credentials import ADMINISTRATOR, account
from saliency_web.archive.importing import import_project
from saliency_web.management.plain_command import PlainCommand
from saliency_web.server.startup import prepare_site


class Command(PlainCommand):
    help = "Makes a new project from an archive: all of it, or nothing. The site may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("archive", type=Path, help="a project's ZIP file")
        parser.add_argument("--user", default=ADMINISTRATOR, help="whose project it becomes")

    def handle(self, *args: Any, archive: Path, user: str, **options: Any) -> None:
        with archive.open("rb") as file:
            prepare_site()
            project = import_project(Progress(), account(user), file)
        self.stdout.write(f"Imported {project.name} as project {project.pk}.")
