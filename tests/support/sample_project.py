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


def add_corrections(project, folder):
    """Adds what release 0.3.0 was the first to store."""
    api, first, added = project.api, project.scenes, [NAMES[number] for number in (2, 4, 7)]
    project.import_folder(write_rooms(folder / "more", added), dataset="Second")
    kept, other, aside = (project.scenes[name] for name in added)
    api.patch(project.at, licence="CC0-1.0", citation="Rendered rooms, with simulated answers.")
    settings = {"annotators": 2, "min_votes": 2, "language": "de", "asks_age": True}
    settings |= {"own_question": "Was fällt auf?", "needs_approval": True}
    gold = first[ROOMS[0]]
    scenes = [gold, kept, other, aside]
    study, people = project.study("marking", name="Pilot", scene_ids=scenes, **settings)
    api.post(f"marking-studies/{study}/gold-scenes", role="hidden", scene_ids=[gold])
    api.patch(f"marking-studies/{study}", pass_mark=0.01)
    people += project.add_people(study, 1)
    for number, person in enumerate(people):
        person.api.post(person.at, demographics={"Age": "25–34"})
        person.mark(gold, box(10, 50, 150, 118))
        keys = [person.mark(s, box(20 + number, 30, 120, 100))["key"] for s in scenes[1:]]
        person.mark(kept, box(30, 40 + number, 130, 110), replaces=keys[0])
    for person in people[:2]:
        api.patch(f"participants/{person.id}", is_approved=True)
    answers = api.get(f"marking-studies/{study}/markings")
    api.patch(f"markings/{next(a['id'] for a in answers if a['scene'] == other)}", is_void=True)
    api.patch(f"scenes/{aside}", is_set_aside=True)
    api.post(f"studies/{study}/duplicate", name="Main", scenes="filter", dataset="Second")

    runs = {run["label"]: run["id"] for run in api.get(f"{project.at}/runs")}
    api.patch(f"runs/{runs['theirs']}", label="Their net", trained_on=["Second"])
    project.run("lc", scene_ids=[*first.values(), kept])
    settings = {"viewers": 1, "has_checks": False, "asks_pointing": False, "scene_ids": [kept]}
    rated = [runs["ft"], runs["centre-prior"]]
    _, (viewer,) = project.study("rating", name="Second rating", run_ids=rated, **settings)
    for item in viewer.items:
        viewer.vote(item["id"], 4, replaces=viewer.vote(item["id"], 1)["key"])
    finish_jobs()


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
