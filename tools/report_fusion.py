"""Prints Table 1 and Figure 6b of Desingh et al. (2013) for the masks in nyu-masks.

Run as: python -m tools.report_fusion
"""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from pipeline.methods.desingh import ALL_INPUTS, COLOUR_METHODS, FEATURE_STEPS, FUSIONS, NO_DEPTH
from pipeline.methods.method import DEFINES, Method
from pipeline.methods.model import Model
from pipeline.methods.registry import METHODS
from pipeline.metrics.scoring import Truth
from pipeline.overlap.fingerprint import fingerprint
from pipeline.stats.folds import assign_folds
from pipeline.stats.intervals import mean_estimate
from tools.nyu import data_folder, is_among, nyu_scenes
from tools.printing import failing_in_one_line, print_head, print_row, with_interval
from tools.train_fusion import SEED, train_on_furniture

FOLDS = 4


class MaskedScenes:
    """Scores methods on a folder of NYU frames with masks. Results are one AUC a scene."""

    def __init__(self, folder: Path) -> None:
        scenes = nyu_scenes(folder, "depth", "gt")
        self.frames = [scene.frame() for scene in scenes]
        self.masks = [scene.mask() for scene in scenes]
        self.groups = [scene.group for scene in scenes]

    def score(
        self, method: Method, model: Model | None = None, inputs: str | None = None
    ) -> np.ndarray:
        """With the given model or the one shipped for these masks' question.

        It must not have seen these scenes.
        """
        if method.other_models:
            model = model or method.shipped_model_for({"question": DEFINES})
        if model and any(is_among(fingerprint(f.rgb), model.scenes) for f in self.frames):
            sys.exit(f"{method.name} was trained on some of the scenes that would score it")
        given = {"inputs": inputs} if inputs else {}
        return self._aucs(method.predict(frame, given, model) for frame in self.frames)

    def cross_validate(self, method: Method, inputs: str) -> np.ndarray:
        """Each scene's map comes from a model trained and tuned on the other folds alone."""
        given = {"inputs": inputs}
        samples = [
            method.sample(frame, mask, SEED, given)
            for frame, mask in zip(self.frames, self.masks, strict=True)
        ]
        folds = assign_folds(self.groups, FOLDS, SEED)
        models = {}
        for held in set(folds):
            rest = [scene for scene, fold in enumerate(folds) if fold != held]
            groups = [self.groups[scene] for scene in rest]
            models[held] = method.fit([samples[scene] for scene in rest], groups, SEED, given)
        return self._aucs(
            method.predict(frame, given, models[fold])
            for frame, fold in zip(self.frames, folds, strict=True)
        )

    def print_means(self, label: str, *columns: np.ndarray) -> None:
        estimates = [mean_estimate(column.tolist(), self.groups) for column in columns]
        print_row(label, *map(with_interval, estimates))

    def _aucs(self, maps: Iterable[np.ndarray]) -> np.ndarray:
        pairs = zip(maps, self.masks, strict=True)
        return np.array([Truth(mask).score(grey, weighted=False).auc for grey, mask in pairs])


def table_1(scenes: MaskedScenes) -> None:
    _print_title(
        "Table 1",
        *("Method", "Alone", "Fused, question=defines", "Gain"),
        *(f"Fused, {FOLDS} folds", "Gain", f"No depth, {FOLDS} folds"),
    )
    for colour, fusion in zip(COLOUR_METHODS.values(), FUSIONS, strict=True):
        alone, default = scenes.score(colour), scenes.score(fusion)
        folded, control = (scenes.cross_validate(fusion, i) for i in (ALL_INPUTS, NO_DEPTH))
        scenes.print_means(
            colour.name, alone, default, default - alone, folded, folded - alone, control
        )
    _print_title("3D saliency and the baselines", "Method", "Alone")
    for name in ("depth3d", "centre-prior", "nearness"):
        scenes.print_means(name, scenes.score(METHODS[name]))


def figure_6b(scenes: MaskedScenes) -> None:
    _print_title(f"Figure 6b: fusion-rc, {FOLDS} folds", "Inputs", "Fused", "Gain over rc")
    alone = scenes.score(METHODS["rc"])
    for inputs, label in FEATURE_STEPS:
        fused = scenes.cross_validate(METHODS["fusion-rc"], inputs)
        scenes.print_means(label, fused, fused - alone)


def worth_of_depth(scenes: MaskedScenes, training_folder: Path) -> None:
    _print_title("What depth adds to fusion-rc", "Trained", "No depth", "With depth", "Gain")
    fusion = METHODS["fusion-rc"]
    control = train_on_furniture(training_folder, ["rc"], NO_DEPTH)["rc"]
    without, default = scenes.score(fusion, control, NO_DEPTH), scenes.score(fusion)
    scenes.print_means("As with question=defines", without, default, default - without)
    without, folded = (scenes.cross_validate(fusion, i) for i in (NO_DEPTH, ALL_INPUTS))
    scenes.print_means(f"In {FOLDS} folds", without, folded, folded - without)


def _print_title(title: str, *columns: str) -> None:
    print(f"\n{title}")
    print_head(*columns)


@failing_in_one_line()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="real data")
    data = parser.parse_args().data
    scenes = MaskedScenes(data / "nyu-masks")
    count, rooms = len(scenes.groups), len(set(scenes.groups))
    print(f"Mean AUC of {count} scenes in {rooms} rooms, with 95% intervals by resampling rooms.")
    table_1(scenes)
    figure_6b(scenes)
    worth_of_depth(scenes, data / "nyu")


if __name__ == "__main__":
    main()
