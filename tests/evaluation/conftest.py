import numpy as np
import pytest

from tests.support.rooms import HEIGHT, NAMES, WIDTH, box, read_picture


class Marked:
    """Eight rooms, three runs and four simulated annotators, with all arrays at hand."""

    METHODS = ("ft", "nearness", "centre-prior")

    def __init__(self, project):
        self.project, self.names = project, NAMES[:8]
        self.runs = dict(zip(self.METHODS, project.run(*self.METHODS), strict=True))
        self.study, self.people = project.study("marking", annotators=4)
        self.drawn = np.zeros((8, 4, HEIGHT, WIDTH), bool)
        random, self.scenes = np.random.default_rng(0), project.scenes
        for name, masks in zip(self.names, self.drawn, strict=True):
            for person, mask in zip(self.people, masks, strict=True):
                left, top, right, bottom = np.add(
                    random.integers(30, size=4), [20, 20, 90, 70]
                ).tolist()
                person.mark(self.scenes[name], box(left, top, right, bottom))
                mask[top:bottom, left:right] = True
        self.maps = {
            method: [
                read_picture(project.api.get(m["picture"]))
                for m in project.api.get(f"runs/{run}/maps")
            ]
            for method, run in self.runs.items()
        }
        self.masks = self.drawn.sum(axis=1) >= 2


@pytest.fixture
def marked(make_project):
    return Marked(make_project(NAMES[:8], parts=("rgb", "depth")))
