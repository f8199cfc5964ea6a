"""Measures the first click of one-click selection on NYU's beds: python -m tools.report_selection

It takes the first bedroom frame of each room. Every second room is for trying out rules, so only
the others are scored. Encodings are kept in the folder that is given, if any.
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage

from pipeline.backbones import sam
from tools.nyu import NyuScene, class_ids, data_folder, nyu_scenes
from tools.printing import failing_in_one_line, print_head, print_row

ROOMS = 17
LEAST_BED_SHARE, LEAST_OTHER_SHARE = 0.08, 0.01
BED_CLICKS, OTHER_OBJECTS = 3, 2
NO_OBJECTS = ("wall", "floor", "ceiling", "otherstructure", "otherfurniture", "otherprop")


def bedrooms() -> list[NyuScene]:
    bed = class_ids(data_folder() / "nyu")["bed"]
    first: dict[str, NyuScene] = {}
    for scene in nyu_scenes(data_folder() / "nyu", "labels"):
        if scene.scene_type == "bedroom" and (scene.labels() == bed).mean() > LEAST_BED_SHARE:
            first.setdefault(scene.group, scene)
    return list(first.values())[:ROOMS]


def trials(scene: NyuScene) -> Iterator[tuple[str, np.ndarray, sam.Click]]:
    """Yields clicks on the bed and on the largest other objects, each with the object's mask.

    An object is a class's largest connected part. Its first click is its innermost point, and the
    others are drawn from those at least a third as far inside.
    """
    labels, parts = scene.labels(), {}
    for name, number in class_ids(scene.folder).items():
        numbered, count = ndimage.label(labels == number)
        if count and name not in NO_OBJECTS:
            parts[name] = numbered == 1 + np.bincount(numbered.ravel())[1:].argmax()
    others = [name for name in parts if name != "bed" and parts[name].mean() > LEAST_OTHER_SHARE]
    others.sort(key=lambda name: -parts[name].sum())
    for name in ["bed", *others[:OTHER_OBJECTS]]:
        inside = ndimage.distance_transform_edt(np.pad(parts[name], 1))[1:-1, 1:-1]
        drawn = np.random.default_rng(0).choice(np.flatnonzero(inside > inside.max() / 3), 2)
        for at in [inside.argmax(), *drawn][: BED_CLICKS if name == "bed" else 1]:
            row, column = divmod(int(at), inside.shape[1])
            yield name, parts[name], (column + 0.5, row + 0.5, True)


def main(folder: Path) -> None:
    overlaps, scored = defaultdict(list), bedrooms()[1::2]
    for scene in scored:
        if not (file := folder / f"{scene.name}.npy").exists():
            np.save(file, sam.encode(scene.frame().rgb))
        for name, truth, click in trials(scene):
            region = sam.select(np.load(file), truth.shape, [click])
            kind = "Beds" if name == "bed" else "Other objects"
            overlaps[kind].append((region & truth).sum() / (region | truth).sum())
    print_head(f"{len(scored)} rooms", "Clicks", "Mean IoU", "IoU of 0.75 or more")
    for kind, found in overlaps.items():
        print_row(kind, len(found), f"{np.mean(found):.3f}", sum(iou >= 0.75 for iou in found))


if __name__ == "__main__":
    with failing_in_one_line(), tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
