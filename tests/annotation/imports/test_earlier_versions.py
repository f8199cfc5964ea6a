"""Uploads that an earlier version left waiting. The JSON here is as that version wrote it."""

import numpy as np
import pytest

from annotation.core import blobs
from annotation.models import Job, Marking, Upload, Viewing
from pipeline.formats.pictures import encode_png
from tests.pipeline.scene_files import scene, write
from tests.support.rooms import HEIGHT, NAMES, WIDTH
from tests.support.viewers import HEADER

WHITE = np.full((HEIGHT, WIDTH), 255, np.uint8)
FILES = {
    "scenes": scene("new"),
    "answers": {f"Ann/{NAMES[0]}.png": encode_png(WHITE)},
    "fixations": {"eyes.csv": f"{HEADER}\np1,{NAMES[0]},5,6,0,200".encode()},
    "maps": {f"{NAMES[0]}.png": encode_png(WHITE)},
}
SCENE_OPTIONS = {
    "scale": None, "near": None, "sets": {}, "colour_mapped": None, "other_size": None,
    "prefer": [], "depth_kind": None, "skip_bad": False,
}  # fmt: skip
ANSWER_JOB = {"study_id": None, "options": {"annotator": "", "by_place": False, "skip_labels": []}}
DECISIONS = {
    "blank": None, "skip_unknown": False, "name": "", "question": "attracts", "annotators": None,
    "min_votes": None,
}  # fmt: skip
GAZE_JOB = {"options": {"columns": {}, "screen": {}, "time_unit": None, "clock": None}}


@pytest.fixture
def left(project, tmp_path):
    """Makes an upload with such a job and preview, and returns its address and the job."""

    def leave(files, kind, arguments, preview=None, purpose=None):
        address = project.upload(write(tmp_path / "set", FILES[files]), purpose or files)
        upload = Upload.objects.get()
        upload.preview = preview
        upload.job = Job.objects.create(
            project=upload.project,
            kind=kind,
            arguments={"upload_id": upload.pk, **arguments},
            state="done" if preview else "queued",
        )
        upload.save()
        return address, {"id": upload.job.pk}

    return leave


@pytest.mark.parametrize(
    ("files", "kind", "arguments", "message"),
    [
        ("scenes", "import", {"options": {"scale": None, "near": None}}, "1 added"),  # 0.1.0
        ("scenes", "import", {"options": SCENE_OPTIONS, "checked": None}, "1 added"),
        (
            "scenes",
            "import",
            {"options": SCENE_OPTIONS, "checked": {"notes": [], "unreadable": []}},
            "1 added",
        ),
        ("answers", "import-answers", ANSWER_JOB | {"decisions": DECISIONS}, "Added 1 answer"),
        ("fixations", "store-fixations", GAZE_JOB | {"name": "E", "study_id": None}, "1 fixation"),
    ],
)
def test_a_queued_import_runs_and_a_second_attempt_adds_nothing(
    project, left, files, kind, arguments, message
):
    _, job = left(files, kind, arguments)
    assert message in project.finished(job)["message"]
    assert not Upload.objects.exists()
    Job.objects.filter(pk=job["id"]).update(state="queued")
    assert project.finished(job)["message"] == f"The {files} were imported."


@pytest.mark.parametrize(
    ("files", "kind", "arguments", "step", "field"),
    [
        ("scenes", "preview", {"options": SCENE_OPTIONS}, "preview", "can_import"),
        ("answers", "check-answers", ANSWER_JOB, "answers", "preview"),
        ("fixations", "read-fixations", GAZE_JOB, "fixations", "summary"),
        ("maps", "pair-maps", {}, "pairing", "pairs"),
    ],
)
def test_a_queued_preview_runs(project, left, files, kind, arguments, step, field):
    upload, job = left(files, kind, arguments)
    assert project.finished(job)["state"] == "done"
    assert project.api.get(f"{upload}/{step}")[field]


def test_a_preview_of_scenes_is_shown_and_accepted(project, left):
    row = {
        "name": "new", "width": 64, "height": 48, "rgb": "set/rgb/new.png", "mask": None,
        "depth": "set/depth/new.png", "group": "", "scene_type": "", "split": "", "tags": [],
        "has_labels": False, "has_camera": False, "near": None, "median_depth_m": 2.0,
        "nearest_m": 1.2, "farthest_m": 3.0, "missing": 0.0, "is_new": True,
    }  # fmt: skip
    depth_set = {
        "name": "", "cause": "", "examples": [], "near": None, "scale": None, "scenes": 1,
        "open": 0, "has_near": False, "has_scale": True,
    }  # fmt: skip
    preview = {
        "options": SCENE_OPTIONS, "can_import": True, "layouts": [], "notes": [],
        "counts": {"scenes": 1, "new": 1}, "depth_range": None, "sets": [depth_set],
        "questions": [], "problems": [], "unreadable": [], "scenes": [row],
        "samples": [{"name": "new", "depth": None, "mask": None, "rgb": 0}], "pictures": [""],
    }  # fmt: skip
    upload, _ = left("scenes", "preview", {"options": SCENE_OPTIONS}, preview)
    assert project.api.get(f"{upload}/preview")["scenes"] == [row]
    assert "Import 1 scene" in project.api.page(f"/{upload}/")
    assert "1 added" in project.finished(project.api.post(f"{upload}/preview/accept"))["message"]


def test_a_preview_of_answers_is_shown_and_accepted(project, left):
    preview = {
        "formats": ["Mask folders"], "study": None, "study_name": None,
        "people": [{"name": "Ann", "answers": 1, "regions": 1, "nothing": 0, "new": 1, "blank": 0}],
        "new": 1, "blank": 0, "scenes": 1, "fewest_people": 1, "most_people": 1, "labels": [],
        "unknown": [], "notes": [], "samples": [],
    }  # fmt: skip
    upload, _ = left("answers", "check-answers", ANSWER_JOB, preview)
    assert "1 new answer to 1 scene" in project.api.page(f"/{project.at}/files/")
    project.finished(project.api.post(f"{upload}/answers/accept", annotators=2))
    assert Marking.objects.get().participant.label == "Ann"


def test_a_preview_of_fixations_is_shown_and_accepted(project, left):
    preview = {
        "header": HEADER.split(","), "used": [["x", "x"]], "summary": "One fixation.", "notes": [],
        "samples": [{"name": NAMES[0], "places": [[5.0, 6.0]]}],
    }  # fmt: skip
    upload, _ = left("fixations", "read-fixations", GAZE_JOB, preview)
    assert "One fixation." in project.api.page(f"/{project.at}/attention/import/")
    project.finished(project.api.post(f"{upload}/fixations/accept"))
    assert Viewing.objects.get().points == [[5, 6, 0, 200]]


def test_maps_that_were_sent_as_scenes_and_paired_by_0_1_0_are_accepted(project, left):
    pair = {
        "scene": project.scenes[NAMES[0]], "name": NAMES[0], "file": "a.png", "width": WIDTH,
        "height": HEIGHT, "is_resized": False, "picture": blobs.store_picture(WHITE),
    }  # fmt: skip
    preview = {"pairs": [pair], "pattern": "NAME", "spare_files": [], "scenes_without": []}
    upload, _ = left("maps", "pair-maps", {}, preview, purpose="scenes")
    assert project.api.get(f"{upload}/pairing")["training_scenes"] == []
    assert "Check the files" in project.api.page(f"/{upload}/")
    run = project.api.post(f"{upload}/accept", name="Theirs")
    assert sum(bool(each["picture"]) for each in project.api.get(f"runs/{run['id']}/maps")) == 1


def test_what_can_no_longer_be_read_asks_for_a_new_preview(project, left):
    upload, job = left("scenes", "import", {"options": {"scale": 0.001, "near": None}})
    assert "preview the files again" in project.finished(job)["message"]
    Upload.objects.update(preview={"can_import": True, "scenes": 1})
    assert "Check the files" in project.api.page(f"/{upload}/")
    project.api.get(f"{upload}/preview", 404)
    project.api.post(f"{upload}/preview/accept", 400)
    project.finished(project.api.post(f"{upload}/preview"))
    assert "1 added" in project.finished(project.api.post(f"{upload}/preview/accept"))["message"]
