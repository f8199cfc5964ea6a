from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from pipeline.errors import InputError
from saliency_web.backup.backups import site_migrations
from saliency_web.cleanup.collection import collect
from saliency_web.management.plain_command import PlainCommand
from saliency_web.server.startup import prepare_site
from saliency_web.services.checks import require_services
from saliency_web.storage.databases import known_migrations
from saliency_web.storage.locks import is_site_running


class Command(PlainCommand):
    help = "Deletes stored files that nothing has needed for a day. `serve` does this by itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--now", action="store_true", help="without waiting a day; stop the site first"
        )

    def handle(self, *args: Any, now: bool, **options: Any) -> None:
        require_services()
        # After an upgrade, a site that has not been restarted runs this command with newer code.
        if not settings.DATA_DIR.is_dir() or site_migrations() != known_migrations():
            raise InputError("start the site with this version first")
        prepare_site()
        if now and is_site_running():
            raise InputError("the site is running: stop it and its workers, or leave out --now")
        collected = collect(at_once=now)
        self.stdout.write(
            f"Unused files: {collected.deleted} deleted, {collected.waiting} waiting."
        )
