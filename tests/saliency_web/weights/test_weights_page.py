import shutil

import numpy as np
import pytest

from pipeline.isolation import end_children
from pipeline.methods.checkpoints import PARTS
from pipeline.methods.networks.importer import add_checkpoint
from tests.pipeline.methods.networks.made_weights import flat_d3net, saved
from tests.support.client import Api, finish_jobs
from tests.support.rooms import NAMES, read_picture


@pytest.fixture(autouse=True)
def no_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("SALIENCY_DATA_DIR", str(tmp_path / "data"))
    # Or the process that takes in a checkpoint would make itself another data folder.
    monkeypatch.delenv("DJANGO_SETTINGS_MODULE")
    # A method's process that an earlier test started would look in the earlier data folder.
    end_children()
    yield
    end_children()
    shutil.rmtree(tmp_path)


def send(api, path, status=None):
    with path.open("rb") as file:
        return api.call("post", "methods/d3net/weights", {"file": file}, status, "multipart")


def test_only_the_administrator_adds_weights(project, tmp_path):
    (tmp_path / "RgbNet.pth").write_text("anything")
    assert "administrator" in send(project.api, tmp_path / "RgbNet.pth", 403)["detail"]
    assert "Checkpoint file" not in project.api.page("/methods/")


@pytest.mark.long
def test_a_network_runs_only_with_weights_and_again_when_they_are_replaced(make_project, tmp_path):
    def make(part, level):
        saved(flat_d3net(part, level), tmp_path / part)
        return tmp_path / part

    def grey_levels():
        (found,) = project.api.get(f"runs/{run}/maps")
        return (
            found["picture"] and np.unique(read_picture(project.api.get(found["picture"]))).tolist()
        )

    project, administrator = make_project(NAMES[:1]), Api("admin")
    assert (
        "needs its authors' weights"
        in project.api.post(f"{project.at}/runs", 400, methods=["d3net"])["detail"]
    )
    for part in PARTS["d3net"]:
        add_checkpoint("d3net", make(part, 0.5))
    (run,) = project.run("d3net")
    assert grey_levels() == [127]
    assert project.board()["rows"][0]["is_overlap_unknown"]

    add_checkpoint("d3net", make("RgbNet.pth", 0.9))
    assert grey_levels() is None
    assert send(administrator, make("RgbdNet.pth", 0.9))["is_ready"]
    finish_jobs()
    assert grey_levels() == [229]
