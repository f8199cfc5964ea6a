"""Downloads, and imports of answers, through the API."""

import csv
import io

from tests.support.answer_files import save, unzipped
from tests.support.rooms import read_picture

ODD = "büro 场景 #1"


def download(project, path, **query):
    """Returns a download's bytes or, for a ZIP, its files by their paths."""
    response = project.api.client.get(f"/api/v1/{path}/", query)
    assert response.status_code == 200, response.content
    data = b"".join(response.streaming_content)
    return unzipped(data) if response["Content-Type"] == "application/zip" else data


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def check(project, folder, files, **options):
    """Uploads files of answers. Returns their address and their preview."""
    answers = f"{project.upload(save(folder, files), 'answers')}/answers"
    project.finished(project.api.post(answers, **options))
    return answers, project.api.get(answers)


def accept(project, answers, **decisions):
    return project.finished(project.api.post(f"{answers}/accept", **decisions))


def drawn_in(project, study):
    """Returns the mask that the site shows for each (participant, scene)."""
    people = {p["id"]: p["label"] for p in project.api.get(f"studies/{study}/participants")}
    scenes = {pk: name for name, pk in project.scenes.items()}
    return {
        (people[found["participant"]], scenes[found["scene"]]): read_picture(
            project.api.get(f"markings/{found['id']}/mask")
        ).tobytes()
        for found in project.api.get(f"marking-studies/{study}/markings")
    }
