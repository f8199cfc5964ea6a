"""A method for a package to add. On each host it makes two maps, then waits for a gate to open."""

import os
import time
from pathlib import Path

from pipeline.methods.method import Method

METHOD = Method(name="gated", title="Gated", summary="Waits.", citation="", module=__name__)


def install(folder):
    """Gives the variables with which our commands find it."""
    record = folder / "gated-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: gated\nVersion: 1\n")
    (record / "entry_points.txt").write_text(f"[saliency_web.methods]\ngated = {__name__}:METHOD\n")
    return {"PYTHONPATH": str(folder)}


def begun(data):
    return len(list(data.glob("begun-*")))


def compute(frame):
    data = Path(os.environ["SALIENCY_DATA_DIR"])
    (data / f"begun-{begun(data)}").touch()
    while begun(data) > 2 and not (data / "gate").exists():
        time.sleep(0.05)
    return frame.rgb[..., 0] > 127
