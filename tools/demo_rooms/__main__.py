"""Renders the demo's rooms, and writes their pictures, depth, table and objects."""

import argparse
import json
import zlib
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from tqdm import tqdm

from tools.demo_rooms.depth_sensor import measure_depth
from tools.demo_rooms.layouts import ROOMS
from tools.demo_rooms.outlines import visible_objects
from tools.demo_rooms.photograph import photograph
from tools.demo_rooms.room import CAMERA, SHIPPED
from tools.demo_rooms.tracer import Tracer


def render(names: list[str], folder: Path) -> None:
    for kind in ("rgb", "depth"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    scenes, objects = [], {}
    for name in tqdm(names, unit="room"):
        scene_type, layout = ROOMS[name]
        room, rng = layout(), np.random.default_rng(zlib.crc32(name.encode()))
        tracer = Tracer(room)
        depth = Image.fromarray(measure_depth(room, tracer, rng))
        depth.save(folder / "depth" / f"{name}.png", optimize=True)
        rgb = Image.fromarray(photograph(room, tracer, rng))
        rgb.save(folder / "rgb" / f"{name}.jpg", quality=92, subsampling=0, optimize=True)
        scenes.append({"name": name, "group": name, "scene_type": scene_type, **asdict(CAMERA)})
        objects[name] = visible_objects(room, tracer)
    pd.DataFrame(scenes).to_csv(folder / "scenes.csv", index=False)
    (folder / "objects.json").write_text(json.dumps(objects, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Render the demo project's RGB-D rooms.")
    parser.add_argument("--out", type=Path, default=SHIPPED, help="default: the shipped rooms")
    render(list(ROOMS), parser.parse_args().out)
