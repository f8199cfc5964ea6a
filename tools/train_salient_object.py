"""Rebuilds the default model of salient-object from ECSSD's photographs and masks.

Run as: python -m tools.train_salient_object
"""

import argparse
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from tqdm import tqdm

from pipeline.backbones.dinov2 import resized
from pipeline.errors import InputError
from pipeline.formats.options import ImportOptions
from pipeline.formats.scenes import find_scenes, read_scene
from pipeline.frame import Frame, Intrinsics
from pipeline.methods.model import Model
from pipeline.methods.plus import SALIENT_OBJECT, VOLUMETRIC_PLUS
from pipeline.methods.plus.cues import CUES
from pipeline.methods.plus.evidence import Observation
from pipeline.methods.plus.head import MEMBERS
from pipeline.methods.plus.layers import Layers
from pipeline.methods.plus.snapping import DIFFERENCES
from pipeline.parallel import in_threads, thread_count
from tools.nyu import data_folder
from tools.plus_training import SEED, Example, Schedule, model_of, train, varied
from tools.printing import failing_in_one_line

SCHEDULE = Schedule(steps=1600, batch=16, rate=2e-3, overlap=1)
# The last one shows four photographs at once, for small objects and several of them.
VARIATIONS = 4
# A batch's pictures must have one shape.
_SIDE = 392
_CAMERA = Intrinsics.assumed(_SIDE, _SIDE)


def examples_from(photographs: Sequence[np.ndarray]) -> list[Example]:
    """Each photograph is HxWx4 uint8, with its mask as the last channel."""

    def example(task: tuple[int, int]) -> Example:
        number, variation = task
        rng, group = np.random.default_rng((SEED, *task)), number % MEMBERS
        picture = resized(photographs[number], (_SIDE, _SIDE))
        if variation == VARIATIONS - 1:
            # From one group, so that the head which leaves it out has seen none of the four.
            others = photographs[group::MEMBERS]
            picture = _mosaic([picture, *(others[n] for n in rng.choice(len(others), 3))], rng)
        whole = Frame(picture[..., :3].copy(), None, _CAMERA)
        frame, mask = varied(whole, picture[..., 3].copy(), variation, rng)
        seen = Observation.of(frame, mirror=False)
        truth = resized(mask.astype(np.float32) / 255, seen.view.shape)
        return Example.of(str(group), seen, truth, np.zeros((*seen.view.grid, 0)), variation)

    tasks = list(product(range(len(photographs)), range(VARIATIONS)))
    made = in_threads(example, tasks, thread_count())
    return list(tqdm(made, "Reading", len(tasks), disable=None))


def _mosaic(pictures: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    top, left = (int(_SIDE * share) for share in rng.uniform(0.35, 0.65, 2))
    shapes = product((top, _SIDE - top), (left, _SIDE - left))
    tiles = [resized(picture, shape) for picture, shape in zip(pictures, shapes, strict=True)]
    return np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])


def rebuild(folder: Path) -> Model:
    scenes = [read_scene(files, ImportOptions()) for files in find_scenes(folder).scenes]
    photographs = [
        np.dstack([scene.frame.rgb, 255 * scene.truth.astype(np.uint8)])
        for scene in scenes
        if scene.truth is not None
    ]
    if len(photographs) < MEMBERS:
        raise InputError(f"there are too few masks in {folder}: set SALIENCY_TEST_DATA")
    layers = train(examples_from(photographs), SCHEDULE, without=CUES)
    # ECSSD has no depth, and what a depth edge costs does not depend on the question.
    other = VOLUMETRIC_PLUS.shipped_model
    assert other
    by_depth = slice(DIFFERENCES.index("depth"), None)
    learnt = Layers.of(other).snapper.costs
    layers.snapper.costs[:, by_depth] = learnt[:, by_depth]
    card: dict[str, object] = {
        "Trained on": f"{len(photographs)} photographs of ECSSD (Shi, Yan, Xu and Jia, 2016)",
        "Snapping to depth": "As volumetric-plus learnt it",
        "Rebuilt by": "python -m tools.train_salient_object",
    }
    return model_of(layers, card, [photograph[..., :3].copy() for photograph in photographs], other)


@failing_in_one_line()
def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="holds ecssd/")
    parser.add_argument("--out", type=Path, default=SALIENT_OBJECT.default_model)
    options = parser.parse_args(arguments)
    rebuild(options.data / "ecssd").save(options.out)
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    main()
