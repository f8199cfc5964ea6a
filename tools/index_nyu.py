"""Rebuilds the index of NYU's rooms and labelled frames, by which shipped models know their own.

Run as: python -m tools.index_nyu
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from pipeline.overlap.fingerprint import fingerprint
from pipeline.overlap.landmarks import landmarks_of
from pipeline.overlap.nyu_frames import FRAME_COUNT, INDEX, NyuIndex
from tools.nyu import data_folder, nyu_scenes
from tools.printing import failing_in_one_line


def build_index(folder: Path) -> NyuIndex:
    """A run of frames that the folder lacks counts as one room, which keeps too much together
    rather than too little."""
    groups = {int(scene.name): scene.group for scene in nyu_scenes(folder)}
    starts = [n for n in range(1, FRAME_COUNT + 1) if n == 1 or groups.get(n) != groups.get(n - 1)]
    numbers, fingerprints, landmarks = [], [], []
    for scene in tqdm(nyu_scenes(folder, "labels"), "Indexing", unit="scene", disable=None):
        rgb = scene.frame().rgb
        numbers.append(int(scene.name))
        fingerprints.append(fingerprint(rgb))
        landmarks.append(landmarks_of(rgb))
    return NyuIndex(starts, numbers, fingerprints, tuple(landmarks))


@failing_in_one_line()
def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="holds nyu/")
    parser.add_argument("--out", type=Path, default=INDEX)
    options = parser.parse_args(arguments)
    build_index(options.data / "nyu").save(options.out)
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    main()
