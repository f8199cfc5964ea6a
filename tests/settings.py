"""The real settings, on a data folder that is thrown away."""

import atexit
import os
import shutil
import tempfile

os.environ["SALIENCY_DATA_DIR"] = tempfile.mkdtemp(prefix="saliency-tests-")
atexit.register(shutil.rmtree, os.environ["SALIENCY_DATA_DIR"], ignore_errors=True)
# Whatever site this shell is set up for, no test may reach it.
for _name in ("PUBLIC_URL", "REDIS_URL", "STORE_URL", "SECRET_KEY"):
    os.environ.pop(f"SALIENCY_{_name}", None)
os.environ.pop("DATABASE_URL", None)

from saliency_web.settings import *  # noqa: E402, F403
