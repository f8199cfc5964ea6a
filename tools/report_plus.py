"""Scores volumetric-plus on the published masks, and ablates it on rooms that it never saw.

Run as: python -m tools.report_plus
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from tqdm import tqdm

from pipeline.errors import InputError
from pipeline.formats.depth import DepthOptions
from pipeline.formats.scenes import find_scenes, read_scene
from pipeline.frame import Frame
from pipeline.methods.model import Model
from pipeline.methods.plus import VOLUMETRIC_PLUS
from pipeline.methods.plus.cues import CUES
from pipeline.methods.plus.evidence import Observation
from pipeline.methods.plus.head import Committee, Head
from pipeline.methods.plus.layers import Layers
from pipeline.methods.plus.saliency import saliency_of, sample_of
from pipeline.metrics.dataset import Scores
from pipeline.metrics.scoring import Truth
from pipeline.overlap.fingerprint import fingerprint
from pipeline.stats.folds import assign_folds
from pipeline.stats.intervals import METRIC_LIMITS, mean_estimate
from tools import train_plus
from tools.nyu import NyuScene, class_ids, data_folder, is_among
from tools.plus_training import SEED, train_head
from tools.printing import failing_in_one_line, print_head, print_row, with_interval

COLUMNS = {"f_adaptive": "Adaptive F", "e_adaptive": "Adaptive E", "s": "S", "mae": "MAE"}
_FOLDS = 4


@dataclass(frozen=True, eq=False)
class Question:
    """A test scene. Its map is blacked out where the truth is not `known`."""

    group: str
    seen: Observation
    truth: np.ndarray
    known: np.ndarray | bool = True


@dataclass(frozen=True, eq=False)
class Variant:
    layers: Layers
    mirror: bool = False
    snap: bool = True

    def score(self, question: Question) -> Scores:
        seen = replace(question.seen, features=question.seen.features[: 2 if self.mirror else 1])
        saliency = saliency_of(seen, seen.evidence(self.layers.heads), self.layers, self.snap)
        grey = np.rint(255 * saliency * question.known)
        return Truth(question.truth).score(grey.astype(np.uint8), weighted=False)


def observe(frame: Frame, model: Model, mirror: bool) -> Observation:
    if is_among(fingerprint(frame.rgb), model.scenes):
        raise InputError("the shipped model was trained on one of the test scenes")
    return Observation.of(frame, mirror)


def masked_scenes(folder: Path, model: Model) -> list[Question]:
    """Read as the site and `./run predict` read them."""
    listing = find_scenes(folder)
    if not listing.scenes:
        raise InputError(f"there are no scenes in {folder}: set SALIENCY_TEST_DATA")
    scenes = (read_scene(files, DepthOptions(near="dark")) for files in listing.scenes)
    return [
        Question(scene.group or scene.name, observe(scene.frame, model, mirror=False), scene.truth)
        for scene in scenes
        if scene.truth is not None
    ]


def labelled_scene(scene: NyuScene, model: Model) -> Question:
    """Salient is what the heads were taught to find. What was taught as a half is not known."""
    frame = scene.frame()
    seen = observe(frame, model, mirror=True)
    classes = train_plus.cell_classes(scene.labels(), seen.view)
    share = train_plus.salient_share(classes, seen.view.points, class_ids(scene.folder))
    truth, known = (
        cv2.resize(255 * part.astype(np.uint8), frame.shape[::-1]) > 127
        for part in (share == 1, (classes > 0) & (share != 0.5))
    )
    return Question(scene.group, seen, truth, known)


def adapted_to(questions: Sequence[Question]) -> Variant:
    assert VOLUMETRIC_PLUS.shipped_model
    samples = [sample_of(q.seen, q.truth, SEED, VOLUMETRIC_PLUS.shipped_model) for q in questions]
    groups = [question.group for question in questions]
    return Variant(Layers.of(VOLUMETRIC_PLUS.fit(samples, groups, SEED)))


def cross_validated(questions: Sequence[Question]) -> list[Scores]:
    folds = assign_folds([question.group for question in questions], _FOLDS, SEED)
    dealt = list(zip(questions, folds, strict=True))
    adapted = {fold: adapted_to([q for q, f in dealt if f != fold]) for fold in set(folds)}
    return [adapted[fold].score(question) for question, fold in dealt]


def report_masks(shipped: Layers, metric: Sequence[Question], relative: Sequence[Question]) -> None:
    rooms = {question.group for question in relative}
    adapted = adapted_to([question for question in metric if question.group not in rooms])
    print_head("Masks", "Model", "Scenes", *COLUMNS.values())
    for masks, model, questions, scores in (
        ("nyu-masks", "shipped", metric, map(Variant(shipped).score, metric)),
        ("nyu-masks", f"adapted, {_FOLDS}-fold", metric, cross_validated(metric)),
        ("nyu-masks-8bit", "shipped", relative, map(Variant(shipped).score, relative)),
        ("nyu-masks-8bit", "adapted to nyu-masks", relative, map(adapted.score, relative)),
    ):
        groups = [question.group for question in questions]
        print_row(masks, model, len(groups), *(_mean(c, groups, 3) for c in _table(scores).T))


def ablations(shipped: Layers, training: Sequence[NyuScene]) -> dict[str, tuple[Variant, str]]:
    """Each variant, with the name of the one from which it differs in a single part."""
    whole, plain, one = "Shipped", "No tie-breaker", "One head of the four"
    members = cast(list[Head], list(shipped.heads.members))
    variants = {
        whole: (Variant(shipped), whole),
        "No snapping": (Variant(shipped, snap=False), whole),
        "With the mirror image": (Variant(shipped, mirror=True), whole),
        plain: (Variant(replace(shipped, heads=Committee(members))), whole),
        one: (Variant(replace(shipped, heads=Committee(members[:1]))), plain),
    }
    head = train_head(train_plus.examples_from(training), 0, train_plus.SCHEDULE, without=CUES)
    variants["One head, no 3D cues"] = Variant(replace(shipped, heads=Committee([head]))), one
    return variants


def report_ablations(
    title: str, variants: dict[str, tuple[Variant, str]], questions: Iterable[Question]
) -> None:
    groups, scores = [], defaultdict(list)
    for question in questions:
        groups.append(question.group)
        for name, (variant, _) in variants.items():
            scores[name].append(variant.score(question))
    print(f"\n{title}: {len(groups)} scenes of {len(set(groups))} rooms.")
    print_head("Variant", *COLUMNS.values(), "Change in MAE")
    for name, (_, parent) in variants.items():
        table = _table(scores[name])
        added = table[:, -1] - _table(scores[parent])[:, -1]
        change = _mean(added, groups, 4, (-1, 1)) if name != parent else ""
        print_row(name, *(f"{mean:.3f}" for mean in table.mean(axis=0)), change)


def _table(scores: Iterable[Scores]) -> np.ndarray:
    return np.array([[scene.value(key) for key in COLUMNS] for scene in scores])


def _mean(
    values: np.ndarray, groups: list[str], digits: int, limits: tuple[float, float] = METRIC_LIMITS
) -> str:
    return with_interval(mean_estimate(values.tolist(), groups, limits), digits)


@failing_in_one_line()
def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="holds nyu/")
    parser.add_argument("--no-ablation", action="store_true", help="skip the part that retrains")
    options = parser.parse_args(arguments)
    model = VOLUMETRIC_PLUS.shipped_model
    assert model
    shipped = Layers.of(model)
    metric = masked_scenes(options.data / "nyu-masks", model)
    report_masks(shipped, metric, masked_scenes(options.data / "nyu-masks-8bit", model))
    if not options.no_ablation:
        training, held_out = train_plus.split_rooms(options.data / "nyu")
        variants = ablations(shipped, training)
        scenes = (labelled_scene(s, model) for s in tqdm(held_out, "Testing", disable=None))
        report_ablations("NYU's labels in the held-out rooms", variants, scenes)


if __name__ == "__main__":
    main()
