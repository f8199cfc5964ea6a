import pytest

from tests.support.answers import ODD
from tests.support.client import finish_jobs
from tests.support.rooms import NAMES, box, write_rooms

RING = box(10, 10, 70, 60) | {"edits": [box(30, 25, 50, 40) | {"erase": True}]}
STROKE = {"tool": "brush", "points": [[20, 20], [90.3, 70.7], [140, 30]], "radius": 6.5}


@pytest.fixture
def odd_project(make_project, tmp_path):
    """Its scenes' names are hard on files and spreadsheets."""
    project, folder = (
        make_project(names=None),
        write_rooms(tmp_path / "odd", parts=("rgb", "depth")),
    )
    for path in list(folder.glob("*/*.png")):
        path.rename(path.with_stem([ODD, "=1+1", "what?"][NAMES.index(path.stem)]))
    assert project.import_folder(folder)["state"] == "done"
    return project


@pytest.fixture
def marked(odd_project):
    """A study in which two people have marked every scene, and its three people."""
    study, people = odd_project.study("marking", annotators=2, min_votes=2, scenes_per_person=2)
    for scene in odd_project.scenes.values():
        people[0].mark(scene, RING, STROKE, seconds=3)
        people[1].mark(scene, *[box(0, 0, 40, 120)] * (scene != odd_project.scenes["what?"]))
    finish_jobs()
    return study, people
