from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pipeline.formats.scenes import find_scenes
from pipeline.frame import Intrinsics
from tests.pipeline.formats.loading import load
from tests.pipeline.scene_files import encoded, millimetres, object_mask, photo, scene, write

# What a camera stores, so that the tag shows it upright.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def test_a_scene_brings_its_arrays_and_details(tmp_path):
    manifest = "name,group,scene_type,fx,fy,cx,cy\na,room 1,office,60,61,32,24"
    write(tmp_path, scene("a") | {"rgb/b.png": photo(), "scenes.csv": manifest})
    scenes, problems = load(tmp_path)
    whole, bare = scenes["a"], scenes["b"]
    assert not problems
    assert np.array_equal(whole.frame.rgb, photo())
    assert np.array_equal(whole.truth, object_mask())
    assert whole.frame.depth == pytest.approx(millimetres() / 1000)
    assert (whole.group, whole.scene_type, whole.median_depth_m) == ("room 1", "office", 3)
    assert whole.frame.intrinsics == Intrinsics(60, 61, 32, 24)
    assert bare.truth is bare.frame.depth is bare.median_depth_m is bare.intrinsics is None
    assert (bare.group, bare.frame.intrinsics) == ("", Intrinsics.assumed(64, 48))


def test_files_pair_by_name_whatever_their_case_extension_and_wrapping(tmp_path):
    files = {"RGB/Desk.1.JPG": photo(), "Depth/desk.1.bmp": millimetres(), "GT/DESK.1.png": photo()}
    clutter = {"RGB/.DS_Store": "x", "RGB/._Desk.1.JPG": "x", "GT/Thumbs.db": "x", "GT/a.txt": "x"}
    write(tmp_path / "download" / "study", files | clutter)
    listing = find_scenes(tmp_path)
    [found] = listing.scenes
    assert (found.name, found.depth.name, found.truth.name) == (
        "Desk.1",
        "desk.1.bmp",
        "DESK.1.png",
    )
    assert not listing.problems


BAD = {
    "rgb/b.png": (b"", "the file is empty"),
    "rgb/b.jpg": (encoded(photo(), "JPEG")[:-40], "truncated"),
    "rgb/a.webp": (photo(), "a.png has the same name"),
    "rgb/b.heic": (b"ftypheic", "not a PNG"),
    "rgb/more/b.png": (photo(), "must lie directly in rgb/"),
    "depth/a.png": (millimetres()[::2, ::2], "the depth is 32x24 but its picture is 64x48"),
    "depth/a_d.png": (millimetres(), "no picture is called 'a_d'"),
    "gt/a.png": (object_mask().T, "the mask is 48x64 but its picture is 64x48"),
    "scenes.csv": ("name,group\na,1\na,2", "row 3"),
    "scenes.ods": (b"PK", "read only as scenes.csv"),
}


@pytest.mark.parametrize("path", BAD)
def test_a_bad_file_is_named_with_its_cause(tmp_path, path):
    content, cause = BAD[path]
    scenes, [problem] = load(write(tmp_path, scene("a") | scene("fine") | {path: content}))
    assert problem.startswith(path.replace("more/b.png", "more") + ": ")
    assert cause in problem
    assert "fine" in scenes


@pytest.mark.parametrize("name", ["two\nlines", "caf\udce9", " "])
def test_an_unreadable_name_is_reported_in_one_line(tmp_path, name):
    _, [problem] = load(write(tmp_path, scene("a") | {f"rgb/{name}.png": photo()}))
    assert "rename the file" in problem
    assert problem.isprintable()


def test_a_file_that_cannot_be_opened_is_named(tmp_path, monkeypatch):
    def deny(path):
        raise PermissionError(13, "Permission denied")

    write(tmp_path, scene("a") | {"scenes.csv": "name\na"})
    monkeypatch.setattr(Path, "read_bytes", deny)
    assert load(tmp_path)[1] == [
        f"{name}: the file cannot be read (Permission denied)"
        for name in ("scenes.csv", "rgb/a.png")
    ]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no such file or folder"),
        ({"photos/a.png": photo(), "kinect/a.png": millimetres()}, "put the pictures in rgb/"),
        ({"depth/a.png": millimetres()}, "put the pictures in rgb/"),
        ({"rgb/a.png": photo(), "depth2/a.png": millimetres()}, "depth2: depth is read only from"),
        ({"set/rgb/a.png": photo(), "scenes.csv.txt": "name\na"}, "only as scenes.csv"),
        (scene("a") | {"scenes.csv": "name,fx,fy,cx,cy\na,525,525,320,240"}, "do not fit"),
    ],
)
def test_a_wrong_layout_says_what_to_do(tmp_path, files, cause):
    _, [problem] = load(write(tmp_path / "scenes", files))
    assert cause in problem


def test_what_is_not_wanted_is_not_checked(tmp_path):
    write(tmp_path, {"rgb/a.png": photo(), "depth/b.png": b"", "gt/c.png": b""})
    assert not find_scenes(tmp_path, with_depth=False, with_truth=False).problems


@pytest.mark.parametrize("orientation", STORED_AS)
@pytest.mark.parametrize("depth_is_tagged", [False, True])
def test_depth_and_mask_line_up_with_a_turned_picture(tmp_path, orientation, depth_is_tagged):
    """Depth lies on the sensor's grid, and the mask was drawn on the picture as shown."""
    rgb, depth = (
        Image.fromarray(array).transpose(STORED_AS[orientation])
        for array in (photo(), millimetres())
    )
    files = {
        "rgb/a.jpg": encoded(rgb, "JPEG", orientation),
        "depth/a.png": encoded(depth, "PNG", orientation * depth_is_tagged),
        "gt/a.png": object_mask(),
    }
    found = load(write(tmp_path, files))[0]["a"]
    assert np.abs(found.rgb.astype(int) - photo()).mean() < 5
    assert np.array_equal(found.raw_depth, millimetres())
    assert np.array_equal(found.truth, object_mask())


def test_a_partner_that_fits_either_way_round_is_refused(tmp_path):
    files = {"rgb/a.png": encoded(0 * photo(), orientation=3), "gt/a.png": object_mask()}
    _, [problem] = load(write(tmp_path, files))
    assert problem.startswith("gt/a.png: its picture is turned by an EXIF tag")


@pytest.mark.parametrize("orientation", [2, 3])
def test_real_partners_of_a_turned_picture_are_never_lined_up_wrongly(
    real_data, tmp_path, orientation
):
    scenes, _ = load(real_data / "nyu-masks")
    for name, each in scenes.items():
        rgb, depth = (
            Image.fromarray(array[::2, ::2]).transpose(STORED_AS[orientation])
            for array in (each.rgb, each.raw_depth)
        )
        write(tmp_path, {f"rgb/{name}.jpg": encoded(rgb, "JPEG", orientation)})
        write(tmp_path, {f"depth/{name}.png": depth, f"gt/{name}.png": each.truth[::2, ::2]})
    turned, problems = load(tmp_path)
    assert len(turned) >= len(scenes) / 2
    assert all("either way round" in problem for problem in problems)
    for name, each in turned.items():
        assert np.array_equal(each.raw_depth, scenes[name].raw_depth[::2, ::2])
        assert np.array_equal(each.truth, scenes[name].truth[::2, ::2])


def test_nyu_masks_need_no_options(real_data):
    scenes, problems = load(real_data / "nyu-masks")
    assert (len(scenes), problems) == (18, [])
    assert (scenes["0026"].group, scenes["0026"].scene_type) == ("g008", "office")
    assert all(0 < each.truth.mean() < 1 and each.median_depth_m for each in scenes.values())


@pytest.mark.parametrize(
    ("folder", "count"), [("nyu-masks-8bit", 5), ("sod-mini", 35), ("sensors/nus3d", 3)]
)
def test_real_8_bit_depth_is_read_once_its_direction_is_given(real_data, folder, count):
    scenes, problems = load(real_data / folder)
    assert (scenes, len(problems)) == ({}, count)
    assert all("--near" in problem for problem in problems)
    scenes, problems = load(real_data / folder, near="dark")
    assert (len(scenes), problems) == (count, [])
    for each in scenes.values():
        assert (each.frame.depth.min(), each.frame.depth.max(), each.median_depth_m) == (1, 5, None)


@pytest.mark.parametrize(
    ("folder", "scale", "medians"),
    [("uw-scenes", None, [0.925, 1.181]), ("tum", 5000, [2.415]), ("sunrgbd", None, [1.963])],
)
def test_sensors_give_the_medians_in_their_readme(real_data, folder, scale, medians):
    scenes, _ = load(real_data / "sensors" / folder, scale=scale)
    assert [each.median_depth_m for each in scenes.values()] == pytest.approx(medians, abs=5e-4)


@pytest.mark.parametrize(
    ("folder", "scale", "cause"),
    [
        ("tum", None, "--depth-scale"),
        ("nyu-raw", None, "raw disparity"),
        ("nyu-raw", 1000, "raw disparity"),
    ],
)
def test_other_sensors_files_are_refused(real_data, folder, scale, cause):
    scenes, problems = load(real_data / "sensors" / folder, scale=scale)
    assert cause in problems[0]
    assert all(each.raw_depth is None for each in scenes.values())


def test_sun_rgbds_shifted_depth_does_not_pass_for_millimetres(real_data, tmp_path):
    native = real_data / "sensors/sunrgbd/kv1/b3dodata/img_0063"
    files = {"rgb/a.jpg": "image/img_0063.jpg", "depth/a.png": "depth/img_0063_abs.png"}
    write(tmp_path, {name: (native / path).read_bytes() for name, path in files.items()})
    assert "--depth-scale" in load(tmp_path)[1][0]
    assert load(tmp_path, scale=8000)[0]["a"].median_depth_m == 1.963
