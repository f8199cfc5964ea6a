"""RGB-D fusion (Desingh et al., 2013, section 4): a regression on two maps and 80 features."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.errors import InputError
from pipeline.frame import Frame
from pipeline.methods.desingh import COLOUR_METHODS, NO_DEPTH
from pipeline.methods.desingh.depth3d import surface_stages
from pipeline.methods.desingh.inputs import Description, input_weights
from pipeline.methods.desingh.pictures import map_picture, regions_picture
from pipeline.methods.desingh.regression import Regression
from pipeline.methods.model import Model
from pipeline.stats.folds import assign_folds

_PIXELS_PER_SCENE = 200
# Training takes the square of this in time and memory, and more pixels hardly help.
_MOST_PIXELS = 5000
_VALIDATION_FOLDS = 3
_LEVELS = np.arange(256) / 255


@dataclass(frozen=True, eq=False)
class Sample:
    """Some pixels of one scene: their inputs, a row each, and whether each is salient."""

    rows: np.ndarray
    salient: np.ndarray


def compute(frame: Frame, inputs: str, colour_method: str, model: Model) -> np.ndarray:
    """The fused map. Holes in the depth take the features of the nearest surface."""
    regression = _regression(model, inputs, colour_method)
    colour_map = COLOUR_METHODS[colour_method].predict(frame)
    return _fuse(Description(frame, inputs), colour_map, regression)


def stages(frame: Frame, inputs: str, colour_method: str, model: Model) -> dict[str, np.ndarray]:
    regression = _regression(model, inputs, colour_method)
    scene, colour_map = Description(frame, inputs), COLOUR_METHODS[colour_method].predict(frame)
    pictures = {f"2D saliency ({colour_method.upper()})": map_picture(colour_map / 255)}
    if inputs == NO_DEPTH:
        pictures["Colour regions"] = regions_picture(scene.regions)
    else:
        pictures |= surface_stages(scene.surfaces)
    return pictures | {"Fused saliency": map_picture(_fuse(scene, colour_map, regression))}


def sample(frame: Frame, truth: np.ndarray, seed: int, inputs: str, colour_method: str) -> Sample:
    """Returns the training pixels of one scene. `truth` is HxW bool."""
    colour_map = COLOUR_METHODS[colour_method].predict(frame)
    return sample_described(Description(frame, inputs), colour_map, truth, seed)


def sample_described(
    scene: Description, colour_map: np.ndarray, truth: np.ndarray, seed: int
) -> Sample:
    """Samples as many salient pixels as others, or small objects would teach "never salient"."""
    if truth.shape != scene.frame.shape:
        size, wanted = ("x".join(map(str, s[::-1])) for s in (truth.shape, scene.frame.shape))
        raise InputError(f"the ground truth is {size}, but the scene is {wanted}")
    salient = truth.ravel() != 0
    # With the seed alone, every scene would be sampled at the same places.
    random = np.random.default_rng(zlib.crc32(str(seed).encode() + scene.frame.rgb.tobytes()))
    classes = [np.flatnonzero(members) for members in (salient, ~salient) if members.any()]
    pixels = np.concatenate([random.choice(among, _PIXELS_PER_SCENE // 2) for among in classes])
    of_region = scene.values[scene.regions.labels.flat[pixels]]
    return Sample(np.column_stack([of_region, _LEVELS[colour_map.flat[pixels]]]), salient[pixels])


def fit(
    samples: Sequence[Sample], groups: Sequence[str], seed: int, inputs: str, colour_method: str
) -> Model:
    """Chooses C and gamma by cross-validation over the groups, then fits to all of them."""
    # Predicting needs no scikit-learn, which takes a second to import.
    from pipeline.methods.desingh.training import EPSILON, train, validate

    if len(set(groups)) < 2:
        raise InputError("training needs scenes from at least 2 groups, to choose C and gamma")
    weights = input_weights(inputs)
    if any(scene.rows.shape[1] != len(weights) for scene in samples):
        raise InputError(f"the scenes were not sampled with inputs={inputs}")
    of_scene = assign_folds(groups, _VALIDATION_FOLDS, seed)
    folds = np.repeat(of_scene, [len(scene.rows) for scene in samples])
    random = np.random.default_rng(zlib.crc32(str(seed).encode()))
    kept = random.permutation(len(folds))[:_MOST_PIXELS]
    rows = np.concatenate([scene.rows for scene in samples])[kept]
    targets = np.concatenate([scene.salient for scene in samples])[kept].astype(float)
    if targets.min() == targets.max():
        marked = "everything" if targets[0] else "nothing"
        raise InputError(f"the training scenes' ground truth marks {marked} as salient")

    choice = validate(rows, targets, folds[kept], weights)
    regression = train(rows, targets, weights, choice)
    card = {
        "Model": "Support vector regression, RBF kernel",
        "2D method": colour_method,
        "Inputs": inputs,
        "Number of inputs": len(weights),
        "Training scenes": len(samples),
        "Training groups": len(set(groups)),
        "Sampled pixels": len(rows),
        "Seed": seed,
        "C": choice.cost,
        "Gamma": choice.gamma,
        "Epsilon": EPSILON,
        "Support vectors": len(regression.support),
        "Validation": f"{len(set(of_scene))} folds by group, within the training scenes",
        "Validation mean squared error": round(choice.error, 4),
        "Mean squared error of a constant guess": round(float(targets.var()), 4),
    }
    purpose = np.array([colour_method, inputs])
    return Model(regression.arrays() | {"purpose": purpose}, card)


def _regression(model: Model, inputs: str, colour_method: str) -> Regression:
    if "purpose" not in model.arrays:
        raise InputError("this is not a model for RGB-D fusion")
    its_method, its_inputs = model.arrays["purpose"].tolist()
    if its_method != colour_method:
        raise InputError(f"this model is for fusion-{its_method}, not fusion-{colour_method}")
    if its_inputs != inputs:
        raise InputError(
            f"this model was trained with inputs={its_inputs}: "
            f"use that, or train one with inputs={inputs}"
        )
    return Regression.from_arrays(model.arrays)


def _fuse(scene: Description, colour_map: np.ndarray, regression: Regression) -> np.ndarray:
    table = regression.table(scene.values, _LEVELS).clip(0, 1).astype(np.float32)
    return table[scene.regions.labels, colour_map]
