"""Scenes as people really have them. The medians were worked out with NumPy and OpenCV alone."""

import io
import json

import cv2
import numpy as np
import pytest
from django.core.management import call_command

from pipeline.errors import InputError
from tests.pipeline.formats.loading import sound

pytestmark = pytest.mark.django_db


@pytest.fixture
def dry_run(real_data, monkeypatch):
    def run(case, *arguments):
        monkeypatch.chdir(real_data / "real-files" / case)
        out = io.StringIO()
        call_command("import_scenes", *arguments, "--dry-run", stdout=out, stderr=io.StringIO())
        return json.loads(out.getvalue())["scenes"] if "--json" in arguments else out.getvalue()

    return run


@pytest.mark.parametrize(
    ("case", "arguments", "median", "within"),
    [
        ("flat-rgb-and-depth-png", ["capture"], 1.123, 5e-4),
        ("bop-instance-masks", ["000001"], 1.123, 5e-4),
        ("l515-quarter-millimetres", [".", "--depth-scale", "4000"], 0.878, 5e-4),
        ("cleargrasp-folders", ["."], 0.907, 2e-3),
        ("hypersim", ["."], 5.165, 0.002 * 5.165),
        ("arkit-lidar", [".", "--other-size", "stretch"], 2.654, 5e-4),
    ],
)
def test_each_case_is_one_scene_with_its_median(dry_run, case, arguments, median, within):
    [scene] = dry_run(case, *arguments, "--json")
    assert scene["median_depth_m"] == pytest.approx(median, abs=within)


def test_an_assumed_unit_is_shown_with_the_median_and_the_option(dry_run):
    said = dry_run("l515-quarter-millimetres", ".")
    assert "median depth 3.513 m (assumed millimetres)" in said
    assert "--depth-scale" in said
    assert dry_run("l515-quarter-millimetres", ".", "--json")[0]["assumed_unit"] == "millimetres"


def test_folders_that_are_not_read_are_named(dry_run):
    assert "Not read: mask/, mask_visib/." in dry_run("bop-instance-masks", "000001")
    assert "Not read: segmentation-masks/." in dry_run("cleargrasp-folders", ".")


def test_larger_disparity_is_nearer(dry_run, real_data):
    assert "relative depth, where larger is nearer" in dry_run(
        "pfm-disparity", ".", "--near", "bright"
    )
    with pytest.raises(InputError, match="for disparity"):
        dry_run("pfm-disparity", ".")
    folder = real_data / "real-files/pfm-disparity"
    disparity = cv2.imread(str(folder / "depth/motorcycle.pfm"), cv2.IMREAD_UNCHANGED)
    depth, known = sound(folder, near="bright")["motorcycle"].frame.depth, np.isfinite(disparity)
    assert np.array_equal(np.isfinite(depth), known)
    assert np.corrcoef(depth[known], disparity[known])[0, 1] == pytest.approx(-1)


def test_hypersim_without_its_cameras_is_a_question(dry_run):
    with pytest.raises(InputError, match="metadata_camera_parameters"):
        dry_run("hypersim", "ai_037_002", "--skip-bad")
    assert len(dry_run("hypersim", "ai_037_002", "--unknown-camera", "assume", "--json")) == 1


@pytest.mark.long
def test_all_of_nlpr_needs_no_options(dry_run):
    medians = {each["name"]: each["median_depth_m"] for each in dry_run("../nlpr", ".", "--json")}
    assert (len(medians), medians["9_03-46-59"], medians["3_10-23-35"]) == (293, 14.716, 0.52)
