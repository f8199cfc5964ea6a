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
# Each core has a test process, and OpenBLAS's threads would spin as they wait for each other.
# This must be set before the apps import NumPy, which is before conftest.py is read.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from saliency_web.settings import *  # noqa: E402, F403
