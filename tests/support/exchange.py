"""Downloads, and imports of answers, through the API."""

import csv
import io

from tests.support.drawings import save, unzipped
from tests.support.rooms import read_picture

ODD = "büro 场景 #1"


def download(lab, path, **query):
    """A ZIP's files by their paths; the bytes of any other file."""
    response = lab.api.client.get(f"/api/v1/{path}/", query)
    assert response.status_code == 200, response.content
    data = b"".join(response.streaming_content)
    return unzipped(data) if response["Content-Type"] == "application/zip" else data


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def check(lab, folder, files, **options):
    """The address of the upload's answers, and what checking them gave."""
    answers = f"{lab.upload(save(folder, files), 'answers')}/answers"
    lab.finished(lab.api.post(answers, **options))
    return answers, lab.api.get(answers)


def accept(lab, answers, **decisions):
    return lab.finished(lab.api.post(f"{answers}/accept", **decisions))


def drawn_in(lab, study):
    """By person and scene: the mask that the site shows."""
    people = {p["id"]: p["label"] for p in lab.api.get(f"studies/{study}/participants")}
    scenes = {pk: name for name, pk in lab.scenes.items()}
    return {
        (people[found["participant"]], scenes[found["scene"]]): read_picture(
            lab.api.get(f"markings/{found['id']}/mask")
        ).tobytes()
        for found in lab.api.get(f"marking-studies/{study}/markings")
    }
