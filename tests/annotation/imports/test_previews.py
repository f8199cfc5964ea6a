import shutil

import cv2
import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.imports.scenes import saving
from annotation.models import GroundTruth, Project, Scene, UploadedFile
from pipeline.errors import InputError
from pipeline.formats import archive
from tests.pipeline.formats.made_files import exr
from tests.pipeline.scene_files import encoded, millimetres, object_mask, photo, scene, write
from tests.support.rooms import NAMES, read_picture, zipped

NEAR_IS_BRIGHT = object_mask() * np.uint8(200) + 20


@pytest.fixture
def empty(make_project):
    return make_project(names=())


def previewed(project, upload, **options):
    job = project.finished(project.api.post(f"{upload}/preview", **options))
    assert job["state"] == "done", job
    return project.api.get(f"{upload}/preview")


def accepted(project, upload):
    return project.finished(project.api.post(f"{upload}/preview/accept"))["message"]


def send(project, upload, files, status=None):
    batch = {"files": [SimpleUploadedFile("x", data) for data in files.values()], "paths": [*files]}
    return project.api.call("post", f"{upload}/files", batch, status, format="multipart")


def test_a_preview_shows_pairs_and_depth_and_stores_nothing(empty, tmp_path, monkeypatch):
    metres = np.where(object_mask(), np.inf, np.linspace(2, 4, 64)).astype(np.float32)
    files = scene("a") | {"rgb/b.png": photo(), "depth/b.exr": exr(Z=metres), "rgb/c.png": photo()}
    upload = empty.upload(write(tmp_path / "set", files))
    empty.api.get(f"{upload}/preview", 404)
    with monkeypatch.context() as patched:
        patched.setattr(default_storage, "save", pytest.fail)
        preview = previewed(empty, upload)
    assert (preview["can_import"], empty.scenes) == (True, {})
    assert [(row["rgb"], row["depth"], row["mask"]) for row in preview["scenes"]] == [
        ("set/rgb/a.png", "set/depth/a.png", "set/gt/a.png"),
        ("set/rgb/b.png", "set/depth/b.exr", None),
        ("set/rgb/c.png", None, None),
    ]
    span = preview["depth_range"]
    assert (span["nearest_m"], span["farthest_m"]) == pytest.approx((1.2, 4))
    assert span["missing"] == pytest.approx(object_mask().mean() / 2)
    mask = empty.api.get(f"{upload}/preview/picture", number=preview["samples"][0]["mask"])
    assert ((read_picture(mask).mean(axis=2) > 100) == object_mask()).mean() > 0.99
    empty.api.get(f"{upload}/preview/picture", 404, number=99)
    assert accepted(empty, upload).startswith("Scenes: 3 added.")
    stored = Scene.objects.get(name="b").load_frame().depth
    np.testing.assert_array_equal(stored, np.where(object_mask(), np.nan, metres))


def test_each_set_is_asked_about_and_nothing_is_sent_twice(empty, tmp_path):
    depths = {"DES_1": 255 - NEAR_IS_BRIGHT, "DES_2": 255 - NEAR_IS_BRIGHT, "DUT_1": NEAR_IS_BRIGHT}
    files = {f"RGB/{name}.png": photo() for name in depths}
    files |= {f"depth/{name}.png": depth for name, depth in depths.items()}
    upload = empty.upload(write(tmp_path / "set", files))
    asked = previewed(empty, upload, skip_bad=True)
    assert [(each["name"], each["open"]) for each in asked["sets"]] == [("DES", 2), ("DUT", 1)]
    assert "does not tell which way it runs" in asked["sets"][0]["cause"]
    empty.api.post(f"{upload}/preview/accept", 400)
    assert previewed(empty, upload, near="bright", sets={"DES": {"near": "dark"}})["can_import"]
    accepted(empty, upload)
    for each in Scene.objects.all():
        np.testing.assert_array_equal(each.load_frame().depth, np.where(object_mask(), 1, 5))


@pytest.mark.slow
def test_an_assumed_unit_is_shown_with_its_medians_and_can_be_answered(empty, tmp_path):
    upload = empty.upload(write(tmp_path / "set", scene("a")))
    [asked] = previewed(empty, upload)["sets"]
    assert asked["assumed"] == {"millimetres": {"lowest_median_m": 3, "highest_median_m": 3}}
    page = empty.api.page(f"/{upload}/")
    assert all(
        text in page for text in ("assumed millimetres", 'name="depth_scale"', 'name="near"')
    )
    assert "which gives a median of 3.00 m. If that is wrong, give the unit here." in page
    assert not any(text in page for text in ("--depth-scale", "was assumed", "The unit is"))
    assert previewed(empty, upload, near="bright")["counts"]["relative"] == 1
    assert "No depth was read by --near dark." in previewed(empty, upload, near="dark")["notes"]
    assert previewed(empty, upload, depth_scale=4000)["sets"][0]["assumed"] == {}
    accepted(empty, upload)
    assert [*Scene.objects.values_list("median_depth_m", "depth_unit_assumed")] == [(0.75, False)]


def test_a_direction_for_one_set_is_not_offered_back_as_a_metric_sets_own(empty, tmp_path):
    write(tmp_path / "sets/kinect", scene("a"))
    write(tmp_path / "sets/stereo", scene("b") | {"depth/b.png": NEAR_IS_BRIGHT})
    asked = previewed(empty, empty.upload(tmp_path / "sets"), near="bright")["sets"]
    assert {each["name"]: each["near"] for each in asked} == {"kinect": None, "stereo": "bright"}


@pytest.mark.slow
def test_bad_files_are_left_out_only_on_request(empty, tmp_path):
    files = scene("a") | scene("b") | {"gt/b.png": b"", "gt/stray.png": object_mask()}
    upload = empty.upload(write(tmp_path / "set", files))
    assert not previewed(empty, upload)["can_import"]
    assert "Leave these out" in empty.api.page(f"/{upload}/")
    assert len(previewed(empty, upload, skip_bad=True)["problems"]) == 2
    assert accepted(empty, upload).endswith("their problems: 1. Other files left out: 1.")
    assert list(empty.scenes) == ["a"]


def test_a_bad_manifest_cannot_be_left_out_but_can_be_replaced(empty, tmp_path):
    folder = write(tmp_path / "set", scene("a") | {"scenes.csv": "name,group\na,1\na,2"})
    upload = empty.upload(folder)
    assert not previewed(empty, upload, skip_bad=True)["can_import"]
    send(empty, upload, {"set/scenes.csv": b"name,group\na,hall"})
    empty.api.get(f"{upload}/preview", 404)
    assert previewed(empty, upload)["scenes"][0]["group"] == "hall"


@pytest.mark.parametrize(
    "rows", ["name,group\na,hall", "rgb,depth,group\nrgb/a.png,depth/a.png,hall"]
)
def test_a_table_can_follow_the_files_and_the_answers_stay(empty, tmp_path, rows):
    upload = empty.upload(write(tmp_path / "set", scene("a") | {"scenes.csv": "no header"}))
    previewed(empty, upload, depth_scale=500)
    table = {"table": SimpleUploadedFile("mine.csv", rows.encode())}
    empty.finished(empty.api.call("post", f"{upload}/preview/table", table, format="multipart"))
    accepted(empty, upload)
    assert [*Scene.objects.values_list("group", "median_depth_m")] == [("hall", 6)]


def test_the_other_questions_keep_their_answers(empty, tmp_path):
    files = scene("a") | scene("b") | scene("c") | {"rgb/c.jpg": photo(), "depth/a.png": photo()}
    upload = empty.upload(write(tmp_path / "set", files | {"depth/b.png": millimetres()[::2, ::2]}))
    answers = {"colour_mapped": "drop", "other_size": "stretch", "prefer": "png"}
    asked = previewed(empty, upload)["questions"]
    assert {each["option"]: each["open"] for each in asked} == dict.fromkeys(answers, 1)
    assert all(answers[each["option"]] in dict(each["choices"]) for each in asked)
    answered = previewed(empty, upload, **answers)["questions"]
    assert {each["option"]: each["answer"] for each in answered} == answers
    assert "3 added. The files gave depth for 2" in accepted(empty, upload)


def test_masks_with_grey_levels_are_named_but_not_soft_or_ringing_ones(empty, tmp_path):
    white = object_mask() * np.uint8(255)
    graded = white.copy()
    graded[30:42, 40:60] = 85
    masks = {"soft": cv2.GaussianBlur(white, (0, 0), 2), "jpeg": encoded(white, "JPEG", quality=30)}
    files = {}
    for name, mask in (masks | {"graded": graded, "dim": white // 255 * 200}).items():
        files |= scene(name) | {f"gt/{name}.png": mask}
    upload = empty.upload(write(tmp_path / "set", files))
    [note] = previewed(empty, upload, depth_scale=1000, masks="grey")["notes"]
    assert note.endswith("cut at 128, as salient or not: graded.")
    assert note in accepted(empty, upload)


def test_masks_of_class_indices_are_read_or_asked_about(empty, tmp_path):
    void = cv2.dilate(object_mask() * np.uint8(255), np.ones((5, 5)))
    files = scene("plain") | {"gt/plain.png": object_mask() * np.uint8(255)}
    for name, index in {"low": 3, "high": 62}.items():
        files |= scene(name) | {f"gt/{name}.png": np.where(object_mask(), np.uint8(index), void)}
    upload = empty.upload(write(tmp_path / "set", files))
    [question] = previewed(empty, upload)["questions"]
    assert (question["option"], question["open"]) == ("masks", 1)
    assert "void are not: high, low." in " ".join(
        previewed(empty, upload, masks="classes")["notes"]
    )
    accepted(empty, upload)
    stored = [read_picture(empty.api.get(f"truths/{t.pk}/mask")) for t in GroundTruth.objects.all()]
    assert [np.array_equal(mask > 0, object_mask()) for mask in stored] == [True] * 3


def test_several_archives_are_several_datasets(empty, tmp_path):
    upload = f"uploads/{empty.api.post(f'{empty.at}/uploads', name='two')['id']}"
    packed = zipped(write(tmp_path / "set", scene("a")))
    send(empty, upload, {"DES.zip": packed, "SSD.ZIP": packed})
    previewed(empty, upload)
    accepted(empty, upload)
    assert [*Scene.objects.values_list("dataset", "name")] == [("DES", "a"), ("SSD", "a")]


@pytest.mark.parametrize(("limit", "value"), [("MAX_FILES", 2), ("MAX_UNPACKED_BYTES", 20)])
def test_an_upload_is_refused_at_its_limits(empty, monkeypatch, limit, value):
    monkeypatch.setattr(archive, limit, value)
    upload = f"uploads/{empty.api.post(f'{empty.at}/uploads', name='set')['id']}"
    for _ in range(2):  # a batch that is sent again counts once
        send(empty, upload, {"a.png": bytes(10), "b.png": bytes(10)})
    assert "The upload holds more than" in send(empty, upload, {"c.png": b"x"}, 400)["detail"]
    assert (empty.api.get(upload)["size"], UploadedFile.objects.count()) == (20, 2)


@pytest.mark.slow
def test_importing_again_keeps_rows_and_tags_and_takes_a_new_mask(project):
    at = f"scenes/{project.scenes[NAMES[0]]}"
    assert project.api.patch(at, tags=" glass, dim  light,Glass,")["tags"] == ["glass", "dim light"]
    before = [*Scene.objects.values("id", "content_key")], [*GroundTruth.objects.values("id")]
    write(project.folder, {"scenes.csv": f"name,tags,split\n{NAMES[0]},GLASS;busy,test"})
    shutil.copy(
        project.folder / "gt" / f"{NAMES[0]}.png", project.folder / "gt" / f"{NAMES[1]}.png"
    )
    assert project.import_folder(project.folder)["message"].startswith(
        "Scenes: 2 updated, 1 already there"
    )
    assert before == (
        [*Scene.objects.values("id", "content_key")],
        [*GroundTruth.objects.values("id")],
    )
    assert len({*GroundTruth.objects.values_list("mask")}) == 2
    assert (project.api.get(at)["tags"], project.api.get(at)["split"]) == (
        ["glass", "dim light", "busy"],
        "test",
    )
    assert ">busy</span>" in project.api.page(f"/{project.at}/scenes/")
    assert project.import_folder(project.folder)["message"].startswith("Scenes: 3 already there.")
    assert [project.api.patch(at, tags=given)["tags"] for given in (["a", "b"], "")] == [
        ["a", "b"],
        [],
    ]


def stored_scenes(names, key="k"):
    fields = {"width": 4, "height": 3, "rgb_key": key}
    return [saving.StoredScene(fields | {"name": str(name)}, {"mask": "m"}) for name in names]


@pytest.mark.slow
def test_rows_are_written_in_bulk_and_all_or_none(empty):
    project = Project.objects.get()
    with CaptureQueriesContext(connection) as queries:
        assert saving.save_all(project, stored_scenes(range(1000))) == {"added": 1000}
    assert len(queries) < 50
    with pytest.raises(InputError, match="7: the project already has another picture"):
        saving.save_all(project, stored_scenes(["new", 7], key="other"))
    assert (project.scenes.count(), GroundTruth.objects.count()) == (1000, 1000)


def test_a_manifests_columns_are_chosen_in_the_preview(empty, tmp_path):
    upload = empty.upload(write(tmp_path / "set", scene("a") | {"scenes.csv": "Bild,Raum\na,hall"}))
    preview = previewed(empty, upload)
    assert (preview["can_import"], preview["titles"]) == (False, ["Bild", "Raum"])
    assert previewed(empty, upload, columns={"name": "Bild", "group": "Raum"})["can_import"]
    accepted(empty, upload)
    assert Scene.objects.get().group == "hall"
