"""A classifier of whole pictures and of summaries, in which DINOv2 sees only what is shown.

Black patches are not given to the network, so a summary looks like a part of a room and not like
a dark one. It learns from each training picture twice: whole, and cut down to its furniture.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from pipeline.backbones import dinov2
from pipeline.methods.model import Model
from pipeline.methods.plus import VOLUMETRIC_PLUS
from pipeline.methods.plus.cues import CUES
from pipeline.methods.plus.head import BLOCKS
from pipeline.methods.plus.layers import Layers
from pipeline.methods.plus.view import CELLS, lab_at

# 336x252 pixels for a 4:3 picture.
_PATCHES = 432
# The regression's C, chosen by cross-validation over the shipped model's training rooms.
_COST = 3.0


def describe(rgb: np.ndarray) -> np.ndarray:
    """1,536 float32: the class token and the mean of the patches that show, each of unit length.

    Pure black counts as hidden. A picture that is all black gives zeros.
    """
    return _look(rgb)[0]


def describe_for_training(rgb: np.ndarray) -> np.ndarray:
    """2x1,536: the descriptions of the picture, and of a rough summary of it.

    That keeps what volumetric-plus's heads take for furniture, without depth and at this size.
    """
    assert VOLUMETRIC_PLUS.shipped_model
    whole, patches = _look(rgb)
    heads = Layers.of(VOLUMETRIC_PLUS.shipped_model).heads
    cues = np.zeros((*patches.shape[:2], len(CUES)), np.float32)
    lab = lab_at(rgb, (CELLS * patches.shape[0], CELLS * patches.shape[1]))
    _, cells = heads.read(patches[None], cues[None], lab[None])
    furniture = dinov2.resized(cells[0], rgb.shape) > 0
    return np.stack([whole, describe(rgb * furniture[..., None])])


def fit(
    descriptions: Sequence[np.ndarray], types: Sequence[str], groups: Sequence[str], seed: int
) -> Model:
    """A multinomial logistic regression. It has no setting to choose, and draws nothing."""
    names, labels, counts = np.unique(list(types), return_inverse=True, return_counts=True)
    wholes, summaries = np.stack(descriptions, axis=1)
    has_furniture = summaries.any(axis=1)
    weights, offsets = np.zeros((len(names), wholes.shape[1])), np.zeros(len(names))
    if len(names) > 1:
        rows = np.concatenate([wholes, summaries[has_furniture]], dtype=float)
        fitted = LogisticRegression(C=_COST, max_iter=1000)
        fitted.fit(rows, np.concatenate([labels, labels[has_furniture]]))
        # Two types get one row, of the second against the first.
        weights[-len(fitted.coef_) :] = fitted.coef_
        offsets[-len(fitted.coef_) :] = fitted.intercept_
    card = {"Scenes": len(types), "Summaries": int(has_furniture.sum())}
    card |= {"Groups": len(set(groups)), "Types": len(names)}
    return Model({"types": names, "counts": counts, "weights": weights, "offsets": offsets}, card)


def probabilities(model: Model, descriptions: Sequence[np.ndarray]) -> np.ndarray:
    """Pictures x the model's types. A black picture gets each type's share of the training set."""
    rows, arrays = np.array(descriptions), model.arrays
    chances = softmax(rows @ arrays["weights"].T + arrays["offsets"], axis=1)
    shares = arrays["counts"] / arrays["counts"].sum()
    return np.where(rows.any(axis=1, keepdims=True), chances, shares)


def classify(model: Model, descriptions: Sequence[np.ndarray]) -> list[str]:
    return model.arrays["types"][probabilities(model, descriptions).argmax(axis=1)].tolist()


def _look(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The description, and each patch's features: zeros where it is hidden."""
    grid = dinov2.patch_grid(rgb.shape, _PATCHES)
    shown = dinov2.resized(np.asarray(rgb.any(axis=2), np.float32), grid)
    patches = np.zeros((*grid, dinov2.WIDTH * len(BLOCKS)), np.float32)
    if not shown.any():
        return np.zeros(2 * dinov2.WIDTH, np.float32), patches
    chosen = shown >= 0.5 if shown.max() >= 0.5 else shown > 0
    token, patches[chosen] = dinov2.describe_part(rgb, chosen, BLOCKS)
    parts = token[-dinov2.WIDTH :], patches[chosen].mean(axis=0)[-dinov2.WIDTH :]
    return np.concatenate([part / np.linalg.norm(part) for part in parts]), patches
