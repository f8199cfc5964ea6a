"""Rebuilds the models of `volumetric` and `volume-only` from NYU's labelled frames.

Run as: python -m tools.train_segment_classifier
"""

import argparse
import hashlib
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from pipeline.methods.meena import (
    ALLOWANCE,
    INCEPTION,
    MODELS,
    NON_FURNITURE,
    STRUCTURE,
    SUPERPIXELS,
)
from pipeline.methods.meena.classifier import Head
from pipeline.methods.meena.inception import MASKED_LENGTH, describe
from pipeline.methods.meena.segments import Segments
from pipeline.methods.meena.threshold import f_by_candidate, search_tau
from pipeline.methods.model import Model
from pipeline.overlap.fingerprint import fingerprint
from pipeline.overlap.landmarks import landmarks_of
from pipeline.stats.folds import assign_folds
from tools.nyu import CREDIT, NyuScene, class_ids, data_folder, nyu_scenes
from tools.printing import failing_in_one_line
from tools.segment_head import fit_softmax
from tools.train_fusion import FURNITURE

FOLDS, SEED = 5, 0
UNLABELLED = "unlabelled"
# Walls, floors and ceilings, with what is set into them or lies flat on them.
STRUCTURE_CLASSES = (
    *("wall", "door", "window", "blinds", "curtain", "shower curtain", "picture", "mirror"),
    *("whiteboard", "floor", "floor mat", "ceiling", "otherstructure", UNLABELLED),
)
_LIMITS = np.arange(1, 20) / 20
_LEAST_PIXELS = 600


@dataclass(frozen=True, eq=False)
class Described:
    """One scene's N segments."""

    fingerprint: str
    landmarks: bytes
    volumes: np.ndarray  # N
    overlaps: np.ndarray  # NxC: pixels in each class
    descriptions: np.ndarray  # NxD float16


def described(scene: NyuScene, class_count: int, cache: Path) -> Described:
    """Descriptions are kept in `cache`, and used again while the scene's segments are the same."""
    frame = scene.frame()
    segments = Segments.of(frame, SUPERPIXELS, ALLOWANCE)
    overlaps = segments.overlaps(scene.labels(), class_count)
    key = hashlib.sha256(frame.rgb.tobytes() + segments.labels.tobytes()).hexdigest()[:16]
    stored = cache / f"{scene.name}-{key}.npy"
    if not stored.is_file():
        rows = describe(segments.features.rgb, segments.labels, np.arange(len(overlaps)), True)
        np.save(stored, rows.astype(np.float16))
    return Described(
        fingerprint(frame.rgb), landmarks_of(frame.rgb), segments.volumes, overlaps, np.load(stored)
    )


@dataclass(frozen=True)
class Training:
    scenes: Sequence[Described]
    groups: Sequence[str]
    classes: np.ndarray  # C names

    def volume_only(self) -> Model:
        return self._signed(self._tau([np.ones(len(s.volumes), bool) for s in self.scenes]))

    def volumetric(self) -> Model:
        """Limits, tau and accuracies come from heads that had not seen each scene's room."""
        arrays: dict[str, np.ndarray] = {}
        card = {
            "Classifier": f"{INCEPTION}, frozen, with a linear head on NYU's classes",
            "Structure": f"The classes {', '.join(STRUCTURE_CLASSES)}",
            "Accuracy is": f"The share of labelled pixels, on unseen rooms ({FOLDS} folds)",
        }
        kept = {}
        for context, view in ((False, "masked segment alone"), (True, "with context")):
            fitted, unseen = self._head(self.scenes, context), self._on_unseen_rooms(context)
            named = np.vstack(unseen).argmax(axis=1)[:, None] == np.arange(len(self.classes))
            accuracies = [f"exact class {self._accuracy(named):.1%}"]
            for removes, unwanted in (
                (STRUCTURE, np.isin(self.classes, STRUCTURE_CLASSES)),
                (NON_FURNITURE, ~np.isin(self.classes, FURNITURE)),
            ):
                head = self._with_best_limit(replace(fitted, unwanted=unwanted), unseen)
                arrays |= head.arrays(context, removes)
                kept[context, removes] = [~head.removes(p) for p in unseen]
                right = np.concatenate(kept[context, removes])[:, None] != unwanted
                accuracies.append(f"{removes} or not {self._accuracy(right):.1%}")
            card[f"Accuracy, {view}"] = "; ".join(accuracies)
        searched = self._tau(kept[True, STRUCTURE])
        return self._signed(Model(arrays | searched.arrays, card | searched.card))

    def _head(self, scenes: Sequence[Described], context: bool) -> Head:
        """One that names classes, and as yet removes none."""
        overlaps = np.vstack([scene.overlaps for scene in scenes])
        large = overlaps.sum(axis=1) >= _LEAST_PIXELS
        descriptions = np.vstack([_seen(scene, context) for scene in scenes])
        weights, biases = fit_softmax(descriptions[large], overlaps[large])
        return Head(weights, biases, self.classes, np.zeros(len(biases), bool), np.array(1.0))

    def _on_unseen_rooms(self, context: bool) -> list[np.ndarray]:
        """Each scene's NxC probabilities."""
        placed = list(zip(self.scenes, assign_folds(self.groups, FOLDS, SEED), strict=True))
        heads = {
            held: self._head([scene for scene, fold in placed if fold != held], context)
            for held in tqdm({fold for _, fold in placed}, "Fitting", unit="fold", disable=None)
        }
        return [heads[fold].probabilities(_seen(scene, context)) for scene, fold in placed]

    def _with_best_limit(self, head: Head, unseen: list[np.ndarray]) -> Head:
        def best_f(tried: Head) -> float:
            return np.mean(self._curves([~tried.removes(p) for p in unseen]), axis=0).max()

        return max((replace(head, limit=limit) for limit in _LIMITS), key=best_f)

    def _accuracy(self, right: np.ndarray) -> float:
        """`right` is segments x classes: whether the answer fits the pixels of that class."""
        pixels = np.vstack([scene.overlaps for scene in self.scenes]) * (self.classes != UNLABELLED)
        return pixels[right].sum() / pixels.sum()

    def _curves(self, kept: list[np.ndarray]) -> list[np.ndarray]:
        is_furniture = np.isin(self.classes, FURNITURE)
        to_truth = np.column_stack([~is_furniture, is_furniture])
        return [
            f_by_candidate(scene.volumes * keeps, scene.overlaps @ to_truth)
            for scene, keeps in zip(self.scenes, kept, strict=True)
        ]

    def _tau(self, kept: list[np.ndarray]) -> Model:
        return search_tau(self._curves(kept), self.groups, given_tau=0)

    def _signed(self, model: Model) -> Model:
        about = {
            "Trained on": f"{len(self.scenes)} labelled frames of {CREDIT}",
            "Counted as salient there": f"The classes {', '.join(FURNITURE)}",
            "Rebuilt by": "python -m tools.train_segment_classifier",
        }
        fingerprints = tuple(scene.fingerprint for scene in self.scenes)
        landmarks = tuple(scene.landmarks for scene in self.scenes)
        return Model(model.arrays, about | model.card, fingerprints, landmarks)


def _seen(scene: Described, context: bool) -> np.ndarray:
    return scene.descriptions if context else scene.descriptions[:, :MASKED_LENGTH]


@failing_in_one_line()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="holds nyu/")
    parser.add_argument("--cache", type=Path, help="a folder that keeps Inception's descriptions")
    parser.add_argument("--out", type=Path, default=MODELS, help="the folder for the two models")
    arguments = parser.parse_args()
    folder = arguments.data / "nyu"
    scenes, ids = nyu_scenes(folder, "depth", "labels"), class_ids(folder)
    classes = np.array([UNLABELLED, *sorted(ids, key=ids.__getitem__)])
    with tempfile.TemporaryDirectory() as scratch:
        cache = arguments.cache or Path(scratch)
        cache.mkdir(parents=True, exist_ok=True)
        progress = tqdm(scenes, "Describing", unit="scene", disable=None)
        examples = [described(scene, len(classes), cache) for scene in progress]
    training = Training(examples, [scene.group for scene in scenes], classes)
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name, model in (
        ("volume-only", training.volume_only()),
        ("volumetric", training.volumetric()),
    ):
        model.save(arguments.out / f"{name}.npz")
        print(name, *(f"  {label}: {value}" for label, value in model.card.items()), sep="\n")


if __name__ == "__main__":
    main()
