"""A trainable method that fails on any scene that its model has seen."""

import numpy as np

from pipeline.methods.model import Model


def sample(frame, truth, seed):
    return frame.rgb.sum()


def fit(samples, groups, seed):
    return Model({"seen": np.array(samples)}, {"Scenes": len(samples)})


def compute(frame, model):
    assert frame.rgb.sum() not in model.arrays["seen"], "scored on a training scene"
    return frame.rgb[..., 0] / 255
