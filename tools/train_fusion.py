"""Rebuilds the fusion methods' shipped models, one for each question.

Those for `defines` learn the furniture in NYU's labelled frames. Those for `attracts` learn the
masks that salient-object gives NLPR's frames.

Run as: python -m tools.train_fusion
"""

import argparse
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from pipeline.errors import InputError
from pipeline.formats.depth import MILLIMETRES, DepthOptions, DepthSettings, to_metres
from pipeline.formats.pictures import MASK_THRESHOLD, encode_png, read_grey
from pipeline.formats.scenes import find_scenes, read_scene
from pipeline.frame import Frame
from pipeline.methods.desingh import ALL_INPUTS, COLOUR_METHODS, FUSIONS
from pipeline.methods.desingh.fusion import Sample, fit, sample_described
from pipeline.methods.desingh.inputs import Description
from pipeline.methods.method import ATTRACTS, DEFINES, QUESTIONS
from pipeline.methods.model import Model
from pipeline.methods.registry import method_named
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
LABELLER = "salient-object"
NLPR_CREDIT = "NLPR (Peng, Li, Xiong, Hu and Ji, 2014)"

# A frame, its mask and its group.
Example = tuple[Frame, np.ndarray, str]


def train_on_furniture(
    folder: Path, colour_methods: Sequence[str], inputs: str = ALL_INPUTS
) -> dict[str, Model]:
    """A model for each 2D method, from the frames in `folder` that have depth and labels."""
    ids = class_ids(folder)
    furniture = [ids[name] for name in FURNITURE]
    scenes = tqdm(nyu_scenes(folder, "depth", "labels"), "Sampling", unit="scene", disable=None)
    examples = ((s.frame(), np.isin(s.labels(), furniture), s.group) for s in scenes)
    about = {
        "Trained on": f"Labelled frames of {CREDIT}",
        "Counted as salient": f"The classes {', '.join(FURNITURE)}",
    }
    return _train(examples, colour_methods, inputs, about)


def train_on_salient_objects(
    folder: Path, masks: Path, colour_methods: Sequence[str]
) -> dict[str, Model]:
    """A model for each 2D method, from NLPR's frames in `folder` and their model-labelled masks.

    `masks` keeps LABELLER's map of each frame as NAME.png. Those that it lacks are made.
    """
    about = {
        "Trained on": f"Frames of {NLPR_CREDIT}",
        "Counted as salient": f"Model-labelled: where {LABELLER}'s map is above {MASK_THRESHOLD}",
        "Depth": "By turns in metres, as 8-bit distance and as 8-bit disparity",
    }
    return _train(_labelled(folder, masks), colour_methods, ALL_INPUTS, about)


def _labelled(folder: Path, masks: Path) -> Iterator[Example]:
    options = DepthOptions(MILLIMETRES)
    listing = find_scenes(folder, with_truth=False)
    if listing.problems:
        raise InputError(str(listing.problems[0]))
    masks.mkdir(parents=True, exist_ok=True)
    for number, files in enumerate(tqdm(listing.scenes, "Sampling", unit="scene", disable=None)):
        frame, stored = read_scene(files, options).frame, masks / f"{files.name}.png"
        if not stored.is_file():
            stored.write_bytes(encode_png(method_named(LABELLER).predict(frame)))
        # Frames whose names start with the same number were taken on one outing.
        group = files.name.split("_")[0]
        yield with_depth_form(frame, number), read_grey(stored) > MASK_THRESHOLD, group


def with_depth_form(frame: Frame, turn: int) -> Frame:
    """By turns the frame as it is, or as 8-bit distance or disparity would give it.

    The salient-object benchmarks mostly come in those two forms, and a sensor in the first.
    """
    if turn % 3 == 0:
        return frame
    is_disparity = turn % 3 == 2
    values = frame.require_depth() ** (-1 if is_disparity else 1)
    low, high = np.nanmin(values), np.nanmax(values)
    levels = np.nan_to_num(np.rint(255 * (values - low) / (high - low))).astype(np.uint8)
    depth = to_metres(levels, DepthSettings(None, "bright" if is_disparity else "dark"))
    return replace(frame, depth=np.where(np.isnan(values), np.nan, depth))


def _train(
    examples: Iterable[Example], colour_methods: Sequence[str], inputs: str, about: dict[str, str]
) -> dict[str, Model]:
    samples: dict[str, list[Sample]] = {name: [] for name in colour_methods}
    groups, fingerprints, landmarks = [], [], []
    for frame, truth, group in examples:
        described = Description(frame, inputs)
        groups.append(group)
        fingerprints.append(fingerprint(frame.rgb))
        landmarks.append(landmarks_of(frame.rgb))
        for name in colour_methods:
            colour_map = COLOUR_METHODS[name].predict(frame)
            samples[name].append(sample_described(described, colour_map, truth, SEED))

    models = {}
    for name in tqdm(colour_methods, "Fitting", unit="model", disable=None):
        fitted = fit(samples[name], groups, SEED, inputs, name)
        card = about | {"Rebuilt by": "python -m tools.train_fusion"} | fitted.card
        models[name] = Model(fitted.arrays, card, tuple(fingerprints), tuple(landmarks))
    return models


def _save(models: dict[str, Model], question: str) -> None:
    for method, model in zip(FUSIONS, models.values(), strict=True):
        file = method.shipped_file({"question": question})
        assert file
        if question == ATTRACTS:  # the features' scales were chosen on the other model's scenes
            tuned_on = method.shipped_model_for({"question": DEFINES})
            assert tuned_on
            model = replace(model, scenes=(*model.scenes, *tuned_on.scenes))
        model.save(file)
        error = model.card["Validation mean squared error"]
        chosen = f"C {model.card['C']}, gamma {model.card['Gamma']}"
        print(f"{method.name}, {question}: {chosen}, error {error}")


@failing_in_one_line()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", nargs="?", type=Path, default=data_folder(), help="holds nyu/ and nlpr/train/"
    )
    parser.add_argument("--only", choices=QUESTIONS, help="leave the other question's models")
    parser.add_argument("--masks", type=Path, help=f"a folder that keeps {LABELLER}'s maps")
    arguments, names = parser.parse_args(), list(COLOUR_METHODS)
    if arguments.only != ATTRACTS:
        _save(train_on_furniture(arguments.data / "nyu", names), DEFINES)
    if arguments.only != DEFINES:
        with tempfile.TemporaryDirectory() as scratch:
            frames, masks = arguments.data / "nlpr" / "train", arguments.masks or Path(scratch)
            _save(train_on_salient_objects(frames, masks, names), ATTRACTS)


if __name__ == "__main__":
    main()
