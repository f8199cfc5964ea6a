import os
from pathlib import Path

import platformdirs


def site_data_folder() -> Path:
    """The site's, where commands that need no site also find its checkpoints."""
    chosen = os.environ.get("SALIENCY_DATA_DIR") or platformdirs.user_data_dir("saliency-web")
    return Path(chosen).absolute()
