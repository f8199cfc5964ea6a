"""A plugin method. On each host it makes two maps, then waits for a file named `gate`."""

import os
import time
from pathlib import Path

from pipeline.methods.method import Method

METHOD = Method(name="waiting", title="Waiting", summary="Waits.", citation="", module=__name__)


def install(folder):
    """Installs it as a plugin in `folder`. Returns the environment in which commands find it."""
    record = folder / "waiting-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: waiting\nVersion: 1\n")
    (record / "entry_points.txt").write_text(
        f"[saliency_web.methods]\nwaiting = {__name__}:METHOD\n"
    )
    return {"PYTHONPATH": str(folder)}


def begun(data):
    """Returns how many maps the host with this data folder has begun."""
    return len(list(data.glob("begun-*")))


def compute(frame):
    data = Path(os.environ["SALIENCY_DATA_DIR"])
    (data / f"begun-{begun(data)}").touch()
    while begun(data) > 2 and not (data / "gate").exists():
        time.sleep(0.05)
    return frame.rgb[..., 0] > 127
