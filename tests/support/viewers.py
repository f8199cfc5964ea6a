"""Scripted viewers, by pointer and by eye tracker."""

import uuid

from django.core.files.uploadedfile import SimpleUploadedFile

HEADER = "participant,scene,x,y,onset,duration"


def look(person, scene, *places, status=None, **fields):
    """Sends a viewing in which the pointer rests for half a second on each place."""
    path = [[0, 80, 60], *([500 * n, x, y] for n, (x, y) in enumerate(places, 1))]
    person.api.post(f"{person.at}/showings", status, key=uuid.uuid4(), item=scene)
    answer = {"key": uuid.uuid4(), "item": scene, "path": path, "seconds": 6} | fields
    return person.api.call("post", f"{person.at}/viewings", answer, status)


def pointer_study(project, viewers=2, **settings):
    """Makes a pointer study whose viewers have seen every scene. Returns its id and them."""
    study, people = project.study("pointer", viewers=viewers, **settings)
    for number, person in enumerate(people):
        for scene in person.scenes:
            look(person, scene, (20 + 9 * number, 100), (120, 30))
    return study, people


def send_fixations(project, files, upload_name="eyes", **options):
    """Uploads `files`, lists of lines by name. Returns the upload's address and its job."""
    made = project.api.post(f"{project.at}/uploads", name=upload_name, purpose="fixations")
    upload = f"uploads/{made['id']}"
    sent = [SimpleUploadedFile(name, "\n".join(lines).encode()) for name, lines in files.items()]
    project.api.call("post", f"{upload}/files", {"files": sent}, format="multipart")
    return upload, project.finished(project.api.post(f"{upload}/fixations", **options))


def gaze_study(project, rows=None, **into):
    """Imports a gaze study and returns its id. By default two people see every scene."""
    rows = rows or [
        f"{person},{scene},{x},{y},{onset},200"
        for scene in project.scenes
        for person, first in (("p1", 20), ("p2", 29))
        for x, y, onset in ((first, 100, 100), (120, 30, 1400))
    ]
    upload, job = send_fixations(project, {"eyes.csv": [HEADER, *rows]})
    assert job["state"] == "done", job
    job = project.finished(project.api.post(f"{upload}/fixations/accept", **into))
    assert job["state"] == "done", job
    return into.get("study") or project.api.get(f"{project.at}/gaze-studies")[0]["id"]
