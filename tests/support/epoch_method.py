"""A network that learns nothing, in epochs that take no time. It fails on any scene that it saw.

While the file `hold` is in the data folder, it waits after its second epoch.
"""

import json
import time

import numpy as np

from pipeline.methods.model import Model
from pipeline.methods.training import FROZEN, Epoch, Status


def sample(frame, truth, seed):
    return frame.rgb.sum()


def fit(samples, groups, seed, training):
    state, epochs = training.folder / "state.json", training.epochs or 3
    curve = [Epoch(*one) for one in json.loads(state.read_text())] if state.exists() else []
    resumed_at = len(curve)
    while len(curve) < epochs:
        curve.append(Epoch(1 / (len(curve) + 1), 0.5 / (len(curve) + 1), 60))
        state.write_text(json.dumps([list(vars(epoch).values()) for epoch in curve]))
        step, left = f"Epoch {len(curve)} of {epochs}", 60 * (epochs - len(curve))
        backbones = training.backbones or FROZEN
        training.report(Status(step, 1, 1, left, tuple(curve), epochs, backbones, "cpu"))
        while len(curve) == 2 and (training.folder.parents[2] / "hold").exists():
            time.sleep(0.05)
    seen = np.array(list(samples), float)
    return Model({}, {"Resumed at": resumed_at}, tensors={"seen": seen})


def compute(frame, model):
    assert frame.rgb.sum() not in model.tensors["seen"], "scored on a training scene"
    return frame.rgb[..., 0] / 255
