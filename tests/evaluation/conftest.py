import numpy as np
import pytest

from tests.support.rooms import HEIGHT, NAMES, WIDTH, box, read_picture


class Marked:
    """Eight rooms, three runs and four simulated annotators, with all arrays at hand."""

    METHODS = ("ft", "nearness", "centre-prior")

    def __init__(self, lab):
        self.lab, self.names = lab, NAMES[:8]
        self.runs = dict(zip(self.METHODS, lab.run(*self.METHODS), strict=True))
        self.study, self.people = lab.study("marking", annotators=4)
        self.drawn = np.zeros((8, 4, HEIGHT, WIDTH), bool)
        random, self.scenes = np.random.default_rng(0), lab.scenes
        for name, masks in zip(self.names, self.drawn, strict=True):
            for person, mask in zip(self.people, masks, strict=True):
                left, top, right, bottom = np.add(
                    random.integers(30, size=4), [20, 20, 90, 70]
                ).tolist()
                person.mark(self.scenes[name], box(left, top, right, bottom))
                mask[top:bottom, left:right] = True
        self.maps = {
            method: [
                read_picture(lab.api.get(m["picture"])) for m in lab.api.get(f"runs/{run}/maps")
            ]
            for method, run in self.runs.items()
        }
        self.masks = self.drawn.sum(axis=1) >= 2


@pytest.fixture
def marked(make_lab):
    return Marked(make_lab(NAMES[:8], parts=("rgb", "depth")))
