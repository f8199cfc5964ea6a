"""Checks that the site's data folder is in place and that its database answers.

SQLite goes on reading and writing a file that was deleted, moved or unmounted. So the web process
notes which files it started on, and answers 503 while their paths lead nowhere or to other files.
"""

import logging
import os
from pathlib import Path

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from annotation.core.outages import DATA_FOLDER_GONE, outage
from annotation.models import Project

logger = logging.getLogger(__name__)
_started_on: dict[Path, os.stat_result] = {}


def watch_data_folder() -> None:
    """Records which files the site started on. Call it after migrating."""
    paths = [settings.DATA_DIR / "secret-key"]
    if connection.vendor == "sqlite":
        paths.append(Path(connection.settings_dict["NAME"]))
    _started_on.update({path: path.stat() for path in paths if path.exists()})


def is_data_folder_gone() -> bool:
    """Returns whether the data folder was deleted, moved or replaced since the site started."""
    try:
        return not all(os.path.samestat(path.stat(), then) for path, then in _started_on.items())
    except OSError:
        return True


class ExplainOutages(MiddlewareMixin):
    """Answers 503 during an outage, so that a browser keeps its answer and sends it again later."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if not is_data_folder_gone():
            return None
        logger.error(
            "The data in %s is gone or was replaced. Move it back, or restart the site on a copy.",
            settings.DATA_DIR,
        )
        return _unavailable(request, DATA_FOLDER_GONE)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not (cause := outage(error)):
            return None
        logger.error("%s (%s)", cause, error)
        return _unavailable(request, cause)


def _unavailable(request: HttpRequest, cause: str) -> HttpResponse:
    if request.path_info.startswith(("/api/", "/healthz")):
        return JsonResponse({"detail": cause}, status=503)
    return HttpResponse(render_to_string("503.html", {"cause": cause}), status=503)


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    """The view of `/healthz`."""
    Project.objects.exists()  # fails unless the database answers
    return JsonResponse({"status": "ok"})
