"""The real site on a real filesystem of 16 MB, which only its own processes can see."""

import errno
import json
import shutil
import subprocess
import uuid
from pathlib import Path
from urllib.error import HTTPError

import pytest

from benchmarks.signing_in import signed_in_opener
from tests.support.browser import Study
from tests.support.rooms import box, write_rooms
from tests.support.server import Server, wait_for

MOUNT = 'mount -t tmpfs -o size=16m tmpfs "$0" && echo mounted && cat'


@pytest.fixture
def small_disk(tmp_path):
    """A server on it, and the path of a file there with which to fill it."""
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("needs Linux's unshare and nsenter")
    data = tmp_path / "data"
    data.mkdir()
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, data]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system lets no user mount a filesystem of their own")
        within = ["nsenter", "--user", "--mount", "--preserve-credentials", f"-t{holder.pid}"]
        with Server(data, within=within) as server:
            yield server, Path(f"/proc/{holder.pid}/root{data}/filler")


def fill(filler, leaving=0):
    with filler.open("ab", buffering=0) as file:
        try:
            while shutil.disk_usage(filler).free > leaving:
                file.write(bytes(4096))
        except OSError as error:  # a worker took the last of it
            if error.errno != errno.ENOSPC:
                raise


@pytest.mark.long
def test_a_full_disk_fails_a_run_first_and_answers_last_and_says_why(small_disk, tmp_path):
    server, filler = small_disk
    project = server.add_project(write_rooms(tmp_path / "rooms"), "Rooms")
    study, scene = Study(server, project), server.api(f"projects/{project}/scenes/")[0]["id"]
    browser = signed_in_opener(server.link)
    markings = f"tasks/{study.link.split('/')[-2]}/markings/"
    stored = []

    def save(key):
        server.api(markings, {"key": key, "item": scene, "regions": [box(0, 0, 9, 9)]})
        stored.append(key)

    def save_until_refused():
        for _ in range(2000):  # the database has some room of its own to use up
            try:
                save(key := str(uuid.uuid4()))
            except HTTPError as refusal:
                return key, refusal
        pytest.fail("no answer was refused")

    fill(filler, leaving=3_000_000)
    (run,) = server.api(f"projects/{project}/runs/", {"methods": ["ft"]})
    wait_for(lambda: server.api(f"jobs/{run['job']['id']}/")["state"] == "failed")
    assert "disk is full" in server.api(f"jobs/{run['job']['id']}/")["message"]
    save(str(uuid.uuid4()))

    fill(filler)
    key, refusal = save_until_refused()
    assert refusal.status == 503
    assert "disk is full" in json.load(refusal)["detail"]
    page = browser.open(f"{server.url}/projects/{project}/runs/").read().decode()
    assert "kept for participants" in page

    filler.unlink()
    save(key)
    assert len(study.answers("markings")) == len(stored)
    for job in server.api(f"projects/{project}/jobs/"):
        if job["state"] == "failed":
            server.api(f"jobs/{job['id']}/retry/", {})
    wait_for(lambda: all(j["state"] == "done" for j in server.api(f"projects/{project}/jobs/")))
    assert [bool(found["picture"]) for found in server.api(f"runs/{run['id']}/maps/")] == [True] * 3
