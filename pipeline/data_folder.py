"""Where the site keeps its data."""

import os
from pathlib import Path

import platformdirs


def site_data_folder() -> Path:
    """Returns SALIENCY_DATA_DIR, or the user's data folder for this program.

    It is here, outside Django's settings, because methods find their checkpoints in it.
    """
    chosen = os.environ.get("SALIENCY_DATA_DIR") or platformdirs.user_data_dir("saliency-web")
    return Path(chosen).absolute()
