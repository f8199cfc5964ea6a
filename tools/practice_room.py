"""Makes the practice round's pictures from a demo room: python -m tools.practice_room"""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from pipeline.formats.depth import colourise
from pipeline.outlines import rasterise

ROOT = Path(__file__).parents[1]
ROOMS, ROOM = ROOT / "saliency_web" / "demo" / "rooms", "living-room-1"


def main() -> None:
    rgb = np.array(Image.open(ROOMS / "rgb" / f"{ROOM}.jpg"))
    millimetres = np.array(Image.open(ROOMS / "depth" / f"{ROOM}.png"))
    objects = json.loads((ROOMS / "objects.json").read_text())[ROOM]
    objects.sort(key=lambda found: -found["appeal"])

    def keeping(kept: list[dict]) -> np.ndarray:
        regions = [{"tool": "polygon", "points": found["outline"]} for found in kept]
        return rgb * rasterise(regions, *rgb.shape[1::-1])[..., None]

    pictures = {
        "room": rgb,
        "depth": colourise(np.where(millimetres > 0, millimetres / 1000, np.nan)),
        # They span the scale: the main furniture, then the least telling things.
        "summary-1": keeping(objects[:3]),
        "summary-2": keeping(objects[-2:]),
    }
    for name, pixels in pictures.items():
        path = ROOT / "static" / "practice" / f"{name}.jpg"
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(path, quality=88)


if __name__ == "__main__":
    main()
