from typing import Any

from django.conf import settings
from django.core.management.commands import migrate

from annotation.jobs.progress import Progress
from saliency_web.backup import backups
from saliency_web.environment import stored_secret_key
from saliency_web.storage.databases import known_migrations
from saliency_web.storage.locks import schema_lock


class Command(migrate.Command):
    help = "Backs the database up, and migrates it. Other commands do this by themselves."

    def handle(self, *args: Any, **options: Any) -> None:
        stored_secret_key(settings.DATA_DIR)
        with schema_lock():
            applied = backups.site_migrations()
            would_change = applied != known_migrations() or options["migration_name"]
            if applied and would_change and not (options["plan"] or options["check_unapplied"]):
                target = backups.backup_folder() / backups.backup_name("before-migration")
                backups.back_up(Progress(), target, with_files=False)
                self.stderr.write(f"The database as it was before migrating is in {target}", str)
            super().handle(*args, **options)
