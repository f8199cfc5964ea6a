"""The real settings, on a data folder that is thrown away."""

import atexit
import os
import shutil
import tempfile

os.environ["SALIENCY_DATA_DIR"] = tempfile.mkdtemp(prefix="saliency-tests-")
atexit.register(shutil.rmtree, os.environ["SALIENCY_DATA_DIR"], ignore_errors=True)

from saliency_web.settings import *  # noqa: E402, F403
