"""The WSGI application that `serve` runs."""

import gc
import logging
import threading
import time
from importlib import import_module

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.wsgi import get_wsgi_application
from django.db import Error, close_old_connections

from saliency_web.server.health import is_data_folder_gone, watch_data_folder
from saliency_web.weights import sharing

logger = logging.getLogger(__name__)
SECONDS_BETWEEN_FETCHES = 3


def site_application() -> WSGIHandler:
    watch_data_folder()
    if sharing.are_shared():
        threading.Thread(target=_follow_checkpoints, daemon=True).start()
    application = get_wsgi_application()
    # A large project's pages make enough objects to set off a full garbage collection, which
    # would spend a third of their time on the modules that stay loaded anyway.
    import_module(settings.ROOT_URLCONF)
    gc.freeze()
    return application


def _follow_checkpoints() -> None:
    """Downloads checkpoints that other hosts add. It has its own thread, so no request waits."""
    while True:
        time.sleep(SECONDS_BETWEEN_FETCHES)
        if is_data_folder_gone():  # fetching would make a new one in its place
            continue
        try:
            close_old_connections()
            sharing.fetch_checkpoints()
        except (Error, OSError) as error:
            logger.warning("Could not look for new checkpoints: %s", error)
