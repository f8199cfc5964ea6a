"""Networks that are trained on a project. All but the last test put a stand-in in place of mirv."""

import io
import os
import signal
import zipfile
from dataclasses import replace
from urllib.request import Request, urlopen

import numpy as np
import pytest
import safetensors.numpy
from django.apps import apps
from django.core.files.storage import default_storage

from annotation.jobs.progress import JobProgress, Progress
from annotation.jobs.recovery import recover
from annotation.models import Job, Project, Scene
from evaluation.models import Run, TrainedModel
from evaluation.runs import actions, configuration, epochs
from pipeline.methods.model import Model
from pipeline.methods.registry import METHODS
from pipeline.methods.training import Network, Schedule
from saliency_web.archive.exporting import export_project
from saliency_web.cleanup import erasure
from saliency_web.storage.references import files_of_site
from tests.support.archives import imported
from tests.support.client import finish_jobs
from tests.support.reports import download
from tests.support.rooms import NAMES, read_picture, write_rooms
from tests.support.server import Server, children_of, is_gone, manage, wait_for

ROOMS = [(name, name.rsplit("-", 1)[0], "") for name in NAMES if name[-1] in "12"]
LABEL = "mirv (trained here, 2-fold)"


@pytest.fixture
def project(make_project, monkeypatch, settings):
    """Eight scenes in four groups."""
    schedule = Schedule(8, epochs=30, batch=1, rate=1, cpu_seconds=10, feature_seconds=15)
    network = Network("", schedule, replace(schedule, cpu_seconds=100, feature_seconds=0))
    stand_in = {"module": "tests.support.epoch_method", "network": network, "parameters": ()}
    monkeypatch.setitem(METHODS, "mirv", replace(METHODS["mirv"], **stand_in))
    yield make_project([name for name, *_ in ROOMS], manifest=ROOMS)
    (settings.DATA_DIR / "hold").unlink(missing_ok=True)
    Run.objects.all().delete()
    recover()


def folders(settings):
    return list(settings.DATA_DIR.glob("training/*"))


def start(project, status=None, methods=("mirv",), **training):
    training = {"folds": 2} | training
    return project.api.post(f"{project.at}/runs", status, methods=methods, training=training)


def interrupt(monkeypatch, settings, action):
    """Does the jobs, and calls `action` once the site knows of the first fold's second epoch."""
    (settings.DATA_DIR / "hold").touch()
    wait = JobProgress.wait

    def watch(progress):
        status = Run.objects.get().training_status
        if status and len(status["curves"][0]) == 2:
            action()
        wait(progress)

    with monkeypatch.context() as patch:
        patch.setattr(JobProgress, "wait", watch)
        patch.setattr(epochs, "SECONDS_BETWEEN_REPORTS", 0)
        finish_jobs()
    (settings.DATA_DIR / "hold").unlink()


@pytest.mark.slow
def test_a_network_without_weights_is_trained_scored_labelled_and_carried(
    project, settings, monkeypatch
):
    api = project.api
    assert "train it on" in api.post(f"{project.at}/runs", 400, methods=["mirv"])["detail"]
    assert 'data-train="mirv"' in api.page(f"/{project.at}/runs/")
    (pk,) = project.run("mirv", training={"folds": 2})
    assert [found["absence"] for found in api.get(f"runs/{pk}/maps")] == [""] * 8
    run, board = api.get(f"runs/{pk}"), project.board()
    assert board["by_name"][LABEL]["auc"]["n"] == 8  # a scene that it saw would have failed
    assert board["rows"][0]["is_overlap_unknown"] is False
    curves = run["training_status"]["curves"]
    assert [[epoch["loss"] for epoch in curve] for curve in curves] == [[1, 1 / 2, 1 / 3]] * 2
    assert "Validation MAE by epoch" in api.page(f"/runs/{pk}/")
    assert folders(settings) == []

    response = api.client.get(run["trained_models"][1]["file"])
    assert response["Content-Disposition"].endswith('fold 2.safetensors"')
    content = response.getvalue()
    assert len(safetensors.numpy.load(content)["seen"]) == 4
    model = Model.load(io.BytesIO(content))
    assert (model.method, len(model.scenes), len(model.landmarks)) == ("mirv", 4, 4)

    assert "Keep “trained here”" in api.patch(f"runs/{pk}", 400, label="mirv")["detail"]
    api.patch(f"runs/{pk}", 400, trained_on=["DUTS"])
    protocol = download(project, "protocol", "protocol.txt").decode()
    assert "this project's ground truth from ImageNet backbones, and are not their" in protocol
    table = download(project, "papers", "meena-table-2.csv").decode().splitlines()
    theirs, ours = (line for line in table if line.startswith("MIRV"))
    assert "0.662" in theirs  # its adaptive F in the paper's Table II
    assert ours.startswith("MIRV (trained here)")
    assert "0.662," not in ours

    # The authors' checkpoint has no say in its maps.
    monkeypatch.setattr(configuration, "checkpoint_digest", lambda name: "f" * 64)
    assert not any(found["absence"] for found in api.get(f"runs/{pk}/maps"))

    weights = set(TrainedModel.objects.values_list("weights", flat=True))
    archive = b"".join(export_project(Progress(), Project.objects.get()))
    api.delete(f"runs/{pk}")
    assert not weights & files_of_site(apps, "default")
    for name in weights:
        default_storage.delete(name)
    (copy,) = api.get(f"projects/{imported(api, archive)}/runs")
    assert copy["training_status"] == run["training_status"]
    assert api.client.get(copy["trained_models"][1]["file"]).getvalue() == content


@pytest.mark.slow
def test_a_cancelled_training_resumes_at_its_last_epoch(project, settings, monkeypatch):
    (run,) = start(project)
    at = f"runs/{run['id']}"

    def cancel():
        job = project.api.get(at)["job"]
        # One epoch of a minute is left, and the second fold's three.
        assert job["message"] == "Up to 4 minutes left. Fold 1 of 2: Epoch 2 of 3"
        assert start(project)[0]["job"]["id"] == job["id"]  # a second click starts no second job
        assert "Validation MAE by epoch" in project.api.page(f"/{at}/")
        erasure._wait_for_running_jobs(None)  # fails if it would wait
        project.api.post(f"{at}/cancel")

    interrupt(monkeypatch, settings, cancel)
    recover()
    assert project.api.get(at)["is_cancelled"]
    assert not TrainedModel.objects.exists()
    project.api.post(f"{at}/resume")
    finish_jobs()
    cards = [dict(model["card"]) for model in project.api.get(at)["trained_models"]]
    assert [card["Resumed at"] for card in cards] == [2, 0]
    assert folders(settings) == []


@pytest.mark.slow
def test_a_training_that_hangs_or_lacks_room_stops_and_deleting_it_leaves_nothing(
    project, settings, monkeypatch
):
    (run,) = start(project)
    interrupt(monkeypatch, settings, lambda: setattr(settings, "METHOD_SECONDS", 0.01))
    job = Job.objects.get(kind=actions.train_network.name)
    assert job.message == "it was stopped after 0.01 seconds without progress"
    monkeypatch.setattr(epochs, "room_in", lambda folder: 10**8)
    assert "1 GB of free" in project.finished(project.api.post(f"jobs/{job.pk}/retry"))["message"]
    assert len(folders(settings)) == 1
    project.api.delete(f"runs/{run['id']}")
    recover()
    assert folders(settings) == []


def test_the_estimate_counts_folds_epochs_and_cores_and_starts_nothing(project, monkeypatch):
    def estimate(status=None, methods=("mirv", "ft"), **training):
        at = f"{project.at}/runs/estimate"
        return project.api.post(at, status, methods=methods, training=training)

    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    # Four folds of six scenes for 30 epochs at 10 s, and the features of eight scenes at 15 s.
    assert estimate()["cpu_seconds"] == 4 * 6 * 30 * 10 + 8 * 15
    assert "4 models with frozen backbones takes roughly 2 hours" in estimate()["summary"]
    assert estimate(folds=2, epochs=3, backbones="trained")["cpu_seconds"] == 2 * 4 * 3 * 100
    monkeypatch.setattr(os, "cpu_count", lambda: 4)
    assert 7320 / 4 < estimate()["cpu_seconds"] < 7320 / 2
    assert "Only the training of networks" in estimate(400, ["ft"])["detail"]
    assert "epochs" in estimate(400, epochs=0)["training"]
    Scene.objects.filter(group="office").update(depth="")
    assert "choose more folds" in estimate(400, folds=2)["detail"]
    Scene.objects.update(depth="")
    assert "has depth" in estimate(400)["detail"]
    assert not Run.objects.exists()


def test_epochs_are_for_networks_alone(project):
    assert "only to networks" in start(project, 400, ["volume-only"], epochs=2)["detail"]
    both = start(project, methods=["volume-only", "mirv"], epochs=2) + start(project)
    labels = ["volume-only (2-fold)", "mirv (trained here, epochs=2, 2-fold)", LABEL]
    assert [run["label"] for run in both] == labels


@pytest.mark.long
def test_a_real_network_resumes_after_its_worker_is_killed_and_its_download_predicts(
    tmp_path, store
):
    """Its files are in an S3 store, from which no process can open a model in place."""
    rooms = write_rooms(tmp_path / "rooms", NAMES[::3])
    with Server(tmp_path / "data", SALIENCY_STORE_URL=store.new_url()) as server:
        project = server.add_project(rooms, "Rooms")
        training = {"scheme": "split", "share": 0.75, "epochs": 6, "backbones": "frozen"}
        (run,) = server.api(
            f"projects/{project}/runs/", {"methods": ["c2dfnet"], "training": training}
        )

        def curve():
            run.update(server.api(f"runs/{run['id']}/"))
            assert run["job"]["state"] != "failed", run["job"]["message"]
            return run["training_status"] and run["training_status"]["curves"][0]

        before, worker = wait_for(curve), server.worker("heavy")
        children = children_of(worker)
        os.kill(worker, signal.SIGKILL)
        assert not run["trained_models"]
        wait_for(lambda: all(map(is_gone, children)))
        server.wait_for_jobs(project)
        # The epochs from before the kill were not trained again, or their seconds would differ.
        assert curve()[: len(before)] == before
        assert len(curve()) > len(before)
        assert list(server.data.glob("training/*")) == []

        def fetch(address):
            headers = {"Authorization": f"Bearer {server.token}"}
            with urlopen(Request(server.url + address, headers=headers)) as response:
                return response.read()

        (file := tmp_path / "c2dfnet.safetensors").write_bytes(
            fetch(run["trained_models"][0]["file"])
        )
        assert server.manage("backup", tmp_path / "backup.zip").returncode == 0
        with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
            (kept,) = (name for name in backup.namelist() if name.endswith(".safetensors"))
            assert backup.read(kept) == file.read_bytes()
        (made,) = (m for m in server.api(f"runs/{run['id']}/maps/") if not m["absence"])
        on_site = read_picture(fetch(made["picture"]))
    ended = manage(
        server.data, "predict", "c2dfnet", rooms, "--model", file, "--out", tmp_path / "out"
    )
    assert ended.returncode == 0, ended.stderr
    predicted = read_picture(tmp_path / "out" / f"{made['name']}.png")
    assert np.abs(predicted.astype(int) - on_site).max() <= 1
