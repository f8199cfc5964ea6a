"""Prints Table I, Figure 4 and Table VII of Meena et al. (2024) for NYU's frames.

Run as: python -m tools.report_meena
"""

import argparse
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from pipeline.frame import Frame
from pipeline.methods.meena import NON_FURNITURE
from pipeline.methods.meena.ablations import Comparison, merging_comparison, superpixel_comparison
from pipeline.methods.registry import METHODS
from pipeline.metrics.scoring import Truth
from pipeline.overlap.fingerprint import fingerprint
from pipeline.stats.folds import assign_folds
from pipeline.stats.intervals import Estimate, estimate, mean_estimate
from tools.nyu import NyuScene, data_folder, is_among, nyu_scenes
from tools.printing import failing_in_one_line, print_head, print_row, with_interval

# The segmentation's constants were chosen on the first of these folds of the labelled frames.
_FOLDS, _SEED = 5, 0
_SALIENCY_ROWS: dict[str, tuple[str, dict[str, object]]] = {
    "rc": ("rc", {}),
    "nearness": ("nearness", {}),
    "volume-only": ("volume-only", {}),
    "volumetric": ("volumetric", {}),
    "volumetric, context=false": ("volumetric", {"context": False}),
    "volumetric, removes=non-furniture": ("volumetric", {"removes": NON_FURNITURE}),
}
_SALIENCY_COLUMNS = {"f_adaptive": "Adaptive F", "e_adaptive": "Adaptive E", "s": "S", "mae": "MAE"}


def untuned_scenes(folder: Path) -> list[NyuScene]:
    scenes = nyu_scenes(folder, "depth", "labels")
    folds = assign_folds([scene.group for scene in scenes], _FOLDS, _SEED)
    return [scene for scene, fold in zip(scenes, folds, strict=True) if fold]


def segmentation_table(
    title: str, compare: Callable[[Frame, np.ndarray], Comparison], scenes: Sequence[NyuScene]
) -> None:
    """With two rows, a third gives their difference, paired by scene."""
    results = [compare(s.frame(), s.labels()) for s in tqdm(scenes, title, disable=None)]
    values = {row: np.array([list(r[row].values()) for r in results]) for row in results[0]}
    if len(values) == 2:
        first, second = values.values()
        values["Difference"] = second - first
    groups = [scene.group for scene in scenes]
    rows = {
        row: [mean_estimate(column.tolist(), groups) for column in table.T]
        for row, table in values.items()
    }
    _print_table(title, groups, ("BDE, pixels", "VOI, bits", "Segments"), rows, digits=2)


def saliency_table(scenes: Sequence[NyuScene]) -> None:
    frames, groups = [scene.frame() for scene in scenes], [scene.group for scene in scenes]
    truths = [Truth(scene.mask()) for scene in scenes]
    rows = {}
    for row, (name, given) in tqdm(_SALIENCY_ROWS.items(), "Table VII", disable=None):
        method = METHODS[name]
        known = method.shipped_model.scenes if method.shipped_model else ()
        if any(is_among(fingerprint(frame.rgb), known) for frame in frames):
            sys.exit(f"{name} was trained on some of the scenes that would score it")
        maps = (method.predict(frame, given) for frame in frames)
        scores = [truth.score(grey, False) for truth, grey in zip(truths, maps, strict=True)]
        estimates = estimate(scores, groups)
        rows[row] = [estimates[key] for key in _SALIENCY_COLUMNS]
    _print_table("Table VII", groups, tuple(_SALIENCY_COLUMNS.values()), rows, digits=3)


def _print_table(
    title: str,
    groups: Sequence[str],
    columns: Sequence[str],
    rows: Mapping[str, Sequence[Estimate]],
    digits: int,
) -> None:
    print(f"\n{title}: {len(groups)} frames of {len(set(groups))} rooms, with 95% intervals")
    print_head("", *columns)
    for row, estimates in rows.items():
        print_row(row, *(with_interval(found, digits) for found in estimates))


@failing_in_one_line()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="real data")
    parser.add_argument("--only", choices=("segmentation", "saliency"), help="leave out the other")
    arguments = parser.parse_args()
    if arguments.only != "saliency":
        scenes = untuned_scenes(arguments.data / "nyu")
        segmentation_table("Table I", superpixel_comparison, scenes)
        segmentation_table("Figure 4", merging_comparison, scenes)
    if arguments.only != "segmentation":
        saliency_table(nyu_scenes(arguments.data / "nyu-masks", "depth", "gt"))


if __name__ == "__main__":
    main()
