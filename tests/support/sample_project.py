"""A small project with something of everything, on rendered rooms, with simulated answers.

It uses only the API, so that an earlier release can make it too (tools/stored_formats.py).
"""

import shutil
import uuid

import numpy as np
from PIL import Image

from annotation import models
from tests.support.client import ParticipantClient, ProjectClient, finish_jobs
from tests.support.rooms import HEIGHT, NAMES, WIDTH, box, write_rooms

ROOMS = [NAMES[number] for number in (0, 1, 3, 6, 9)]
REMOVED = NAMES[10]


def sample_project(username, folder, trained="fusion-rc", staged="depth3d"):
    names = [*ROOMS, REMOVED]
    groups = [(name, name.rsplit("-", 1)[0], "") for name in names]
    project = ProjectClient(username, write_rooms(folder / "rooms", names, manifest=groups))
    project.api.patch(project.at, name="Sample – simulated answers", description="Rendered rooms.")
    random = np.random.default_rng(7)
    _add_maps(project, folder / "theirs")
    project.run(trained, training={"folds": 2, "truth": "imported"})
    project.api.delete(f"scenes/{project.scenes[REMOVED]}")
    marking = _mark(project, random)
    project.run(trained, training={"scheme": "split", "truth": str(marking)})
    rated = project.run("ft", "centre-prior")
    _rate(project, rated, random)
    if staged:
        project.api.post(f"runs/{project.run(staged)[0]}/scenes/{project.scenes[ROOMS[0]]}/stages")
    finish_jobs()
    if hasattr(models, "Viewing"):  # the first release had none of these
        _add_attention(project)
        project.api.post(f"{project.at}/snapshots", name="Submitted", may_lack=True, runs=rated)
        finish_jobs()
    return project


def _add_attention(project):
    from tests.support.viewers import gaze_study, pointer_study

    pointer_study(project)
    gaze_study(project)
    project.api.post(f"scenes/{project.scenes[ROOMS[1]]}/blurred", beyond_m=3)
    finish_jobs()


def _add_maps(project, folder):
    for path in shutil.copytree(project.folder / "rgb", folder).iterdir():
        Image.open(path).convert("L").reduce(4).save(path)
    upload = project.upload(folder, "maps")
    project.finished(project.api.post(f"{upload}/pairing"))
    project.api.post(f"{upload}/accept", name="theirs")


def _mark(project, random):
    """One person is excluded, one erased, one has not begun, and one answer comes late."""
    study, _ = project.study("marking", annotators=3, min_votes=2, consent="Do you agree?")
    project.api.post(f"studies/{study}/participants", count=3)
    people = list(map(ParticipantClient, project.api.get(f"studies/{study}/participants")))
    for person in people[:5]:
        person.api.post(person.at, agrees=True)
        for scene in project.scenes.values():
            left, top = random.uniform(10, 60, 2).round(1).tolist()
            corners = random.uniform((0, 0), (WIDTH, HEIGHT), (4, 2)).round(1).tolist()
            regions = [box(left, top, left + 70, top + 50), {"tool": "polygon", "points": corners}]
            person.mark(scene, *regions, seconds=random.uniform(4, 30))
    project.api.patch(f"participants/{people[1].id}", exclusion_reason="Misread the task")
    project.api.delete(f"participants/{people[2].id}")
    project.api.patch(f"marking-studies/{study}", state="closed")
    people[0].mark(project.scenes[ROOMS[0]])
    finish_jobs()
    return study


def _rate(project, runs, random):
    scenes = [project.scenes[name] for name in ROOMS[1:4]]
    _, viewers = project.study("rating", run_ids=runs, scene_ids=scenes, viewers=5)
    for viewer in viewers[:4]:
        for item in viewer.items:
            if item["step"] == "votes":
                fields = {"score": int(random.integers(1, 6))}
            else:
                fields = {"points": [random.uniform(0, 100, 2).tolist()], "names": "Stühle, 机"}
            answer = {"key": uuid.uuid4(), "item": item["id"], "seconds": random.uniform(1, 9)}
            viewer.api.post(f"{viewer.at}/{item['step']}", **answer, **fields)
