"""Rebuilds the default model of volumetric-plus from NYU's labelled frames.

Run as: python -m tools.train_plus
"""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy import ndimage
from tqdm import tqdm

from pipeline.backbones import dinov2
from pipeline.frame import Frame
from pipeline.methods.model import Model
from pipeline.methods.plus import VOLUMETRIC_PLUS
from pipeline.methods.plus.cues import patch_cues
from pipeline.methods.plus.head import BLOCKS, CLASSES
from pipeline.methods.plus.room import Room
from pipeline.methods.plus.view import View
from pipeline.overlap.fingerprint import fingerprint
from pipeline.overlap.landmarks import landmarks_of
from pipeline.stats.folds import assign_folds
from pipeline.summarising.classes import CARRIED, STATIONARY
from tools.nyu import CREDIT, NyuScene, class_ids, data_folder, nyu_scenes
from tools.plus_training import Lesson, train
from tools.printing import failing_in_one_line

SEED = 0
_CARRIED_OUTLINE_SHARE = 0.6
_LEAST_VOLUME_M3 = 0.03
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
        outline = ndimage.binary_dilation(thing, np.ones((3, 3))) & ~thing & (classes > 0)
        if np.count_nonzero(stationary & outline) > _CARRIED_OUTLINE_SHARE * outline.sum():
            salient |= thing
    for piece in _pieces(salient):
        variances = np.linalg.eigvalsh(np.cov(points[piece].T, bias=True))
        if np.sqrt(12 * variances.clip(1e-3)).prod() < _LEAST_VOLUME_M3:
            salient &= ~piece
    return salient


def _pieces(mask: np.ndarray) -> list[np.ndarray]:
    numbers, count = ndimage.label(mask)
    return [numbers == number for number in range(1, count + 1)]


def lessons_from(scenes: Sequence[NyuScene], options: argparse.Namespace) -> list[Lesson]:
    ids, rng = class_ids(scenes[0].folder), np.random.default_rng(SEED)
    return [_lesson(s, ids, rng, options) for s in tqdm(scenes, "Reading", disable=None)]


def _lesson(
    scene: NyuScene, ids: Mapping[str, int], rng: np.random.Generator, options: argparse.Namespace
) -> Lesson:
    frame = scene.frame()
    view, poorer = View.of(frame), View.of(_with_poorer_depth(frame, rng))
    features = _features(scene, view, options)
    cues = np.stack([patch_cues(one, Room.of(one), features) for one in (view, poorer)])
    classes = cell_classes(scene.labels(), view)
    truth = large_stationary(classes, view.points, ids)
    shares = dinov2.resized(np.eye(1 + CLASSES, dtype=np.float32)[classes], view.grid)
    known = 1 - shares[..., 0]
    salient = dinov2.resized(truth.astype(np.float32), view.grid) / np.maximum(known, 0.3)
    return Lesson(
        scene.group,
        view,
        features,
        cues,
        np.where(known > 0.3, salient.clip(max=1), np.nan),
        shares[..., 1:],
        np.where(classes > 0, truth, np.float32("nan")),
    )


def _with_poorer_depth(frame: Frame, rng: np.random.Generator) -> Frame:
    """As other depth arrives: relative and spread over 1 to 5 m, or with holes."""
    depth = frame.require_depth()
    if rng.random() < 0.5:
        nearest, farthest = np.nanmin(depth), np.nanmax(depth)
        return replace(frame, depth=1 + 4 * (depth - nearest) / (farthest - nearest))
    blots = dinov2.resized(rng.random((15, 20), np.float32), depth.shape)
    return replace(frame, depth=np.where(blots < rng.uniform(0.15, 0.35), np.nan, depth))


def _features(scene: NyuScene, view: View, options: argparse.Namespace) -> np.ndarray:
    stored = options.cache / f"{scene.name}.npy" if options.cache else None
    if stored and stored.is_file():
        return np.load(stored)
    with torch.autocast("cpu", torch.bfloat16, enabled=options.bfloat16):
        features = dinov2.describe(scene.frame().rgb, view.grid, BLOCKS)[1].astype(np.float16)
    if stored:
        stored.parent.mkdir(parents=True, exist_ok=True)
        np.save(stored, features)
    return features


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="holds nyu/")
    parser.add_argument("--cache", type=Path, help="keep the training frames' features here")
    parser.add_argument(
        "--bfloat16", action="store_true", help="halves their time on processors that have it"
    )


def rebuild(options: argparse.Namespace) -> Model:
    scenes, held_out = split_rooms(options.data / "nyu")
    layers = train(lessons_from(scenes, options), SEED)
    card = {
        "Trained on": f"{len(scenes)} labelled frames of {CREDIT}",
        "Rooms": len({scene.group for scene in scenes}),
        "Rooms held out": len({scene.group for scene in held_out}),
        "Counted as salient": (
            f"The classes {', '.join(STATIONARY)}, with the small things on them, where together "
            f"they fill {_LEAST_VOLUME_M3} cubic metres"
        ),
        "Rebuilt by": "python -m tools.train_plus" + (" --bfloat16" if options.bfloat16 else ""),
    }
    pictures = [scene.frame().rgb for scene in scenes]
    fingerprints, landmarks = map(fingerprint, pictures), map(landmarks_of, pictures)
    return Model(layers.arrays(), card, tuple(fingerprints), tuple(landmarks))


@failing_in_one_line()
def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--out", type=Path, default=VOLUMETRIC_PLUS.default_model)
    options = parser.parse_args(arguments)
    rebuild(options).save(options.out)
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    main()
