"""Rebuilds the default model of volumetric-plus from NYU's labelled frames.

Run as: python -m tools.train_plus
"""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from scipy import ndimage
from tqdm import tqdm

from pipeline.backbones import dinov2
from pipeline.frame import Frame
from pipeline.methods.model import Model
from pipeline.methods.plus import SALIENT_OBJECT, VOLUMETRIC_PLUS
from pipeline.methods.plus.evidence import Observation
from pipeline.methods.plus.head import CLASSES, Head
from pipeline.methods.plus.layers import Layers
from pipeline.methods.plus.view import View
from pipeline.parallel import in_threads, thread_count
from pipeline.stats.folds import assign_folds
from pipeline.summarising.classes import CARRIED, STATIONARY
from tools.nyu import CREDIT, NyuScene, class_ids, data_folder, nyu_scenes
from tools.plus_training import SEED, Example, Schedule, model_of, train, varied
from tools.printing import failing_in_one_line

SCHEDULE = Schedule(steps=500, batch=8, rate=3e-3, overlap=0)
VARIATIONS = 2
# Shares of a thing's outline that lie on furniture.
_SURROUNDED, _TOUCHING = 0.6, 0.2
_LEAST_VOLUME_M3, _BULKY_M3 = 0.03, 0.1
# NYU leaves a seam of unlabelled pixels between objects, up to about this many cells wide.
_SEAM = 3


def split_rooms(folder: Path) -> tuple[list[NyuScene], list[NyuScene]]:
    """Labelled scenes with depth: those to learn from, and a quarter of the rooms to test on."""
    scenes = nyu_scenes(folder, "depth", "labels")
    folds = assign_folds([s.group for s in scenes], 4, SEED, [s.scene_type for s in scenes])
    is_test = dict(zip(scenes, np.equal(folds, 0), strict=True))
    return [s for s in scenes if not is_test[s]], [s for s in scenes if is_test[s]]


def cell_classes(labels: np.ndarray, view: View) -> np.ndarray:
    """Each cell's class, with the seams closed; 0 where unlabelled."""
    cells = cv2.resize(labels, view.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    distance, nearest = ndimage.distance_transform_edt(cells == 0, return_indices=True)
    return np.where(distance <= _SEAM, cells[tuple(nearest)], 0)


def large_stationary(classes: np.ndarray, points: np.ndarray, ids: Mapping[str, int]) -> np.ndarray:
    """HxW bool: stationary objects with the things that they surround, where together large."""
    stationary = np.isin(classes, [ids[name] for name in STATIONARY])
    salient = stationary.copy()
    for thing in _pieces(np.isin(classes, [ids[name] for name in CARRIED])):
        if _outline_share(thing, stationary, classes) > _SURROUNDED:
            salient |= thing
    return _without_small(salient, points)


def salient_share(classes: np.ndarray, points: np.ndarray, ids: Mapping[str, int]) -> np.ndarray:
    """HxW: 1 for `large_stationary`, 0 for the room, and a half for what people disagree on.

    That is lamps and loose things, if they touch the furniture or are bulky themselves.
    """
    stationary = np.isin(classes, [ids[name] for name in STATIONARY])
    generous = stationary.copy()
    for thing in _pieces(np.isin(classes, [ids[name] for name in (*CARRIED, "lamp")])):
        is_touching = _outline_share(thing, stationary, classes) > _TOUCHING
        if is_touching or _volume(points[thing]) > _BULKY_M3:
            generous |= thing
    verdicts = large_stationary(classes, points, ids), _without_small(generous, points)
    return np.mean(verdicts, axis=0)


def _outline_share(thing: np.ndarray, other: np.ndarray, classes: np.ndarray) -> float:
    """The share of the labelled cells around `thing` that belong to `other`."""
    outline = ndimage.binary_dilation(thing, np.ones((3, 3))) & ~thing & (classes > 0)
    return np.count_nonzero(other & outline) / max(int(outline.sum()), 1)


def _without_small(mask: np.ndarray, points: np.ndarray) -> np.ndarray:
    kept = np.zeros_like(mask)
    for piece in _pieces(mask):
        if _volume(points[piece]) >= _LEAST_VOLUME_M3:
            kept |= piece
    return kept


def _volume(points: np.ndarray) -> float:
    """Of the box that has the same spread as Nx3 points."""
    variances = np.linalg.eigvalsh(np.cov(points.T, bias=True))
    return float(np.sqrt(12 * variances.clip(1e-3)).prod())


def _pieces(mask: np.ndarray) -> list[np.ndarray]:
    numbers, count = ndimage.label(mask)
    return [numbers == number for number in range(1, count + 1)]


def examples_from(scenes: Sequence[NyuScene]) -> list[Example]:
    ids = class_ids(scenes[0].folder)

    def example(task: tuple[int, int]) -> Example:
        scene, variation, rng = scenes[task[0]], task[1], np.random.default_rng((SEED, *task))
        frame, labels = varied(scene.frame(), scene.labels(), variation, rng)
        is_poorer = variation > 0 and rng.random() < 0.5
        seen = Observation.of(_with_poorer_depth(frame, rng) if is_poorer else frame, mirror=False)
        view = View.of(frame) if is_poorer else seen.view
        classes = cell_classes(labels, view)
        truth = np.where(classes > 0, salient_share(classes, view.points, ids), np.nan)
        shares = dinov2.resized(np.eye(1 + CLASSES, dtype=np.float32)[classes], view.grid)
        return Example.of(scene.group, seen, truth, shares[..., 1:], variation)

    tasks = list(product(range(len(scenes)), range(VARIATIONS)))
    made = in_threads(example, tasks, thread_count())
    return list(tqdm(made, "Reading", len(tasks), disable=None))


def _with_poorer_depth(frame: Frame, rng: np.random.Generator) -> Frame:
    """As other depth arrives: relative and spread over 1 to 5 m, or with holes."""
    depth = frame.require_depth()
    if rng.random() < 0.5:
        nearest, farthest = np.nanmin(depth), np.nanmax(depth)
        return replace(frame, depth=1 + 4 * (depth - nearest) / (farthest - nearest))
    blots = dinov2.resized(rng.random((15, 20), np.float32), depth.shape)
    return replace(frame, depth=np.where(blots < rng.uniform(0.15, 0.35), np.nan, depth))


def rebuild(folder: Path) -> Model:
    scenes, held_out = split_rooms(folder)
    layers = train(examples_from(scenes), SCHEDULE)
    other = SALIENT_OBJECT.shipped_model
    assert other
    layers.heads.tie_breaker = cast(Head, Layers.of(other).heads.members[0])
    card: dict[str, object] = {
        "Trained on": f"{len(scenes)} labelled frames of {CREDIT}",
        "Rooms": len({scene.group for scene in scenes}),
        "Rooms held out": len({scene.group for scene in held_out}),
        "Counted as salient": (
            f"The classes {', '.join(STATIONARY)}, with the small things on them, where together "
            f"they fill {_LEAST_VOLUME_M3} cubic metres"
        ),
        "Counted as half salient": "Lamps and loose things that touch those, or are bulky",
        "Ties broken by": "A head of salient-object, which was trained on ECSSD",
        "Rebuilt by": "python -m tools.train_plus",
    }
    return model_of(layers, card, [scene.frame().rgb for scene in scenes], other)


@failing_in_one_line()
def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="holds nyu/")
    parser.add_argument("--out", type=Path, default=VOLUMETRIC_PLUS.default_model)
    options = parser.parse_args(arguments)
    rebuild(options.data / "nyu").save(options.out)
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    main()
