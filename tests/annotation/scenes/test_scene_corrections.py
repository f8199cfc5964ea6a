"""Setting scenes aside, renaming them, replacing their pictures, and deleting held ones."""

import shutil

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Marking, MarkingStudy, Participant, Scene
from annotation.studies import counting
from evaluation.models import Run, TrainedModel
from evaluation.results.matrix import ResultMatrix
from evaluation.results.statistics_cache import StatisticsCache
from evaluation.runs.configuration import MapState, Outputs
from pipeline.formats.pictures import encode_png
from tests.support.answers import download, rows_of
from tests.support.archives import exported, imported
from tests.support.client import finish_jobs
from tests.support.rooms import HEIGHT, NAMES, WIDTH, box, read_picture, write_rooms
from tests.support.viewers import pointer_study

FIRST, SECOND = NAMES[:2]


@pytest.fixture
def project(make_project):
    return make_project([FIRST, SECOND])


def replace(project, scene, content, status=None, **fields):
    fields["picture"] = SimpleUploadedFile("right.png", content)
    return project.api.call("post", f"scenes/{scene}/picture", fields, status, "multipart")


def noise(width=WIDTH, height=HEIGHT):
    return encode_png(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))


def listed(project, study, **options):
    files = download(project, f"marking-studies/{study}/files", **options)
    return {row["scene"]: row["status"] for row in rows_of(files["answers.csv"])}


@pytest.mark.slow
def test_a_scene_set_aside_leaves_everything_and_comes_back_as_it_was(project):
    runs = project.run("ft")
    study, (annotator,) = project.study("marking", annotators=1, min_votes=1)
    rating, (viewer,) = project.study(
        "rating", run_ids=runs, viewers=1, has_checks=False, asks_pointing=False
    )
    pointer, _ = pointer_study(project, viewers=1)
    aside, kept = project.scenes[FIRST], project.scenes[SECOND]
    for scene in annotator.scenes:
        annotator.mark(scene, box(10, 10, 90, 90))
    for item in viewer.items:
        viewer.vote(item["id"], 1 if f"/{aside}/" in item["picture"] else 4)
    before = project.board()["by_name"]
    assert before["ft"]["mos"]["value"] == 2.5

    project.api.patch(f"scenes/{aside}", is_set_aside=True)
    assert project.scenes == {SECOND: kept}
    assert project.board()["by_name"]["ft"]["mos"]["value"] == 4
    assert listed(project, study) == {SECOND: "counted"}
    assert listed(project, study, everything=True) == {FIRST: "set-aside", SECOND: "counted"}
    for truth in (study, "imported"):
        files = download(project, f"{project.at}/truth-files", truth=truth)
        assert [name for name in files if name.startswith("GT/")] == [f"GT/{SECOND}.png"]
        assert b"set aside: 1" in files["README.txt"]
    assert not any(FIRST in name for name in download(project, f"runs/{runs[0]}/files"))
    pictures = download(project, f"rating-studies/{rating}/files", format="pictures")
    assert not any(FIRST in name for name in pictures)
    assert FIRST.encode() not in project.api.get(f"pointer-studies/{pointer}/points")
    for each in (study, rating, pointer):
        assert project.api.get(f"studies/{each}/monitor")["coverage"] == [0, 1]
    for page in (f"/marking-studies/{study}/", f"/{project.at}/", f"/{project.at}/runs/"):
        assert "1 scene is set aside" in project.api.page(page)
    assert "Bring it back" in project.api.page(f"/scenes/{aside}/")
    for person in Participant.objects.all():
        assert "Scene set aside" in project.api.page(f"/participants/{person.pk}/")
    assert annotator.task["status"] == "finished"

    project.api.patch(f"scenes/{aside}", is_set_aside=False)
    assert project.board()["by_name"] == before


@pytest.mark.slow
def test_an_archive_carries_corrections_voided_answers_and_scenes_set_aside(project):
    study, (first, second) = project.study("marking", annotators=2)
    kept, aside = project.scenes[FIRST], project.scenes[SECOND]
    first.mark(kept, box(0, 0, 9, 9), replaces=first.mark(kept)["key"])
    first.mark(aside)
    second.mark(kept)
    project.api.patch(f"markings/{Marking.objects.last().pk}", is_void=True)
    project.api.patch(f"scenes/{aside}", is_set_aside=True)
    finish_jobs()
    copy = MarkingStudy.objects.get(
        project=imported(project.api, exported(project.api, project.id))
    )
    found = counting.statuses(copy, Marking)
    assert [found[pk] for pk in sorted(found)] == ["replaced", "counted", "set-aside", "void"]
    assert copy.pk != study


def test_a_model_has_seen_the_room_of_a_training_scene_that_is_set_aside(project):
    Scene.objects.update(group="bedroom")
    seen, other = Scene.objects.all()
    project.api.patch(f"scenes/{seen.pk}", is_set_aside=True)
    own = other.project
    for label in "AB":
        run = own.runs.create(method="fusion-rc", label=label, colour=0, training={"seed": 0})
        TrainedModel.objects.create(run=run, card=[], fingerprints=[seen.fingerprint], groups=[])
    for scenes in (None, [other]):
        assert Outputs(own, [run], scenes).of(run)[other].state == MapState.SEEN
    with CaptureQueriesContext(connection) as queries:
        matrix = ResultMatrix(StatisticsCache(own), Run.objects.all())
    assert [states.tolist() for states in matrix.states.values()] == [[MapState.SEEN]] * 2
    assert sum('AND "annotation_scene"."is_set_aside"' in q["sql"] for q in queries) == 1


def test_deleting_a_scene_that_someone_holds_does_not_fail_their_answer(project):
    _, (person, *_) = project.study("marking")
    one, other = person.scenes
    project.api.delete(f"scenes/{one}")
    assert list(project.scenes.values()) == [other]
    assert "may still be answering" in project.api.delete(f"scenes/{one}", 400)["detail"]
    receipt = person.mark(one)
    assert (receipt["not_counted"], receipt["is_held"]) == ("set-aside", False)
    assert person.scenes == [other]

    project.api.delete(f"scenes/{other}")
    assert person.scenes == []
    project.api.delete(f"scenes/{other}")
    assert [scene.pk for scene in Scene.all_objects.all()] == [one]


@pytest.mark.slow
def test_a_new_picture_gets_new_answers_maps_and_scores(project):
    (run,) = project.run("ft", scene_ids=[project.scenes[FIRST]])
    study, (person,) = project.study("marking", annotators=1, min_votes=1)
    _, (viewer,) = project.study("pointer", viewers=1)
    old = project.scenes[FIRST]
    for scene in person.scenes:
        person.mark(scene, box(100, 10, 150, 90))
    before = project.board(truth=study)["by_name"]

    new = replace(project, old, noise(80, 60))
    assert (new["name"], new["width"], new["depth_settings"]) == (FIRST, 80, None)
    assert "replaced" in replace(project, old, noise(80, 60), 400)["detail"]
    assert listed(project, study, everything=True) == {
        f"{FIRST} (replaced)": "set-aside",
        SECOND: "counted",
    }
    # The old outlines are still drawn on the picture that they were made for.
    mask = project.api.get(f"markings/{Marking.objects.get(scene=old).pk}/mask")
    assert read_picture(mask).shape == (HEIGHT, WIDTH)
    assert person.scenes == [new["id"]]
    assert set(viewer.scenes) == {new["id"], project.scenes[SECOND]}
    person.mark(new["id"], box(10, 10, 40, 40))
    finish_jobs()
    made = download(project, f"runs/{run}/files")
    (grey,) = [data for name, data in made.items() if name.endswith(f"{FIRST}.png")]
    assert read_picture(grey).shape == (60, 80)
    after = project.board(truth=study)["by_name"]
    assert after["ft"]["mae"]["value"] != before["ft"]["mae"]["value"]


def test_a_new_picture_keeps_depth_and_mask_only_if_they_fit(project):
    old = project.scenes[FIRST]
    same = project.api.get(f"scenes/{old}/rgb")
    for content, why in ((b"text", "right.png"), (same, "already has"), (noise(9, 9), "not fit")):
        assert why in replace(project, old, content, 400, keeps_files=True)["detail"]
    new = replace(project, old, noise(), keeps_files=True)["id"]
    before, after = (Scene.all_objects.get(pk=pk) for pk in (old, new))
    assert (after.depth, after.truths.get().mask) == (before.depth, before.truths.get().mask)


def test_a_renamed_scene_is_found_by_the_next_import_and_frees_its_name(project, tmp_path):
    scene = project.scenes[FIRST]
    for name in (SECOND.upper(), "\u200b"):
        project.api.patch(f"scenes/{scene}", 400, name=name)
    project.api.patch(f"scenes/{scene}", name="Guest room")
    assert project.import_folder(project.folder)["state"] == "done"
    assert sorted(project.scenes) == ["Guest room", SECOND]

    other = write_rooms(tmp_path / "other", [NAMES[2]], parts=["rgb"])
    shutil.move(other / "rgb" / f"{NAMES[2]}.png", other / "rgb" / f"{FIRST}.png")
    assert project.import_folder(other)["state"] == "done"
    assert sorted(project.scenes) == ["Guest room", FIRST, SECOND]
    assert project.scenes["Guest room"] == scene


def test_a_renamed_participants_former_name_does_not_stay_in_the_studys(project):
    study, (first, *_) = project.study("marking", name="Pilot with Mira")
    project.api.patch(f"participants/{first.id}", label="Mira")
    project.api.patch(f"participants/{first.id}", label="P1")
    assert "Mira" not in project.api.get(f"marking-studies/{study}")["name"]
