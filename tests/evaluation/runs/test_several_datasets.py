"""A project whose datasets DES and DUT each have a scene called 1, in a room called room."""

import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from annotation.models import Scene
from evaluation.models import Run, TrainedModel
from tests.pipeline.scene_files import HEIGHT, WIDTH, millimetres, object_mask, photo, write
from tests.support.client import ProjectClient, finish_jobs

MASKS = {"DES/1": object_mask(), "DUT/1": object_mask()[::-1], "DUT/2": object_mask()[:, ::-1]}
PHOTOS = {"DES/1": photo(), "DUT/1": photo()[::-1], "DUT/2": photo()[:, ::-1]}
TABLE = "dataset,name,group\nDES,1,room\nDUT,1,room\nDUT,2,room"


def files(folder, pictures):
    return {f"{folder}/{name}.png": picture for name, picture in pictures.items()}


@pytest.fixture
def site(db):
    return ProjectClient("ann")


@pytest.fixture
def benchmark(tmp_path):
    depth = dict.fromkeys(MASKS, millimetres())
    parts = files("gt", MASKS) | files("rgb", PHOTOS) | files("depth", depth)
    return write(tmp_path / "benchmark", parts | {"scenes.csv": TABLE})


@pytest.fixture
def filled(site, benchmark):
    assert "3 added" in site.import_folder(benchmark)["message"]
    return site


def names(project):
    return [scene.full_name for scene in Scene.objects.filter(project=project.id)]


def paired(project, folder):
    upload = project.upload(folder, "maps")
    return upload, project.finished(project.api.post(f"{upload}/pairing"))


def errors(project, run):
    finish_jobs()
    return {row["name"]: row["scores"].get("mae") for row in project.api.get(f"runs/{run}/maps")}


def unpacked(project, address, folder, **query):
    response = project.api.client.get(f"/api/v1/{address}/", query)
    zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content))).extractall(folder)
    return folder


def test_equal_names_and_rooms_stay_apart_and_a_second_import_adds_nothing(filled, benchmark):
    assert names(filled) == list(MASKS)
    keys = [scene.group_key for scene in Scene.objects.all()]
    assert keys[0] != keys[1] == keys[2]
    assert "3 already there" in filled.import_folder(benchmark)["message"]


def test_scenes_without_a_dataset_keep_the_group_keys_that_trained_models_have_stored():
    assert (Scene(name="a").group_key, Scene(group="b").group_key) == ("scene a", "group b")


def test_folders_that_were_pooled_before_are_not_added_again_as_datasets(site, tmp_path):
    for name, picture in PHOTOS.items():
        write(tmp_path / "sets", {f"{name.replace('/', '/rgb/')}.png": picture})
    site.import_folder(tmp_path / "sets", dataset="")
    assert "3 already there" in site.import_folder(tmp_path / "sets")["message"]
    assert names(site) == ["DES_1", "DUT_1", "DUT_2"]


def test_a_lone_folder_is_a_dataset_among_others_or_takes_the_name_it_is_given(filled, tmp_path):
    filled.import_folder(write(tmp_path / "SSD", {"RGB/1.png": 255 - photo()}))
    filled.import_folder(write(tmp_path / "more", {"RGB/3.png": photo() // 2}), dataset="dut")
    assert names(filled) == [*MASKS, "DUT/3", "SSD/1"]
    refusal = filled.api.post(f"{filled.upload(tmp_path / 'more')}/import", 400, dataset="a/b")
    assert "cannot name a dataset" in refusal["dataset"][0]


def test_one_upload_brings_several_methods_and_a_later_one_adds_a_dataset(filled, tmp_path):
    black = np.zeros((HEIGHT, WIDTH), np.uint8)
    maps = files("Exact", MASKS) | files("Blind", {"DES/1": black, "SSD/1": black})
    upload, _ = paired(filled, write(tmp_path / "pred", maps))
    pairing = filled.api.get(f"{upload}/pairing")
    assert (pairing["spare_folders"], pairing["scenes_without"]) == (["Blind/SSD/"], [])
    assert "DUT: 2 of 2 scenes" in filled.api.page(f"/{filled.at}/runs/")
    assert "2 methods" in filled.api.post(f"{upload}/accept", 400, name="One")["detail"]
    filled.api.post(f"{upload}/accept", 400, methods={"Exact": {"name": "Blind"}})
    assert not Run.objects.exists()
    choices = {"Exact": {"name": "Ours", "trained_on": "dut, DUTS-TR"}}
    blind, ours = filled.api.post(f"{upload}/accept", methods=choices)["runs"]
    assert (blind["label"], blind["trained_on"]) == ("Blind", None)
    assert (ours["label"], ours["trained_on"]) == ("Ours", ["dut", "DUTS-TR"])
    assert errors(filled, ours["id"]) == dict.fromkeys(MASKS, 0)
    share = pytest.approx(object_mask().mean())
    assert errors(filled, blind["id"]) == {"DES/1": share, "DUT/1": None, "DUT/2": None}

    upload, _ = paired(filled, write(tmp_path / "later", {"Blind/DUT/2.png": black}))
    assert filled.api.get(f"{upload}/pairing")["scenes_without"] == ["DUT/1"]
    assert filled.api.post(f"{upload}/accept")["id"] == blind["id"]
    assert errors(filled, blind["id"])["DUT/2"] == share
    upload, _ = paired(filled, tmp_path / "later")
    assert "already called Blind" in filled.api.post(f"{upload}/accept", 400)["detail"]


def test_a_map_that_leaves_its_dataset_open_is_refused(filled, tmp_path):
    _, job = paired(filled, write(tmp_path / "maps", {"1.png": object_mask()}))
    assert "1 could be DES/1 or DUT/1" in job["message"]


def test_masks_alone_score_maps_which_stay_when_the_pictures_come(site, benchmark, tmp_path):
    site.import_folder(write(tmp_path / "masks", files("gt", MASKS)))
    upload, _ = paired(site, write(tmp_path / "pred", files("Exact", MASKS)))
    run = site.api.post(f"{upload}/accept")["id"]
    assert errors(site, run) == dict.fromkeys(MASKS, 0)
    assert "picture" in site.api.post(f"{site.at}/runs", 400, methods=["ft"])["detail"]
    assert "picture" in site.api.post(f"{site.at}/marking-studies", 400, name="Pilot")["detail"]
    scene = Scene.objects.first()
    assert "has a mask but no picture" in site.api.page(scene.get_absolute_url())
    assert Image.open(io.BytesIO(site.api.get(f"/api/v1/scenes/{scene.pk}/rgb.png"))).width == WIDTH
    for report in ("", "gallery/", "publish/"):
        site.api.page(f"/{site.at}/{report}")

    assert "3 updated" in site.import_folder(benchmark)["message"]
    assert errors(site, run) == dict.fromkeys(MASKS, 0)
    assert "3 already there" in site.import_folder(tmp_path / "masks")["message"]
    assert Scene.objects.first().load_picture().tolist() == photo().tolist()


def test_a_declaration_and_a_name_can_be_changed_later(filled, tmp_path):
    upload, _ = paired(filled, write(tmp_path / "pred", files("Exact", MASKS)))
    at = f"runs/{filled.api.post(f'{upload}/accept')['id']}"
    for sent, stored in [("nothing", []), ("", None), (["DES"], ["DES"])]:
        assert filled.api.patch(at, trained_on=sent)["trained_on"] == stored
    assert "DES, as declared" in filled.api.page(f"/{at}/")
    study, _ = filled.study("rating", run_ids=[Run.objects.get().pk], viewers=1)
    filled.api.patch(at, 400, label="ft")
    assert filled.api.patch(at, label="Ours")["trained_on"] == ["DES"]
    conditions = Scene.objects.first().project.studies.get(pk=study).specific.stimuli
    assert set(conditions.values_list("condition", flat=True)) - {""} == {"Ours"}


def test_renaming_and_moving_keep_training_known_and_imports_in_place(filled, benchmark):
    scenes = {scene.full_name: scene for scene in Scene.objects.all()}
    run = Run.objects.create(project_id=filled.id, label="A", colour=0, trained_on=["DES"])
    seen = [scenes["DES/1"].group_key]
    model = TrainedModel.objects.create(run=run, card=[], fingerprints=[], groups=seen)
    at = f"{filled.at}/datasets"
    assert "twice: 1" in filled.api.patch(at, 400, dataset="DES", name="dut")["detail"]
    filled.api.patch(f"scenes/{scenes['DUT/1'].pk}", 400, dataset="DES")
    filled.api.patch(at, dataset="DES", name="RGBD135")
    filled.api.patch(f"scenes/{scenes['DUT/2'].pk}", dataset="SSD")
    assert names(filled) == ["DUT/1", "RGBD135/1", "SSD/2"]
    model.refresh_from_db()
    seen = [scene.group_key in model.groups for scene in Scene.objects.all()]
    assert seen == [False, True, False]
    assert Run.objects.get().was_trained_on("RGBD135")
    assert "3 already there" in filled.import_folder(benchmark)["message"]
    assert "RGBD135" in filled.api.page(f"/{filled.at}/settings/")
