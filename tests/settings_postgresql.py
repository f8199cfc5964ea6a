"""For `--ds tests.settings_postgresql`. conftest.py starts the server and fills in its address."""

import os

from tests.settings import *  # noqa: F403

_nowhere = os.environ["SALIENCY_DATA_DIR"]
DATABASES = {"default": {"ENGINE": "saliency_web.services.postgresql", "HOST": _nowhere}}
