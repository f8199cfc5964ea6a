"""Small scene folders, cut down from the demo's rendered rooms."""

import io
import json
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

ROOMS = Path(__file__).parents[2] / "saliency_web" / "demo" / "rooms"
NAMES = sorted(path.stem for path in (ROOMS / "rgb").iterdir())
WIDTH, HEIGHT = 160, 120


def write_rooms(folder, names=NAMES[:3], parts=("rgb", "depth", "gt"), manifest=None):
    """`gt` is the room's three most appealing objects; `labels` has an id for each object."""
    for name in names:
        for part in parts:
            (folder / part).mkdir(parents=True, exist_ok=True)
            (folder / part / f"{name}.png").write_bytes(_room_files(name)[part])
    if manifest:
        rows = ["name,group,scene_type", *(",".join(row) for row in manifest)]
        (folder / "scenes.csv").write_text("\n".join(rows))
    return folder


@cache
def _room_files(name):
    """Returns the room's pictures as PNG files, by part."""
    objects = json.loads((ROOMS / "objects.json").read_text())[name]
    labels = Image.new("L", (640, 480), 99)
    by_appeal = sorted(objects, key=lambda found: -found["appeal"])
    for number, found in reversed(list(enumerate(by_appeal, 1))):
        ImageDraw.Draw(labels).polygon([tuple(point) for point in found["outline"]], number)
    pictures = {
        "rgb": np.array(Image.open(ROOMS / "rgb" / f"{name}.jpg").reduce(4)),
        "depth": np.array(Image.open(ROOMS / "depth" / f"{name}.png"))[::4, ::4],
        "labels": np.array(labels)[::4, ::4],
        "gt": (np.array(labels)[::4, ::4] <= 3).astype(np.uint8) * 255,
    }
    files = {}
    for part, picture in pictures.items():
        Image.fromarray(picture).save(buffer := io.BytesIO(), "PNG")
        files[part] = buffer.getvalue()
    return files


def zipped(folder):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(folder.rglob("*.*")):
            archive.write(path, path.relative_to(folder.parent))
    return buffer.getvalue()


def read_picture(source):
    return np.array(Image.open(io.BytesIO(source) if isinstance(source, bytes) else source))


def box(left, top, right, bottom):
    return {"tool": "box", "points": [[left, top], [right, bottom]]}
