"""The shipped classifier of NYU Depth v2's scene types. `tools.train_scene_types` rebuilds it."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from pipeline.methods.model import Model
from pipeline.overlap.nyu_frames import split_warning
from pipeline.scene_types import CLASSIFIERS

CLASSIFIER = CLASSIFIERS["dinov2-summaries"]
MODEL_FILE = Path(__file__).with_suffix(".npz")


@cache
def shipped_model() -> Model:
    model = Model.load(MODEL_FILE)
    return replace(model, card=model.card | split_warning(model.scenes))


def scene_type_of(rgb: np.ndarray) -> tuple[str, float]:
    """The likeliest type of an HxWx3 uint8 picture or summary, and its probability."""
    from pipeline.scene_types.shown_patches import describe, probabilities  # loads torch

    model = shipped_model()
    (chances,) = probabilities(model, [describe(rgb)])
    return str(model.arrays["types"][chances.argmax()]), float(chances.max())
