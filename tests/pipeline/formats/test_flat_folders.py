"""Depth beside its picture is found, and whatever is not read is named."""

import io

import numpy as np
import pytest
import tifffile

from pipeline.formats.scenes import find_scenes
from tests.pipeline.formats.loading import sound, the_problem
from tests.pipeline.formats.made_files import exr, pcd, points_of
from tests.pipeline.scene_files import encoded, millimetres, object_mask, photo, scene, write

METRES = (millimetres() / 1000).astype(np.float32)


def saved(save, array):
    buffer = io.BytesIO()
    save(buffer, array)
    return buffer.getvalue()


DEPTHS = {
    "png": millimetres(),
    "pgm": encoded(millimetres(), "PPM"),
    "tiff": saved(tifffile.imwrite, METRES.astype(np.float64)),
    "npy": saved(np.save, METRES),
    "exr": exr(Z=METRES),
    "pcd": pcd(points_of(METRES, 60, 61, 32, 24), photo()),
}


@pytest.mark.parametrize("extension", DEPTHS)
@pytest.mark.parametrize(
    ("rgb", "depth", "name"), [("rgb", "depth", "capture"), ("a", "a", "a"), ("a", "a_depth", "a")]
)
def test_depth_of_any_format_pairs_with_the_picture_beside_it(
    tmp_path, rgb, depth, name, extension
):
    files = {f"{rgb}.jpg": photo(), f"{depth}.{extension}": DEPTHS[extension]}
    scenes = sound(write(tmp_path / "capture", files))
    assert {name: each.median_depth_m for name, each in scenes.items()} == {name: 3}


@pytest.mark.parametrize(
    ("rgb", "depth"),
    [
        ("color{}.png", "depth{}.png"),
        ("cam_rgb_{}.png", "cam_depth_{}.png"),
        ("rgbImage{}.png", "depthImage{}.png"),
        ("{}_Color.png", "{}_aligned_depth_map.png"),
        ("{}.jpg", "{}_d.png"),
        ("{}.jpg", "{}_dep.png"),
        ("{}_colors.png", "{}_depth.png"),
        ("rgbimage{}.png", "rawdepth{}.png"),
        ("{}/color.png", "{}/depth.png"),
        ("{}/kitchen{}.png", "{}/depth.png"),
        ("rgb/{}.png", "rgb/{}_depth.png"),
        ("color_images/{}-rgb.png", "depth_maps/{}-depth-rectified.png"),
    ],
)
def test_each_picture_gets_its_own_depth(tmp_path, rgb, depth):
    for number in (1, 2):
        files = {rgb: photo(), depth: number * millimetres()}
        write(tmp_path, {name.replace("{}", str(number)): file for name, file in files.items()})
    assert [each.median_depth_m for each in sound(tmp_path).values()] == [3, 6]
    assert find_scenes(tmp_path).unread == []


def test_a_mask_and_8_bit_depth_need_no_more_than_their_parts_names(tmp_path):
    files = {"image.png": photo(), "depth.png": photo()[..., 0], "mask.png": object_mask()}
    found = sound(write(tmp_path / "desk", files), near="dark")["desk"]
    assert np.array_equal(found.raw_depth, photo()[..., 0])
    assert np.array_equal(found.truth, object_mask())


@pytest.mark.parametrize(
    ("name", "values"), [("kinect.png", millimetres()), ("c_depth_1.png", photo()[..., 0])]
)
def test_depth_without_a_picture_never_becomes_a_scene(tmp_path, name, values):
    write(tmp_path, {"a.png": photo(), "b.png": photo(), name: values})
    assert the_problem(tmp_path).startswith(f"{name}: no picture is called")


def test_pictures_keep_names_that_only_resemble_a_parts(tmp_path):
    names = ["face_mask_1", "image", "view_c", "view_d"]
    assert list(sound(write(tmp_path, {f"{name}.png": photo() for name in names}))) == names


def test_a_picture_with_partners_of_its_own_is_a_scene_whatever_its_name(tmp_path):
    assert list(sound(write(tmp_path, scene("a") | scene("a_depth")))) == ["a", "a_depth"]


def test_every_file_and_folder_that_is_not_read_is_named(tmp_path):
    others = {"cover.jpg": photo(), "camera.json": "{}", "normals/a.png": photo(), "rgb/a.txt": ""}
    others |= {f"empty{letter}/x": "" for letter in "abcdef"} | {".DS_Store": ""}
    write(tmp_path / "zip/set", scene("a") | others | {"scenes.csv": "name,group\na,hall"})
    folders = ", ".join(f"empty{letter}/" for letter in "abcdef")
    assert find_scenes(tmp_path).notes == [
        f"Not read: camera.json, cover.jpg, {folders}, normals/, rgb/a.txt."
    ]


def test_unknown_parts_beside_pictures_are_named_and_many_alike_are_counted(tmp_path):
    files = {"a.jpg": photo(), "a_z.png": photo()[..., 0], "points.npy": DEPTHS["npy"]}
    listing = find_scenes(write(tmp_path, files | {f"pose{n}.txt": "" for n in range(9)}))
    assert ([each.name for each in listing.scenes], len(listing.unread)) == (["a"], 11)
    assert listing.notes == ["Not read: a_z.png, points.npy, pose0.txt and 8 like it."]


def test_a_folder_without_scenes_says_what_it_passed_over(tmp_path):
    write(tmp_path, {"left/a.png": photo(), "kinect/a.png": millimetres()})
    assert the_problem(tmp_path).endswith("Not read: kinect/, left/")


def test_a_damaged_tiff_is_refused_without_the_librarys_words(tmp_path, caplog):
    files = {"a.jpg": photo(), "a_depth.tiff": b"II*\0\xff\xff\0\0" + bytes(40)}
    assert "truncated or damaged" in str(the_problem(write(tmp_path, files)))
    assert not caplog.records


def test_a_grey_picture_of_a_photographs_size_is_named_as_possible_depth(tmp_path):
    files = {"c1.png": photo(), "d1.png": photo()[..., 0], "old.png": photo()[:20, :, 0]}
    (note,) = find_scenes(write(tmp_path, files)).notes
    assert "may be depth or masks: d1.png. If so" in note
