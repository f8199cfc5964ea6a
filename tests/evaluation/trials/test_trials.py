"""The Try page and its API."""

import io
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from PIL import Image

from annotation.jobs.progress import Progress
from annotation.jobs.recovery import recover
from annotation.models import Job, Project, Scene, Upload, UploadedFile
from evaluation.inspection.objects import is_seen_in_training
from evaluation.models import Trial
from evaluation.trials import actions
from pipeline.formats.pictures import encode_png
from pipeline.methods.model import Model
from pipeline.overlap.fingerprint import TrainingScenes, fingerprint
from pipeline.overlap.landmarks import landmarks_of
from pipeline.scene_types import nyu_types
from tests.support.client import Api, finish_jobs
from tests.support.rooms import ROOMS, read_picture

RGB = read_picture(ROOMS / "rgb" / "bedroom-1.jpg")[::4, ::4]
MILLIMETRES = read_picture(ROOMS / "depth" / "bedroom-1.png")[::4, ::4]
DEFAULT = "summaries/volumetric-plus"


@pytest.fixture
def api(db):
    return Api("visitor")


def png(name, pixels):
    Image.fromarray(pixels).save(content := io.BytesIO(), "PNG")
    return SimpleUploadedFile(name, content.getvalue())


def send(api, depth=None, status=None, picture=None, **options):
    files = {"picture": picture or png("room.png", RGB)}
    if depth is not None:
        files["depth"] = png("far.png", depth) if isinstance(depth, np.ndarray) else depth
    answer = api.call("post", "trials", files | options, status, "multipart")
    return answer if status else f"trials/{answer['id']}"


def read(api, at):
    """Reads the files as the job would, and stops short of the networks."""
    actions.read_files(Progress(), Trial.objects.get(pk=at.split("/")[1]))
    return api.get(at)


def stored_files():
    return {path for path in Path(default_storage.location).rglob("*") if path.is_file()}


@pytest.mark.slow
def test_a_room_gives_its_bed_and_type_and_leaves_nothing_after_an_hour(
    api, django_capture_on_commit_callbacks, monkeypatch
):
    monkeypatch.setattr(actions, "SECONDS_BETWEEN_EXPIRIES", 0)
    before = stored_files()
    at = send(api, MILLIMETRES)
    assert api.get(f"{at}/{DEFAULT}")["state"] == "waiting"
    for _ in range(2):  # a double click
        api.post(f"{at}/summaries/centre-prior")
    assert Job.objects.count() == 2
    finish_jobs()
    summary = api.get(f"{at}/{DEFAULT}")
    bed = summary["objects"][0]
    assert (summary["scene_type"], bed["class"]) == ("bedroom", "bed")
    assert summary["seen_in_training"] is False
    assert bed["volume_m3"] == pytest.approx(np.prod(bed["extent"]), rel=1e-3)
    assert 1.8 < bed["extent"][0] < 2.4
    shown = read_picture(api.client.get(summary["picture"]).getvalue())
    kept = shown.any(axis=2)
    assert np.array_equal(shown[kept], RGB[kept])
    assert kept.mean() == pytest.approx(summary["kept"], abs=0.01)
    columns, rows = np.array(bed["outline"][0]).T
    assert kept[rows, columns].all()
    assert api.get(f"{at}/summaries/centre-prior")["kept"] != summary["kept"]

    # At twice as many units to the metre, both summaries are made again, and the bed is smaller.
    api.patch(at, depth_scale=2000)
    assert api.get(f"{at}/{DEFAULT}")["objects"] == []
    api.get(summary["picture"], 404)
    finish_jobs()
    assert api.get(f"{at}/{DEFAULT}")["objects"][0]["extent"][0] < 0.6 * bed["extent"][0]
    assert api.get(f"{at}/summaries/centre-prior")["state"] == "made"

    Trial.objects.update(created=F("created") - timedelta(minutes=59))
    recover()
    assert [trial["name"] for trial in api.get("trials")] == ["room.png"]
    Trial.objects.update(created=F("created") - timedelta(minutes=1))
    assert "deleted an hour after" in api.page(f"/{at}/", status=404)
    with django_capture_on_commit_callbacks(execute=True):
        recover()
    assert stored_files() == before
    assert not any(m.objects.exists() for m in (Trial, Project, Job, Upload, UploadedFile))


def test_expired_trials_are_looked_for_once_a_minute(db, django_assert_num_queries):
    actions.delete_expired()
    with django_assert_num_queries(0):
        actions.delete_expired()


@pytest.mark.slow
def test_without_depth_there_are_objects_but_no_boxes(api):
    at = send(api)
    for method in ("depth3d", "d3net"):  # d3net also lacks its weights, but they would not help
        assert "needs depth" in api.post(f"{at}/summaries/{method}", 400)["detail"]
    finish_jobs()
    bed = api.get(f"{at}/{DEFAULT}")["objects"][0]
    assert (bed["class"], bed["volume_m3"], bed["axes"]) == ("bed", None, None)
    assert "Boxes and volumes need metric depth" in api.page(f"/{at}/")


def test_units_that_are_open_are_asked_and_assumed_ones_are_shown(api):
    at = send(api, (MILLIMETRES // 30).astype(np.uint8))
    finish_jobs()
    assert api.get(at)["problem"]["asks"] == ["near"]
    assert 'name="near"' in api.page(f"/{at}/")
    api.patch(at, near="dark")
    assert read(api, at)["problem"] is None
    assert "Range assumed: 1 to 5 m" in api.page(f"/{at}/")

    at = send(api, MILLIMETRES)
    median = np.median(MILLIMETRES[MILLIMETRES > 0]) / 1000
    assert read(api, at)["scene"]["median_depth_m"] == pytest.approx(median)
    assert all(f"{what} assumed" in api.page(f"/{at}/") for what in ("Unit", "Camera"))
    api.patch(at, depth_scale=1000, fx=130, fy=130, cx=80, cy=60)
    read(api, at)
    assert "assumed" not in api.page(f"/{at}/")

    at = send(api, png("disparity.png", MILLIMETRES))
    Job.objects.exclude(project__trial=at.split("/")[1]).delete()
    finish_jobs()
    assert api.get(at)["problem"]["asks"] == ["near", "depth_scale"]


@pytest.mark.parametrize(
    ("picture", "depth", "file", "cause"),
    [
        (SimpleUploadedFile("<b>.txt", b"Notes"), None, "<b>.txt", "picture"),
        (SimpleUploadedFile("cut.png", encode_png(RGB)[:999]), None, "cut.png", "truncated"),
        (None, MILLIMETRES[:50], "far.png", "160x50"),
        (None, 0 * MILLIMETRES, "far.png", "no pixel has a depth"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(api, picture, depth, file, cause):
    if picture:
        picture.seek(0)
    at = send(api, depth, picture=picture)
    finish_jobs()
    problem, page = api.get(at)["problem"], api.page(f"/{at}/")
    assert problem["file"] == file
    assert cause in problem["cause"]
    assert cause in page
    assert "<b>" not in page
    assert api.get(f"{at}/{DEFAULT}")["state"] == "failed"


def test_options_that_would_be_ignored_are_refused(api):
    assert "no depth file" in send(api, status=400, depth_scale=1000)["detail"]
    assert "all of the camera's" in send(api, MILLIMETRES, 400, fx=500)["detail"]
    assert "not both" in send(api, MILLIMETRES, 400, depth_scale=1000, near="dark")["detail"]
    assert "depth_scale" in send(api, MILLIMETRES, 400, depth_scale="nan")
    assert not Project.objects.exists()


def test_a_training_picture_is_marked(api, monkeypatch):
    monkeypatch.setattr(actions.reading, "_training", lambda: TrainingScenes([fingerprint(RGB)]))
    assert read(api, send(api))["scene"]["seen_in_training"] is True


def test_it_is_in_no_list_and_can_be_deleted_at_once(api, django_capture_on_commit_callbacks):
    before = stored_files()
    at = send(api, MILLIMETRES)
    read(api, at)
    assert api.get("projects") == Api("admin").get("trials") == []
    api.get(f"projects/{Project.objects.get().pk}", 404)
    with django_capture_on_commit_callbacks(execute=True):
        api.delete(at)
    assert stored_files() == before
    assert not Job.objects.exists()
    api.delete(at, 404)


def test_a_crop_of_a_training_picture_is_marked_here_and_in_a_project(
    api, make_project, monkeypatch, tmp_path
):
    whole = read_picture(ROOMS / "rgb" / "bedroom-1.jpg")
    model = Model({}, scenes=(fingerprint(whole),), landmarks=(landmarks_of(whole),))
    monkeypatch.setattr(nyu_types, "shipped_model", lambda: model)
    monkeypatch.setattr(actions.reading, "_training", actions.reading._training.__wrapped__)
    crop = whole[60:, 100:]
    assert not TrainingScenes(model.scenes).has(crop)
    assert read(api, send(api, picture=png("crop.png", crop)))["scene"]["seen_in_training"] is True
    (tmp_path / "crops").mkdir()
    Image.fromarray(crop).save(tmp_path / "crops" / "crop.png")
    Job.objects.all().delete()
    make_project(names=()).import_folder(tmp_path / "crops")
    assert is_seen_in_training(Scene.objects.get())


def test_a_fourth_channel_that_may_be_depth_is_pointed_out(api):
    graded, opaque = np.uint8(MILLIMETRES // 30), np.full_like(RGB[..., 0], 255)
    cases = [(graded, None, True), (opaque, None, False), (graded, MILLIMETRES, False)]
    for fourth, depth, is_said in cases:
        at = send(api, depth, picture=png("room.png", np.dstack([RGB, fourth])))
        assert read(api, at)["scene"]["picture_may_hold_depth"] is is_said
        assert ("it may be depth" in api.page(f"/{at}/")) is is_said
