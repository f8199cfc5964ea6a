"""A project whose datasets DES and DUT each have a scene called 1, in a room called room."""

import io
import json
import re
import zipfile

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image

from annotation.core import blobs
from annotation.models import GroundTruth, MarkingStudy, Scene, Stimulus, Viewing
from evaluation.models import Run, TrainedModel
from pipeline.attention.folders import pair_fixations
from pipeline.attention.screen import Screen
from pipeline.errors import InputError
from pipeline.formats.answers import FORMATS
from pipeline.formats.scenes import find_scenes
from tests.pipeline.scene_files import HEIGHT, WIDTH, millimetres, object_mask, photo, write
from tests.support.archives import exported, imported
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


@pytest.mark.slow
def test_one_upload_brings_several_methods_and_a_later_one_adds_a_dataset(filled, tmp_path):
    black = np.zeros((HEIGHT, WIDTH), np.uint8)
    maps = files("Exact", MASKS) | files("Blind", {"DES/1": black, "SSD/1": black})
    upload, _ = paired(filled, write(tmp_path / "pred", maps))
    pairing = filled.api.get(f"{upload}/pairing")
    assert (pairing["spare_folders"], pairing["scenes_without"]) == (["pred/Blind/SSD/"], [])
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


@pytest.mark.slow
def test_masks_alone_score_maps_which_stay_when_the_pictures_come(site, benchmark, tmp_path):
    site.import_folder(write(tmp_path / "masks", files("gt", MASKS)))
    upload, _ = paired(site, write(tmp_path / "pred", files("Exact", MASKS)))
    run = site.api.post(f"{upload}/accept")["id"]
    assert errors(site, run) == dict.fromkeys(MASKS, 0)
    assert "picture" in site.api.post(f"{site.at}/runs", 400, methods=["ft"])["detail"]
    assert "picture" in site.api.post(f"{site.at}/marking-studies", 400, name="Pilot")["detail"]
    scene = Scene.objects.first()
    assert "has a mask but no picture" in site.api.page(scene.get_absolute_url())
    assert Image.open(io.BytesIO(site.api.get(f"scenes/{scene.pk}/rgb"))).width == WIDTH
    for report in ("", "gallery/", "publish/"):
        site.api.page(f"/{site.at}/{report}")

    moved = ProjectClient("bo")
    copy = imported(moved.api, exported(site.api, site.id))
    (theirs,) = moved.api.get(f"projects/{copy}/runs")
    assert errors(moved, theirs["id"]) == dict.fromkeys(MASKS, 0)

    assert "3 updated" in site.import_folder(benchmark)["message"]
    assert errors(site, run) == dict.fromkeys(MASKS, 0)
    assert "3 already there" in site.import_folder(tmp_path / "masks")["message"]
    assert Scene.objects.get(pk=scene.pk).load_picture().tolist() == photo().tolist()


@pytest.mark.slow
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
    assert "merge groups" in filled.api.patch(at, 400, dataset="DES", name="dut")["detail"]
    refusal = filled.api.patch(f"scenes/{scenes['DUT/1'].pk}", 400, dataset="DES", group="hall")
    assert "twice: 1" in refusal["detail"]
    filled.api.patch(at, dataset="DES", name="RGBD135")
    filled.api.patch(f"scenes/{scenes['DUT/2'].pk}", dataset="SSD")
    assert names(filled) == ["DUT/1", "RGBD135/1", "SSD/2"]
    model.refresh_from_db()
    seen = [scene.group_key in model.groups for scene in Scene.objects.all()]
    assert seen == [False, True, False]
    assert Run.objects.get().was_trained_on("RGBD135")
    assert "3 already there" in filled.import_folder(benchmark)["message"]
    assert "RGBD135" in filled.api.page(f"/{filled.at}/settings/")


def test_moving_one_scene_does_not_merge_two_rooms_of_one_name(filled):
    at = f"scenes/{Scene.objects.get(name='2').pk}"
    for group in ({}, {"group": "room"}, {"group": "Room"}):
        assert "merge groups" in filled.api.patch(at, 400, dataset="DES", **group)["detail"]
    assert names(filled) == list(MASKS)
    assert filled.api.patch(at, dataset="DES", group="hall")["dataset"] == "DES"


def test_the_attention_tab_waits_for_a_study_of_its_kind(filled):
    tab = f'href="/{filled.at}/attention/"'
    studies = filled.api.page(f"/{filled.at}/studies/")
    assert tab not in studies
    assert all(f"/attention/{part}/" in studies for part in ("stimuli", "import"))
    filled.study("pointer")
    assert tab in filled.api.page(f"/{filled.at}/scenes/")


@pytest.mark.parametrize("folder", ["", "DUT/"])
def test_a_download_in_which_only_some_scenes_have_pictures_imports_again(site, tmp_path, folder):
    site.import_folder(
        write(tmp_path / "masks", {f"gt/{folder}{n}.png": object_mask() for n in "12"})
    )
    site.import_folder(write(tmp_path / "pictures", {f"rgb/{folder}2.png": photo()}))
    truth = unpacked(site, f"{site.at}/truth-files", tmp_path / "truth", content="benchmark")
    copy = Scene.objects.filter(project=ProjectClient("bo", truth).id)
    found = {scene.full_name: (scene.has_picture, scene.truths.count()) for scene in copy}
    assert found == {f"{folder}1": (False, 1), f"{folder}2": (True, 1)}
    table = truth / "scenes.csv"
    table.write_text(table.read_text().replace(",no", ",maybe"))
    causes = " ".join(problem.cause for problem in find_scenes(truth).problems)
    assert "must be yes or no" in causes
    table.unlink()
    assert [problem.cause for problem in find_scenes(truth).problems] == [
        "no picture is called '1'"
    ]


@pytest.mark.slow
def test_a_sampled_rating_study_has_only_scenes_with_maps_and_reads_no_others(filled, tmp_path):
    maps = files("Exact", {name: MASKS[name] for name in ("DES/1", "DUT/2")})
    upload, _ = paired(filled, write(tmp_path / "pred", maps))
    run = filled.api.post(f"{upload}/accept")["id"]
    study, _ = filled.study("rating", run_ids=[run], viewers=1, sample=2)
    shown = Stimulus.objects.filter(study=study, role="summary")
    assert {s.scene.full_name: blobs.load_mask(s.source).tolist() for s in shown} == {
        name: (MASKS[name] > 0).tolist() for name in ("DES/1", "DUT/2")
    }
    with CaptureQueriesContext(connection) as queries:
        filled.api.post(f"{filled.at}/rating-studies", name="B", run_ids=[run], viewers=1, sample=1)
    (read,) = [q["sql"] for q in queries if '"evaluation_saliencymap"."picture"' in q["sql"]]
    assert re.search(r" IN \(\d+\)", read)


@pytest.mark.slow
def test_downloads_have_the_fields_layout_and_import_again(filled, tmp_path):
    filled.import_folder(write(tmp_path / "loose", {"rgb/1.png": 255 - photo()}), dataset="")
    filled.import_folder(write(tmp_path / "loose", {"gt/1.png": ~object_mask()}), dataset="")
    exact = MASKS | {"no-dataset/1": ~object_mask()}
    upload, _ = paired(filled, write(tmp_path / "pred", files("Exact", exact)))
    run = filled.api.post(f"{upload}/accept")["id"]
    truth = unpacked(filled, f"{filled.at}/truth-files", tmp_path / "truth", content="benchmark")
    assert (truth / "GT/DUT/1.png").is_file()

    other = ProjectClient("bo", truth)
    fields = "dataset", "name", "group", "content_key"
    ours, theirs = (Scene.objects.filter(project=p.id).values(*fields) for p in (filled, other))
    assert list(ours) == list(theirs)
    upload, _ = paired(other, unpacked(filled, f"runs/{run}/files", tmp_path / "Exact"))
    again = other.api.post(f"{upload}/accept")
    assert errors(other, again["id"]) == dict.fromkeys(["1", *MASKS], 0)
    assert again["label"] == "Exact"


@pytest.mark.slow
def test_answers_find_their_datasets_and_return_from_every_format(filled, tmp_path):
    def preview(folder):
        upload = filled.upload(folder, "answers")
        job = filled.finished(filled.api.post(f"{upload}/answers"))
        assert job["state"] == "done", (folder.name, job["message"], job["problems"])
        return upload, filled.api.get(f"{upload}/answers")["preview"]

    upload, shown = preview(write(tmp_path / "pilot", files("Ann", MASKS) | files("Bo", MASKS)))
    assert [(each["name"], each["answers"]) for each in shown["people"]] == [("Ann", 3), ("Bo", 3)]
    filled.finished(filled.api.post(f"{upload}/answers/accept"))
    study = MarkingStudy.objects.get()
    for truth in GroundTruth.objects.filter(study=study):
        assert blobs.load_mask(truth.mask).tolist() == MASKS[truth.scene.full_name].tolist()
    for format in FORMATS:
        query = {"format": format, "identities": True, "pictures": True}
        folder = unpacked(filled, f"marking-studies/{study.pk}/files", tmp_path / format, **query)
        _, shown = preview(folder)
        assert [each["answers"] for each in shown["people"]] == [3, 3], format
        assert shown["unknown"] == []
    labelme = tmp_path / "labelme/answers/Ann/DUT/1.json"
    assert (labelme.parent / json.loads(labelme.read_text())["imagePath"]).is_file()

    out = tmp_path / "agreed"
    call_command("consensus", *(tmp_path / "masks/answers").iterdir(), min_votes=2, out=out)
    for name, mask in MASKS.items():
        assert (np.array(Image.open(out / f"{name}.png")) > 0).tolist() == mask.tolist()


def test_fixations_find_their_datasets_on_the_site_and_in_a_download(filled, tmp_path):
    table = "participant,scene,x,y,onset,duration\nA,DES/1.png,5,6,0,200\nA,DUT_1,7,8,0,200"
    upload = filled.upload(write(tmp_path / "gaze", {"gaze.csv": table}), "fixations")
    assert filled.finished(filled.api.post(f"{upload}/fixations"))["message"] == ""
    assert "Fixations on DUT/1" in filled.api.page(f"/{filled.at}/attention/import/")
    filled.finished(filled.api.post(f"{upload}/fixations/accept"))
    places = {each.scene.full_name: each.points[0][:2] for each in Viewing.objects.all()}
    assert places == {"DES/1": [5, 6], "DUT/1": [7, 8]}

    points = tmp_path / "points.csv"
    points.write_text(table.replace("DES/1.png", "DES/1").replace("DUT_1", "DUT/1"))
    write(tmp_path, {"DUT/1.png": object_mask(), "ours/1.png": object_mask()})
    scored = pair_fixations(points, [tmp_path / "DUT"], columns={}, screen=Screen()).targets.points
    assert scored["1"][:, :2].tolist() == [[7, 8]]
    with pytest.raises(InputError, match="DES/1, DUT/1 are scenes of several datasets"):
        pair_fixations(points, [tmp_path / "ours"], columns={}, screen=Screen())


def test_predict_writes_a_folder_for_each_dataset_and_never_over_the_scenes(benchmark, tmp_path):
    call_command("predict", "centre-prior", benchmark, out=tmp_path / "ours")
    written = (path.relative_to(tmp_path / "ours") for path in (tmp_path / "ours").rglob("*.png"))
    assert sorted(path.as_posix() for path in written) == [f"{name}.png" for name in MASKS]
    for part in ("rgb", "gt"):
        with pytest.raises((InputError, CommandError), match="mix with the scenes"):
            call_command("predict", "centre-prior", benchmark, out=benchmark / part)
