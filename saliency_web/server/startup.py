"""What must be done before the site or a command can use the data folder."""

from django.conf import settings
from django.core.management import call_command

from annotation.core.revisions import install_triggers
from annotation.core.storage import clear_leftovers
from saliency_web.archive.importing import discard_unfinished
from saliency_web.backup.backups import site_migrations
from saliency_web.environment import stored_secret_key
from saliency_web.services.checks import starting_site
from saliency_web.storage.databases import known_migrations
from saliency_web.storage.locks import schema_lock
from saliency_web.storage.ownership import claim_store, mark_foreign_files


def prepare_site() -> None:
    """Creates the data folder, migrates its database, and deletes what killed processes left."""
    stored_secret_key(settings.DATA_DIR)
    clear_leftovers()
    with starting_site():
        with schema_lock():  # waits for a restore, or for another process's migration
            is_current = site_migrations() == known_migrations()
        if not is_current:
            call_command("migrate", verbosity=0, interactive=False)
        install_triggers()
        mark_foreign_files()
    claim_store()
    discard_unfinished()
