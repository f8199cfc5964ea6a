import html
import io
import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from annotation.models import Scene
from pipeline.errors import InputError
from tests.support.client import finish_jobs
from tests.support.rooms import HEIGHT, NAMES, WIDTH, box, read_picture, write_rooms

NAME = NAMES[1]


def on_scene(project, run):
    return f"runs/{run}/scenes/{project.scenes[NAME]}"


def listed_map(project, run):
    return next(found for found in project.api.get(f"runs/{run}/maps") if found["name"] == NAME)


def offers(project, **query):
    page = project.api.page(f"/scenes/{project.scenes[NAME]}/", **query)
    return json.loads(html.unescape(re.search(r'data-offers="(.*?)"', page)[1]))


def upload_map(project, folder, grey):
    folder.mkdir()
    Image.fromarray(grey).save(folder / f"{NAME}.png")
    upload = project.upload(folder, "maps")
    project.finished(project.api.post(f"{upload}/pairing"))
    run = project.api.post(f"{upload}/accept", name="Theirs")["id"]
    finish_jobs()
    return run


def test_errors_are_scikit_learns_at_each_threshold_and_the_stored_score_at_the_adaptive(project):
    (run,) = project.run("ft")
    listed, errors = listed_map(project, run), project.api.get(f"{on_scene(project, run)}/errors")
    grey = read_picture(project.api.get(listed["picture"])) / 255
    p = (grey - grey.min()) / (grey.max() - grey.min())
    mask = read_picture(project.folder / "gt" / f"{NAME}.png") > 0
    layers = read_picture(project.api.get(f"{on_scene(project, run)}/errors/layers"))
    assert np.array_equal(layers[..., 1] > 0, mask)
    adaptive = errors["adaptive_threshold"]
    cuts = {t: np.floor(255 * p) >= t for t in (0, 40, 255)} | {adaptive: p >= 2 * p.mean()}
    for threshold, kept in cuts.items():
        assert np.array_equal(layers[..., 0] >= threshold, kept)
        pair = mask.ravel(), kept.ravel()
        expected = [
            *confusion_matrix(*pair).ravel()[1:],
            *precision_recall_fscore_support(*pair, beta=0.3**0.5, average="binary")[:3],
        ]
        names = "false_alarms", "misses", "hits", "precision", "recall", "f"
        assert [errors[name][threshold] for name in names] == pytest.approx(expected)
    assert errors["f"][adaptive] == listed["scores"]["f_adaptive"]


def test_errors_follow_the_chosen_truth_and_need_none(project):
    (run,) = project.run("centre-prior")
    study, (first, second) = project.study("marking", annotators=2, min_votes=2)
    errors = project.api.get(f"{on_scene(project, run)}/errors", truth=study)
    assert (errors["f"], errors["kept"][0]) == (None, WIDTH * HEIGHT)
    versions = {offers(project, truth=study)[0]["version"]}
    for person in (first, second):
        person.mark(project.scenes[NAME], box(10, 10, 30, 20))
    finish_jobs()
    (offer,) = offers(project, truth=study)
    assert project.api.client.get(offer["errors"]).json()["hits"][0] == 200
    assert offer["version"] not in versions


def test_a_map_of_another_size_is_resized_as_the_profile_scores_it(project, tmp_path):
    run = upload_map(
        project, tmp_path / "maps", np.random.default_rng(0).integers(0, 256, (30, 40), "u1")
    )
    default, ji = (
        project.api.get(f"{on_scene(project, run)}/errors", profile=key)
        for key in ("pysodmetrics", "ji")
    )
    assert (
        default["f"][default["adaptive_threshold"]]
        == listed_map(project, run)["scores"]["f_adaptive"]
    )
    assert ji["kept"] != default["kept"]
    offers(project, profile="ji")
    finish_jobs()
    shown = f"<dt>Adaptive F</dt> <dd> {ji['f'][ji['adaptive_threshold']]:.3f} </dd>"
    page = project.api.page(f"/scenes/{project.scenes[NAME]}/", profile="ji")
    assert shown in page
    assert "AUC" not in page
    absent = project.api.get(f"runs/{run}/scenes/{project.scenes[NAMES[0]]}/errors", 400)
    assert absent["detail"] == "Theirs has no uploaded map."


def test_a_large_scene_is_thinned_for_the_browser_and_counted_whole(make_project, tmp_path):
    project, folder = make_project(names=None), write_rooms(tmp_path / "large", [NAME])
    for path in folder.glob("*/*.png"):
        Image.open(path).resize((1301, 99), Image.Resampling.NEAREST).save(path)
    project.import_folder(folder)
    (run,) = project.run("centre-prior")
    assert project.api.get(f"{on_scene(project, run)}/errors")["pixels"] == 1301 * 99
    assert read_picture(project.api.get(f"{on_scene(project, run)}/errors/layers")).shape == (
        50,
        651,
        3,
    )
    millimetres = read_picture(folder / "depth" / f"{NAME}.png")[::3, ::3].ravel()
    metres = np.frombuffer(project.api.get(f"scenes/{project.scenes[NAME]}/metres"), "<f4")
    assert np.array_equal(np.isnan(metres), millimetres == 0)
    assert np.nan_to_num(metres) == pytest.approx(millimetres / 1000)


@pytest.mark.slow
def test_a_method_with_boxes_of_its_own_gives_those(project):
    at = f"{on_scene(project, *project.run('volume-only'))}/boxes"
    assert project.api.get(at) == {"state": "none", "of": "segments", "error": "", "boxes": []}
    project.api.post(at, 202)
    assert project.api.get(at)["state"] == "waiting"
    finish_jobs()
    made = project.api.get(at)
    assert made["state"] == "made"
    assert all(0 <= found["share"] <= 1 for found in made["boxes"])
    project.import_folder(project.folder, depth_scale=2000)
    assert project.api.get(at)["state"] == "none"


@pytest.mark.long
def test_the_page_the_boxes_and_the_export_give_the_same_objects(
    make_project, tmp_path, monkeypatch
):
    project = make_project(names=None)
    rows = [(NAMES[0], "flat", ""), (NAME, "flat", ""), (NAMES[2], "", "")]
    project.import_folder(write_rooms(tmp_path / "rooms", manifest=rows))
    (run,) = project.run("centre-prior")
    at, files = on_scene(project, run), f"/api/v1/runs/{run}/files/?content=objects"
    assert (
        "not been found yet"
        in project.api.get(f"runs/{run}/files", 400, content="objects")["detail"]
    )
    project.api.post(f"{at}/objects")
    finish_jobs()
    found = project.api.get(f"{at}/objects")
    bed = found["objects"][0]
    assert (found["scene_type"], bed["class"], found["seen_in_training"]) == (
        "bedroom",
        "bed",
        False,
    )
    boxes = project.api.get(f"{at}/boxes")
    assert (boxes["of"], boxes["boxes"][0]["sides"]) == ("objects", bed["extent"])

    # Had the networks been trained on another picture of this room, it would be marked.
    other = (Scene.objects.get(name=NAMES[0]).fingerprint,)
    monkeypatch.setattr("evaluation.inspection.objects.training_scenes", lambda: other)
    assert project.api.get(f"{at}/objects")["seen_in_training"] is True
    assert "content=objects" not in project.api.page(f"/{project.at}/files/")
    project.api.post(f"/api/v1/runs/{run}/objects/?search={NAMES[2]}", 202)
    finish_jobs()
    assert files in project.api.page(f"/{project.at}/files/")
    download = zipfile.ZipFile(io.BytesIO(project.api.client.get(files).getvalue()))
    read = {name.split("/")[-1]: download.open(name) for name in download.namelist()}
    scenes = pd.read_csv(read["scenes.csv"], index_col="scene")
    assert scenes.seen_in_training.dropna().to_dict() == {NAME: True, NAMES[2]: False}
    assert "not been found" in scenes.why_none[NAMES[0]]
    first = pd.read_csv(read["objects.csv"]).iloc[0]
    assert [first.length_m, first.width_m, first.height_m] == bed["extent"]
    assert first.assumed == "camera, depth unit"
    assert json.load(read["objects.json"])["scenes"][0]["objects"] == found["objects"]
    call_command("export", "objects", "--out", tmp_path / "out", "--user", project.api.user)
    assert pd.read_csv(tmp_path / "out" / "scenes.csv").scene_type.notna().all()


def test_objects_that_failed_say_why_and_can_be_asked_for_again(project, monkeypatch):
    def fail(*_):
        raise InputError("no weights")

    (run,) = project.run("centre-prior")
    at = f"{on_scene(project, run)}/objects"
    monkeypatch.setattr("evaluation.inspection.on_request.run_in_subprocess", fail)
    project.api.post(at)
    finish_jobs()
    failed = project.api.get(at)
    assert (failed["state"], failed["error"], failed["objects"]) == ("failed", "no weights", [])
    project.api.post(at)
    assert project.api.get(at)["state"] == "waiting"
    assert project.finished(project.api.post(f"runs/{run}/objects"))["message"] == "no weights"


def test_without_depth_there_is_no_cloud_and_the_page_says_so(make_project):
    project = make_project(parts=("rgb",))
    (run,) = project.run("centre-prior")
    assert "so it has no point cloud" in project.api.page(f"/scenes/{project.scenes[NAME]}/")
    project.api.get(f"scenes/{project.scenes[NAME]}/metres", 404)
    assert "has no depth" in project.api.post(f"{on_scene(project, run)}/boxes", 400)["detail"]


def test_relative_depth_says_why_objects_have_no_boxes(project):
    (run,) = project.run("centre-prior")
    settings = {"scale": None, "near": "dark", "nearest_m": 1, "farthest_m": 5}
    Scene.objects.update(depth_settings=settings)
    assert "is relative" in project.api.get(f"{on_scene(project, run)}/boxes", 400)["detail"]


def test_what_is_assumed_is_shown_as_assumed(project):
    page = f"/scenes/{project.scenes[NAME]}/"
    assert re.findall(r"(\w+) assumed\b[<:]", project.api.page(page))[:1] == ["Camera"]
    assert "Range assumed" not in project.api.page(page)
    settings = {"scale": None, "near": "dark", "nearest_m": 1, "farthest_m": 5}
    Scene.objects.update(
        depth_settings=settings, intrinsics={"fx": 99, "fy": 99, "cx": 80, "cy": 60}
    )
    assert "Range assumed: 1 to 5 m" in project.api.page(page)
    assert "Camera assumed" not in project.api.page(page)


def test_a_link_with_a_wrong_choice_says_so(project, make_project):
    page = f"/scenes/{project.scenes[NAME]}/"
    for name, value in {"threshold": 256, "run": "x", "profile": "x", "truth": "0"}.items():
        assert name in project.api.page(page, status=400, **{name: value})
    (foreign,) = make_project(NAMES[3:4], username="other").run("centre-prior")
    assert "The run that this link names was removed" in project.api.page(page, run=foreign)
    assert offers(project, run=foreign) == []


def test_the_page_loads_no_more_in_a_larger_project(project, monkeypatch):
    project.run("centre-prior", "volume-only")
    scene, loaded = Scene.objects.get(name=NAME), []
    load = Scene.from_db
    monkeypatch.setattr(Scene, "from_db", lambda *row: loaded.append(row) or load(*row))

    def cost():
        loaded.clear()
        with CaptureQueriesContext(connection) as queries:
            page = project.api.page(scene.get_absolute_url())
        return (
            len(queries),
            len(loaded),
            re.findall(r'href="([^"?]*)\??" rel="(?:prev|next)"', page),
        )

    small = cost()
    assert small[2] == [f"/scenes/{project.scenes[name]}/" for name in (NAMES[0], NAMES[2])]
    fields = Scene.objects.values().get(pk=scene.pk) | {"id": None}
    Scene.objects.bulk_create(Scene(**fields | {"name": f"z{number}"}) for number in range(300))
    assert cost() == small
