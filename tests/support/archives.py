"""Project archives through the API, and ways to tamper with one."""

import io
import json
import zipfile
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

STORED = Path(__file__).parents[1] / "stored"


def exported(api, project_id, **query):
    response = api.client.get(f"/api/v1/projects/{project_id}/archive/", query)
    assert response.status_code == 200
    return b"".join(response.streaming_content)


def send(api, archive, status=202):
    file = SimpleUploadedFile("project.zip", archive)
    return api.call("post", "archives", {"file": file}, status, format="multipart")


def imported(api, archive):
    """The new project's id, once its job alone has been done."""
    project = send(api, archive)["id"]
    job = import_job(api, project)
    assert job["state"] == "done", job["message"]
    return project


def import_job(api, project):
    from annotation.jobs.worker import perform

    (job,) = api.get(f"projects/{project}/jobs")
    perform(job["id"])
    return api.get(f"jobs/{job['id']}")


def members_of(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def packed(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def rows_in(members, label):
    return list(map(json.loads, members[f"tables/{label}.jsonl"].splitlines()))


def with_rows(members, label, rows):
    lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
    return members | {f"tables/{label}.jsonl": lines}


def with_manifest(members, **changes):
    return members | {"manifest.json": json.dumps(json.loads(members["manifest.json"]) | changes)}


def differences(found, expected, interval_leeway=0.0, path=""):
    """Where `found` lacks or changes something of `expected`. A later version may tell more."""
    if isinstance(expected, dict) and isinstance(found, dict):
        pairs = [(key, found.get(key, "(missing)"), value) for key, value in expected.items()]
    elif isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        pairs = list(zip(range(len(found)), found, expected, strict=True))
    else:
        leeway = interval_leeway if path.endswith(("/low", "/high")) else 0
        wanted = (
            pytest.approx(expected, abs=leeway or 1e-9) if type(expected) is float else expected
        )
        return [] if found == wanted else [f"{path}: {found!r:.200} is not {expected!r:.200}"]
    return [
        difference
        for key, one, other in pairs
        for difference in differences(one, other, interval_leeway, f"{path}/{key}")
    ]
