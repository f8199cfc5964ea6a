import logging
import threading
import time

from django.core.handlers.wsgi import WSGIHandler
from django.core.wsgi import get_wsgi_application
from django.db import Error, close_old_connections

from saliency_web.services import checkpoints

logger = logging.getLogger(__name__)
SECONDS_BETWEEN_FETCHES = 3


def site_application() -> WSGIHandler:
    if checkpoints.are_shared():
        threading.Thread(target=_follow_checkpoints, daemon=True).start()
    return get_wsgi_application()


def _follow_checkpoints() -> None:
    """Beside the requests, so that no participant waits for a download."""
    while True:
        time.sleep(SECONDS_BETWEEN_FETCHES)
        try:
            close_old_connections()
            checkpoints.fetch_checkpoints()
        except (Error, OSError) as error:
            logger.warning("Could not look for new checkpoints: %s", error)
