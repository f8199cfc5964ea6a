import shutil

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from annotation.models import Scene
from tests.support.rooms import NAMES, read_picture, write_rooms


@pytest.fixture
def empty(make_project):
    return make_project(names=())


def test_a_zip_brings_pictures_depth_masks_groups_and_types(empty, tmp_path):
    folder = write_rooms(tmp_path / "set", manifest=[(NAMES[0], "flat 1", "bedroom")])
    shutil.copytree(folder / "gt", folder / "annotations")
    assert empty.import_folder(folder)["message"].startswith(
        "Scenes: 3 added. The files gave depth for 3, masks for 3, groups for 1, types for 1. "
        "Not read: annotations/. The depth of 3 scenes was assumed to be in millimetres"
    )
    scene = empty.api.get(f"{empty.at}/scenes")[0]
    millimetres = read_picture(folder / "depth" / f"{NAMES[0]}.png")
    assert (scene["name"], scene["group"], scene["scene_type"]) == (NAMES[0], "flat 1", "bedroom")
    assert scene["median_depth_m"] == pytest.approx(np.median(millimetres[millimetres > 0]) / 1000)
    (truth,) = empty.api.get(f"scenes/{scene['id']}/truths")
    for path, part in {
        f"scenes/{scene['id']}/rgb": "rgb",
        f"truths/{truth['id']}/mask": "gt",
    }.items():
        assert (
            read_picture(empty.api.get(path)) == read_picture(folder / part / f"{NAMES[0]}.png")
        ).all()
    assert empty.api.get(f"{empty.at}/uploads") == []


def test_a_folder_can_come_file_by_file(empty, tmp_path):
    folder = write_rooms(tmp_path / "set")
    upload = empty.api.post(f"{empty.at}/uploads", name="set")["id"]
    for path in folder.rglob("*.png"):
        batch = {
            "files": [SimpleUploadedFile("x", path.read_bytes())],
            "paths": [path.relative_to(tmp_path)],
        }
        empty.api.call("post", f"uploads/{upload}/files", batch, format="multipart")
    empty.finished(empty.api.post(f"uploads/{upload}/import"))
    assert list(empty.scenes) == NAMES[:3]


@pytest.mark.parametrize("path", ["../outside.png", "/etc/outside.png", "rgb/../../outside.png"])
def test_an_uploaded_path_cannot_leave_its_folder(empty, path):
    upload = empty.api.post(f"{empty.at}/uploads", name="set")["id"]
    batch = {"files": [SimpleUploadedFile("x", b"x")], "paths": [path]}
    empty.api.call("post", f"uploads/{upload}/files", batch, 400, format="multipart")


def test_every_bad_file_is_named_and_nothing_is_imported(empty, tmp_path):
    folder = write_rooms(tmp_path / "set")
    (folder / "rgb" / f"{NAMES[0]}.png").write_bytes(b"not a picture")
    Image.new("L", (10, 10)).save(folder / "gt" / f"{NAMES[2]}.png")
    job = empty.import_folder(folder)
    assert job["state"] == "failed"
    assert f"rgb/{NAMES[0]}.png" in job["problems"][0]
    assert f"gt/{NAMES[2]}.png: the mask is 10x10" in job["problems"][1]
    assert empty.scenes == {}
    assert "the mask is 10x10" in empty.api.page(f"/{empty.at}/scenes/")


def test_eight_bit_depth_is_asked_about_and_needs_no_second_upload(empty, tmp_path):
    folder = write_rooms(tmp_path / "set", NAMES[:1])
    ramp = np.tile(np.arange(160, dtype=np.uint8), (120, 1))
    Image.fromarray(ramp).save(folder / "depth" / f"{NAMES[0]}.png")
    upload = empty.upload(folder)
    assert "which way it runs" in empty.finished(empty.api.post(f"{upload}/import"))["problems"][0]
    assert empty.finished(empty.api.post(f"{upload}/import", near="bright"))["state"] == "done"
    scene = Scene.objects.get()
    assert scene.load_frame().depth[0, [0, -1]].tolist() == [5, 1]
    assert "assumed</span> 1 to 5 m" in empty.api.page(scene.get_absolute_url())


def test_importing_again_adds_only_what_is_new(project):
    write_rooms(project.folder, NAMES[3:4])
    assert project.import_folder(project.folder)["message"].startswith(
        "Scenes: 3 already there, 1 added."
    )


def test_a_name_cannot_pass_to_another_picture(project):
    shutil.copy(
        project.folder / "rgb" / f"{NAMES[1]}.png", project.folder / "rgb" / f"{NAMES[0]}.png"
    )
    assert "another picture with this name" in project.import_folder(project.folder)["problems"][0]
