"""Rebuilds the shipped scene classifier from NYU's frames, whole and as summaries.

Run as: python -m tools.train_scene_types
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from pipeline.methods.model import Model
from pipeline.overlap.fingerprint import fingerprint
from pipeline.overlap.landmarks import landmarks_of
from pipeline.scene_types.nyu_types import CLASSIFIER, MODEL_FILE
from tools.nyu import CREDIT, data_folder, nyu_scenes
from tools.printing import failing_in_one_line
from tools.train_plus import SEED, split_rooms


def rebuild(folder: Path) -> Model:
    """Learns from every room but those that volumetric-plus holds out, which so test both."""
    held_out = {scene.group for scene in split_rooms(folder)[1]}
    scenes = [scene for scene in nyu_scenes(folder) if scene.group not in held_out]
    descriptions, fingerprints, landmarks = [], [], []
    for scene in tqdm(scenes, "Describing", disable=None):
        rgb = scene.frame().rgb
        descriptions.append(CLASSIFIER.describe_for_training(rgb))
        fingerprints.append(fingerprint(rgb))
        landmarks.append(landmarks_of(rgb))
    types, groups = [scene.scene_type for scene in scenes], [scene.group for scene in scenes]
    model = CLASSIFIER.fit(descriptions, types, groups, SEED)
    card = {
        "Trained on": f"{len(scenes)} frames of {CREDIT}, whole and as summaries",
        **model.card,
        "Rooms held out": len(held_out),
        "Frames of each type": dict(Counter(types).most_common()),
        "Rebuilt by": "python -m tools.train_scene_types",
    }
    return Model(model.arrays, card, tuple(fingerprints), tuple(landmarks))


@failing_in_one_line()
def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="holds nyu/")
    parser.add_argument("--out", type=Path, default=MODEL_FILE)
    options = parser.parse_args(arguments)
    rebuild(options.data / "nyu").save(options.out)
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    main()
