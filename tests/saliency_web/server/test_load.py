"""The counts of `./run bench load`, without its clock."""

from collections import Counter

import pytest

from benchmarks.crowd import answer_of, save_outlines
from tests.support.browser import Study
from tests.support.rooms import NAMES, write_rooms, zipped
from tests.support.server import Server


@pytest.mark.long
def test_fifty_clients_during_a_run_and_an_import_leave_exactly_what_was_acknowledged(tmp_path):
    with Server(tmp_path / "data") as server:
        project = server.add_project(write_rooms(tmp_path / "rooms", NAMES[:4]), "Rooms")
        study, at = Study(server, project, annotators=50), f"projects/{project}"
        upload = server.api(f"{at}/uploads/", {"name": "more"})["id"]
        server.send_zip(upload, zipped(write_rooms(tmp_path / "more", NAMES[4:])))
        (run,) = server.api(f"{at}/runs/", {"methods": ["ft"]})
        server.api(f"uploads/{upload}/import/", {})
        outcomes = save_outlines(study.people)
        assert outcomes.errors == []
        assert len(outcomes.acknowledged) >= 50 * 4
        assert Counter(map(answer_of, study.answers("markings"))) == Counter(outcomes.acknowledged)
        server.wait_for_jobs(project)
        assert all(found["picture"] for found in server.api(f"runs/{run['id']}/maps/"))
        assert len(server.api(f"{at}/scenes/")) == len(NAMES)
    assert "ERROR" not in server.log.read_text()
