"""Scene classification on NYU's official split, from whole pictures and from summaries."""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from pipeline.errors import InputError
from pipeline.methods.method import Method
from pipeline.methods.model import Model
from pipeline.methods.registry import method_named
from pipeline.overlap.fingerprint import fingerprint
from pipeline.scene_types import CLASSIFIERS, Classifier
from pipeline.scene_types.nyu_types import CLASSIFIER, shipped_model
from pipeline.stats.intervals import METRIC_LIMITS, mean_estimate
from pipeline.summary import kept_pixels
from tools.nyu import NyuScene, data_folder, is_among, nyu_scenes
from tools.printing import failing_in_one_line, print_head, print_row, with_interval

SEED = 0


def split_scenes(folder: Path, training_split: str) -> tuple[list[NyuScene], list[NyuScene]]:
    """The scenes of that split, and those of all other rooms."""
    scenes = nyu_scenes(folder)
    splits = pd.read_csv(folder / "scenes.csv")["split"]
    training = [s for s, split in zip(scenes, splits, strict=True) if split == training_split]
    rooms = {scene.group for scene in training}
    return training, [scene for scene in scenes if scene.group not in rooms]


def fair_to_all(
    scenes: list[NyuScene], methods: Sequence[Method], is_shipped: bool
) -> list[NyuScene]:
    """The scenes that every method can run on, from rooms that no model has learnt from."""
    learnt = {name: known for method in methods for name, known in _learnt_from(method)}
    if is_shipped:
        learnt["the shipped classifier"] = shipped_model().scenes
    prints = {scene: fingerprint(scene.frame().rgb) for scene in scenes} if learnt else {}
    for name, known in learnt.items():
        rooms = {scene.group for scene in prints if is_among(prints[scene], known)}
        scenes = _keep(scenes, [s.group not in rooms for s in scenes], f"{name} knows their rooms")
    if any(method.uses_depth for method in methods):
        scenes = _keep(scenes, [scene.has("depth") for scene in scenes], "they have no depth")
    return scenes


def _learnt_from(method: Method) -> Iterator[tuple[str, tuple[str, ...]]]:
    if method.shipped_model:
        yield method.name, method.shipped_model.scenes
    for name in method.upstream:
        yield from _learnt_from(method_named(name))


def _keep(scenes: list[NyuScene], is_kept: list[bool], why_not: str) -> list[NyuScene]:
    if not any(is_kept):
        raise InputError(f"no test scenes are left, because {why_not}: try --train-on")
    if not all(is_kept):
        print(f"Left out of every row: {is_kept.count(False)} test scenes, because {why_not}.")
    return [scene for scene, kept in zip(scenes, is_kept, strict=True) if kept]


def report(
    models: Mapping[Classifier, Model], test: Sequence[NyuScene], methods: Sequence[Method]
) -> None:
    learnt = next(iter(models.values()))
    commonest = learnt.arrays["types"][learnt.arrays["counts"].argmax()]

    # For each scene: whether each classifier was right, then the share of pixels kept.
    rows: dict[str, list[list[float]]] = defaultdict(list)
    for scene in tqdm(test, "testing", disable=None):
        frame = scene.frame()
        masks = {"whole picture": np.ones(frame.shape, bool)}
        masks |= {method.name: kept_pixels(method.predict(frame), "adaptive") for method in methods}
        for name, mask in masks.items():
            shown = frame.rgb * mask[..., None]
            answers = [c.classify(model, [c.describe(shown)])[0] for c, model in models.items()]
            rows[name].append([*(answer == scene.scene_type for answer in answers), mask.mean()])
        rows[f"always {commonest}"].append([scene.scene_type == commonest] * len(models) + [0.0])

    groups = [scene.group for scene in test]
    print(f"Accuracy (95% interval) after training on {learnt.card['Scenes']} pictures.")
    print(f"Tested on {len(test)} scenes of {len(set(groups))} other rooms.")
    print_head("Shown", *(classifier.title for classifier in models), "Pixels kept")
    for name, outcomes in rows.items():
        *hits, shares = zip(*outcomes, strict=True)
        accuracies = (mean_estimate(column, groups, METRIC_LIMITS) for column in hits)
        print_row(name, *map(with_interval, accuracies), f"{np.mean(shares):.0%}")


def _trained(classifier: Classifier, scenes: Sequence[NyuScene]) -> Model:
    progress = tqdm(scenes, f"training {classifier.name}", disable=None)
    descriptions = [classifier.describe_for_training(scene.frame().rgb) for scene in progress]
    types, groups = [scene.scene_type for scene in scenes], [scene.group for scene in scenes]
    return classifier.fit(descriptions, types, groups, SEED)


@failing_in_one_line()
def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", metavar="METHOD", help="whose summaries to test")
    parser.add_argument("--limit", type=int, metavar="N", help="test on N scenes drawn at random")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--classifier", choices=CLASSIFIERS, help="only this one")
    which.add_argument("--shipped", action="store_true", help="test the shipped model, as it is")
    parser.add_argument(
        "--train-on",
        choices=("train", "test"),
        default="train",
        help="test swaps the splits, for a method that learnt from the official test split",
    )
    options = parser.parse_args(arguments)
    if options.limit is not None and options.limit < 1:
        parser.error("--limit must be at least 1")
    methods = [method_named(name) for name in options.methods]
    training, test = split_scenes(data_folder() / "nyu", options.train_on)
    test = fair_to_all(test, methods, options.shipped)
    drawn = np.random.default_rng(SEED).permutation(len(test))[: options.limit]
    if options.shipped:
        models = {CLASSIFIER: shipped_model()}
    else:
        chosen = [c for c in CLASSIFIERS.values() if options.classifier in (None, c.name)]
        models = {classifier: _trained(classifier, training) for classifier in chosen}
    report(models, [test[n] for n in drawn], methods)


if __name__ == "__main__":
    main()
