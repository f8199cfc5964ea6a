"""A project whose made-up participants can be identified in every way, and a search for that."""

import gzip
import io
import json
import uuid
import zipfile
from types import SimpleNamespace

from annotation.models import Study
from tests.support.answers import accept, check
from tests.support.client import Api, ParticipantClient, finish_jobs
from tests.support.rooms import HEIGHT, WIDTH, box
from tests.support.viewers import HEADER, send_fixations

PROLIFIC = {
    "prolific_id": "5f1c0ffee0ddba11cafe0001",
    "prolific_study": "6a2c0ffee0ddba11cafe0002",
    "prolific_session": "7b3c0ffee0ddba11cafe0003",
}
CODE = "CQX7K2ZP"
# In lower case: imported names, a typed label, a reason for exclusion, and a file's name.
SECRETS = {"zelinda", "quirino", "xiomara", "oswaldo", "wendeline", "dyslexic", "tracker-ysolde"}
SECRETS |= {CODE.lower(), *PROLIFIC.values()}


def found_in(*contents, wanted=SECRETS):
    """Those of `wanted` that are in the bytes, or in any file packed within them."""
    found = set()
    for content in contents:
        lower = content.lower()
        found |= {secret for secret in wanted if secret.encode() in lower}
        if content.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(content)) as packed:
                found |= found_in(*map(packed.read, packed.namelist()), wanted=wanted)
        elif content.startswith(b"\x1f\x8b"):
            found |= found_in(gzip.decompress(content), wanted=wanted)
    return found


def coco_file(scenes, left):
    images = [
        {"id": number, "file_name": f"{name}.png", "width": WIDTH, "height": HEIGHT}
        for number, name in enumerate(scenes, 1)
    ]
    boxes = [
        {"id": image["id"], "image_id": image["id"], "category_id": 1, "bbox": [left, 9, 60, 50]}
        for image in images
    ]
    fields = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "salient"}]}
    return json.dumps(fields).encode()


def with_named_people(project, folder):
    """Returns the ids of its studies, two of which are named after a person or their file."""
    coco = {
        "Zelinda.json": coco_file(project.scenes, 10),
        "Quirino.json": coco_file(project.scenes, 30),
    }
    answers, _ = check(project, folder / "from-zelinda", coco)
    assert accept(project, answers, name="Zelinda")["state"] == "done"
    imported = Study.objects.get(name="Zelinda").pk

    marking, _ = project.study(
        "marking",
        annotators=2,
        min_votes=1,
        open_places=2,
        completion_code=CODE,
        farewell=f"Thank you. Your code is {CODE}.",
    )
    open_token = Study.objects.get(pk=marking).open_token
    for number, prolific in enumerate((PROLIFIC, {})):
        Api().post(f"join/{open_token}", **prolific)
        person = ParticipantClient(project.api.get(f"studies/{marking}/participants")[-1])
        for scene in person.scenes:
            person.mark(scene, box(5 + 40 * number, 5, 77, 66.5))
    first, second = project.api.get(f"studies/{marking}/participants")
    project.api.patch(f"participants/{first['id']}", label="Oswaldo")
    project.api.patch(
        f"participants/{second['id']}", exclusion_reason="Says that they are dyslexic"
    )

    rating, (viewer,) = project.study(
        "rating", run_ids=project.run("centre-prior"), viewers=1, has_checks=False
    )
    for item in viewer.items:
        fields = {"score": 3} if item["step"] == "votes" else {"points": [[5, 5]], "names": "bed"}
        viewer.api.post(f"{viewer.at}/{item['step']}", key=uuid.uuid4(), item=item["id"], **fields)
    project.api.patch(f"participants/{viewer.id}", label="Wendeline")

    rows = [
        f"{who},{scene},20,100,100,200" for scene in project.scenes for who in ("Xiomara", "p2")
    ]
    upload, _ = send_fixations(
        project, {"Xiomara.csv": [HEADER, *rows]}, upload_name="tracker-ysolde"
    )
    project.finished(project.api.post(f"{upload}/fixations/accept", name="tracker-ysolde"))
    gaze = Study.objects.get(kind="gaze").pk
    finish_jobs()
    return SimpleNamespace(imported=imported, marking=marking, rating=rating, gaze=gaze, coco=coco)
