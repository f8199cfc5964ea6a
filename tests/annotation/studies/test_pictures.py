"""What participants download. Sizes and pixels are compared with the imported files'."""

import errno
import io

import cv2
import numpy as np
import pytest
from django.core.files.storage import storages
from PIL import Image

from annotation.core import blobs
from annotation.models import Scene
from annotation.studies.task import pictures
from saliency_web.cleanup.collection import collect
from saliency_web.storage.ownership import stored_names
from tests.support.client import finish_jobs
from tests.support.rooms import NAMES, ROOMS, read_picture

ROOM = Image.open(ROOMS / "rgb" / f"{NAMES[0]}.jpg")


def add_picture(project, folder, picture, name="a.jpg", **options):
    """Imports one scene, and returns its file."""
    (folder / "rgb").mkdir(parents=True)
    picture.save(file := folder / "rgb" / name, **options)
    assert project.import_folder(folder)["state"] == "done"
    return file


def download(person, part="picture", item=0):
    return person.api.get(person.items[item][part])


def copies():
    return {name for name in stored_names() if name.endswith(".copy")}


def fail(*_):
    raise OSError(errno.ENOSPC, "full")


@pytest.fixture
def empty(make_project):
    return make_project(())


@pytest.mark.parametrize("is_old", [False, True])
def test_a_jpeg_grows_by_at_most_half_and_loses_only_its_metadata(empty, tmp_path, is_old):
    tags = Image.Exif()
    tags[0x013B] = "The photographer"
    file = add_picture(empty, tmp_path / "a", ROOM, quality=70, exif=tags, comment="The address")
    if is_old:  # earlier versions did not record it
        Scene.objects.update(source_bytes=None)
    _, (person, *_) = empty.study("pointer")
    sent = download(person)
    assert max(len(sent), len(download(person, "blurred"))) <= 1.5 * file.stat().st_size
    assert cv2.PSNR(read_picture(sent), read_picture(file)) > 42
    assert [marker for marker, _ in Image.open(io.BytesIO(sent)).applist] == ["APP0"]


def test_a_picture_that_the_browser_has_is_not_read_again(empty, tmp_path, monkeypatch):
    add_picture(empty, tmp_path / "a", ROOM, quality=70)
    person = empty.study("marking")[1][0]
    first = person.api.client.get(address := person.items[0]["picture"])
    assert first["Content-Type"] == "image/jpeg"
    monkeypatch.setattr(blobs, "load", fail)
    again = person.api.client.get(address, headers={"If-None-Match": first["ETag"]})
    assert again.status_code == 304


@pytest.mark.parametrize("colours", [None, 16])
def test_a_png_arrives_without_any_loss(empty, tmp_path, colours):
    picture = ROOM.reduce(2).quantize(colours) if colours else ROOM.reduce(2)
    file = add_picture(empty, tmp_path / "a", picture, "a.png", optimize=True)
    sent = download(empty.study("marking")[1][0])
    assert len(sent) <= 1.5 * file.stat().st_size
    assert Image.open(io.BytesIO(sent)).convert("RGB").tobytes() == picture.convert("RGB").tobytes()


@pytest.mark.slow
def test_a_large_photograph_is_sent_in_a_megabyte_and_marked_in_its_own_pixels(
    empty, tmp_path, monkeypatch
):
    grain = np.random.default_rng(0).integers(0, 12, (2400, 3200, 1), np.uint8)
    large = np.array(ROOM.resize((3200, 2400))).clip(0, 243) + grain
    file = add_picture(empty, tmp_path / "a", Image.fromarray(large), quality=95)
    study, (person, *_) = empty.study("marking", state="draft")
    empty.api.patch(f"marking-studies/{study}", state="open")
    finish_jobs()
    monkeypatch.setattr(pictures, "jpeg_within", fail)  # a job has made the copy
    sent = download(person)
    assert len(sent) <= 1_000_000 < file.stat().st_size
    assert (person.items[0]["width"], person.items[0]["height"]) == (3200, 2400)
    assert read_picture(sent).shape == (1920, 2560, 3)
    shown = [
        cv2.resize(read_picture(f), (1280, 960), None, 0, 0, cv2.INTER_AREA) for f in (sent, file)
    ]
    assert cv2.PSNR(*shown) > 40


@pytest.mark.slow
def test_summaries_are_small_and_only_a_scenes_own_copy_outlasts_a_collection(empty, tmp_path):
    file = add_picture(empty, tmp_path / "a", ROOM, quality=80)
    study, (viewer, *_) = empty.study("rating", run_ids=empty.run("ft", "centre-prior"))
    collect(at_once=True)  # of other tests' copies
    download(viewer)
    own = copies()
    for item in viewer.items[1:]:
        response = viewer.api.client.get(item["summary"])
        assert response["Content-Type"] == "image/jpeg"
        assert len(response.content) <= 1.5 * file.stat().st_size
        exact = read_picture(empty.api.get(f"stimuli/{item['id']}/picture"))
        assert cv2.PSNR(read_picture(response.content), exact) > 36
    assert (len(own), len(copies())) == (1, len(viewer.items))
    collect(at_once=True)
    assert copies() == own
    again = viewer.api.client.get(item["summary"])
    assert (again.content, again["ETag"]) == (response.content, response["ETag"])
    empty.api.delete(f"rating-studies/{study}")
    empty.api.delete(f"scenes/{empty.scenes['a']}")
    collect(at_once=True)
    assert copies() == set()


def test_a_copy_is_made_once_and_a_full_disk_does_not_stop_the_study(project, monkeypatch):
    for name in copies():  # other tests have the same scenes
        storages["default"].delete(name)
    _, (person, *_) = project.study("marking")
    first = person.api.client.get(url := person.items[0]["picture"])
    monkeypatch.setattr(type(storages["default"]), "_save", fail)
    assert read_picture(download(person, item=1)).any()
    assert len(copies()) == 1
    monkeypatch.setattr(blobs, "load_picture", fail)
    assert download(person) == first.content
    assert person.api.client.get(url, HTTP_IF_NONE_MATCH=first["ETag"]).status_code == 304
