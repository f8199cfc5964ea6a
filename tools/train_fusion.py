"""Rebuilds the fusion methods' default models from NYU's labelled frames, furniture being salient.

Run as: python -m tools.train_fusion
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from pipeline.methods.desingh import ALL_INPUTS, COLOUR_METHODS, FUSIONS
from pipeline.methods.desingh.fusion import Sample, fit, sample_described
from pipeline.methods.desingh.inputs import Description
from pipeline.methods.model import Model
from pipeline.overlap.fingerprint import fingerprint
from pipeline.overlap.landmarks import landmarks_of
from tools.nyu import CREDIT, class_ids, data_folder, nyu_scenes
from tools.printing import failing_in_one_line

SEED = 0
# Spelt as in the data set's list of classes.
FURNITURE = (
    *("bathtub", "bed", "bookshelf", "cabinet", "chair", "counter", "desk", "dresser"),
    *("night stand", "otherfurniture", "pillow", "refridgerator", "shelves", "sink", "sofa"),
    *("table", "toilet"),
)


def train_on_furniture(
    folder: Path, colour_methods: Sequence[str], inputs: str = ALL_INPUTS
) -> dict[str, Model]:
    """A model for each 2D method, from the frames in `folder` that have depth and labels."""
    scenes = nyu_scenes(folder, "depth", "labels")
    ids = class_ids(folder)
    furniture = [ids[name] for name in FURNITURE]
    samples: dict[str, list[Sample]] = {name: [] for name in colour_methods}
    fingerprints, landmarks = [], []
    for scene in tqdm(scenes, "Sampling", unit="scene", disable=None):
        frame, truth = scene.frame(), np.isin(scene.labels(), furniture)
        described = Description(frame, inputs)
        fingerprints.append(fingerprint(frame.rgb))
        landmarks.append(landmarks_of(frame.rgb))
        for name in colour_methods:
            colour_map = COLOUR_METHODS[name].predict(frame)
            samples[name].append(sample_described(described, colour_map, truth, SEED))

    about = {
        "Trained on": f"Labelled frames of {CREDIT}",
        "Counted as salient": f"The classes {', '.join(FURNITURE)}",
        "Rebuilt by": "python -m tools.train_fusion",
    }
    models = {}
    for name in tqdm(colour_methods, "Fitting", unit="model", disable=None):
        fitted = fit(samples[name], [scene.group for scene in scenes], SEED, inputs, name)
        models[name] = Model(
            fitted.arrays, about | fitted.card, tuple(fingerprints), tuple(landmarks)
        )
    return models


@failing_in_one_line()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="holds nyu/")
    models = train_on_furniture(parser.parse_args().data / "nyu", list(COLOUR_METHODS))
    for method, model in zip(FUSIONS, models.values(), strict=True):
        assert method.default_model
        model.save(method.default_model)
        error = model.card["Validation mean squared error"]
        print(f"{method.name}: C {model.card['C']}, gamma {model.card['Gamma']}, error {error}")


if __name__ == "__main__":
    main()
