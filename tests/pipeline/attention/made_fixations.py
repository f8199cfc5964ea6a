"""Maps and fixations of our own. made_fixations.json holds what pysaliency 0.2.22 makes of them.

To make it again, in an environment of its own:

    pip install pysaliency==0.2.22 pandas "setuptools<80"
    python tests/pipeline/attention/made_fixations.py
"""

import json
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np

EXPECTED = Path(__file__).with_suffix(".json")
SHAPES = {"wide": (60, 90), "tall": (75, 48), "twin": (60, 90), "lone": (33, 41)}
COUNTS = {"wide": 40, "tall": 25, "twin": 9, "lone": 1}
# The last reaches past the far edge of the smallest picture.
SIGMAS = (None, 1.5, 12.0)


def fixations():
    """By scene, Nx2 of x and y: some twice on one pixel, and some in the corners."""
    random, found = np.random.RandomState(8), {}
    for scene, (height, width) in SHAPES.items():
        shares = random.beta([2, 4], [4, 3], (COUNTS[scene], 2))
        found[scene] = np.round(shares * (width, height), 2)
    found["wide"][:4] = [[0, 0], [89.99, 59.99], [30.2, 31.9], [30.8, 31.1]]
    return found


def maps():
    """By method and scene, uint8."""
    random, found = np.random.RandomState(9), {}
    for scene, (height, width) in SHAPES.items():
        y, x = np.mgrid[:height, :width]
        blob = np.exp(-(((x / width - 0.35) / 0.3) ** 2) - ((y / height - 0.55) / 0.25) ** 2)
        methods = {
            "blob": 255 * blob,
            "dim": 20 + 30 * blob,
            "wrong": 255 - 255 * blob,
            "binary": 255 * (blob > 0.5),
            "noise": random.randint(0, 256, blob.shape),
            "flat": np.full(blob.shape, 128),
            "black": np.zeros(blob.shape),
        }
        for method, values in methods.items():
            found.setdefault(method, {})[scene] = np.rint(values).astype(np.uint8)
    return found


def ask_pysaliency():
    vars(np)["trapz"] = np.trapezoid  # pysaliency calls it by its old name
    sys.modules["pysaliency.external_models"] = Mock()  # other people's networks, which need torch
    import pysaliency
    from pysaliency.metrics import MIT_KLDiv

    stimuli = pysaliency.Stimuli([np.full(shape, n) for n, shape in enumerate(SHAPES.values())])
    places = np.concatenate(list(fixations().values()))
    scene_of = np.repeat(range(len(SHAPES)), list(COUNTS.values()))
    zeros = np.zeros(len(places))
    looks = pysaliency.Fixations.create_without_history(*places.T, scene_of, zeros)

    class Stored(pysaliency.SaliencyMapModel):
        def __init__(self, by_number):
            super().__init__()
            self.by_number = by_number

        def _saliency_map(self, stimulus):
            return self.by_number[stimulus[0, 0]].astype(float)

    answers = {}
    for sigma in SIGMAS:
        densities = [
            pysaliency.FixationMap(stimuli, looks, sigma or max(shape) / 30).saliency_map(picture)
            for shape, picture in zip(SHAPES.values(), stimuli, strict=True)
        ]
        for method, by_scene in maps().items():
            model, people = Stored(list(by_scene.values())), Stored(densities)
            pairs = zip(model.by_number, densities, strict=True)
            answers.setdefault(str(sigma), {})[method] = {
                "auc_judd": model.AUC_Judd(stimuli, looks, jitter=False),
                "auc_shuffled": model.sAUC(stimuli, looks, average="image"),
                "nss": model.NSS(stimuli, looks, average="image"),
                "cc": model.CC(stimuli, people),
                "sim": model.SIM(stimuli, people),
                "kl": np.mean([MIT_KLDiv(grey.astype(float), density) for grey, density in pairs]),
            }
    return answers


if __name__ == "__main__":
    EXPECTED.write_text(json.dumps(ask_pysaliency(), indent=1) + "\n")
