from django.conf import settings
from django.core.management import call_command

from saliency_web.secret_key import stored_secret_key


def prepare_site() -> None:
    """Makes the data folder, and brings its database up to date."""
    stored_secret_key(settings.DATA_DIR)
    call_command("migrate", verbosity=0, interactive=False)
