from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from annotation.core.storage import clear_leftovers
from annotation.jobs.progress import Progress
from pipeline.errors import InputError
from saliency_web.backup.backups import back_up, backup_folder, backup_name
from saliency_web.environment import stored_secret_key
from saliency_web.management.plain_command import PlainCommand, file_or_folder
from saliency_web.services.checks import require_services
from saliency_web.storage.zip_files import new_file


class Command(PlainCommand):
    help = "Writes the whole site to one ZIP file, and prints its path. The site may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "target",
            type=file_or_folder,
            nargs="?",
            help="a new file, or a folder (default: backups/ in the data folder)",
        )

    def handle(self, *args: Any, target: Path | None, **options: Any) -> None:
        stored_secret_key(settings.DATA_DIR)
        clear_leftovers()
        require_services()
        progress = Progress()
        target = new_file(target or backup_folder(), backup_name("saliency-web"))
        back_up(progress, target)
        self.stdout.write(str(target))
        if lost := progress.problems:
            raise InputError(
                f"the backup was written without {len(lost)} of the site's files, which are "
                f"missing or damaged, such as {lost[0]}"
            )
