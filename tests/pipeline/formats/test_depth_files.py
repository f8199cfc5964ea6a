import io

import cv2
import h5py
import numpy as np
import pytest
import tifffile
from PIL import Image

from pipeline.formats import pictures
from pipeline.formats.depth import DepthOptions
from tests.pipeline.formats.loading import load, sound, the_problem
from tests.pipeline.formats.made_files import (
    FLOAT_FORMATS,
    by,
    exr,
    hdf5,
    matlab,
    pcd,
    ply,
    points_of,
)
from tests.pipeline.scene_files import encoded, millimetres, object_mask, photo, write

METRES = (millimetres() / 1000).astype(np.float32)
RAMP = np.tile(np.arange(0, 256, 4, dtype=np.uint8), (48, 1))
POINTS = points_of(METRES, 60, 60, 32, 24)


@pytest.fixture
def beside_photo(tmp_path):
    return lambda depth: write(tmp_path, {"rgb/a.png": photo(), "depth/a.any": depth})


IN_OTHER_UNITS = {
    "whole numbers in NPY": by(np.save, millimetres().astype(np.int64)),
    "millimetres as doubles": matlab(depth=millimetres().astype(float)),
    "16 bits in three channels": by(tifffile.imwrite, np.dstack([millimetres()] * 3)),
    "half precision": exr(Y=METRES.astype(np.float16)),
    "a cloud in millimetres": ply(POINTS * 1000),
    "a cloud that looks along -z": ply(POINTS * np.float32([1, -1, -1])),
}


@pytest.mark.parametrize("kind", IN_OTHER_UNITS)
def test_metres_or_millimetres_need_no_option(beside_photo, kind):
    scene = sound(beside_photo(IN_OTHER_UNITS[kind]))["a"]
    assert scene.frame.depth == pytest.approx(METRES, abs=1e-3)


def test_a_renderers_background_is_missing(beside_photo):
    for background, kind in ((1e10, np.float32), (65504, np.float16)):
        depth = np.where(object_mask(), 2, background).astype(kind)
        found = sound(beside_photo(exr(Z=depth)))["a"].frame.depth
        np.testing.assert_array_equal(found, np.where(object_mask(), 2, np.nan))


def test_values_past_16_bits_are_kept(beside_photo):
    folder = beside_photo(encoded(millimetres() * np.int32(100), "TIFF"))
    assert "no ordinary room" in the_problem(folder)
    assert sound(folder, scale=100_000)["a"].frame.depth == pytest.approx(METRES)


def test_centimetres_and_a_scale_for_other_files_are_asked_about(beside_photo):
    assert "median of 300 m" in the_problem(beside_photo(by(np.save, METRES * 100)))
    assert "depth is 0.0006 m" in the_problem(beside_photo(by(np.save, METRES)), scale=5000)


@pytest.mark.parametrize(
    "values", [(RAMP + 1.0) / 253, RAMP + 3.0, RAMP * np.uint16(260)], ids=["1", "255", "65535"]
)
def test_depth_that_fills_a_pictures_range_does_not_pass_for_a_room(beside_photo, values):
    folder = beside_photo(by(np.save, values))
    assert "as those of relative depth do" in the_problem(folder)
    scene = sound(folder, near="bright")["a"]
    assert scene.median_depth_m is None
    assert scene.frame.depth[0, [1, -1]] == pytest.approx([5, 1], abs=0.07)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (by(np.save, np.array([print] * 3)), "no array in the shape of one picture"),
        (by(np.save, np.ones((9, 48, 64))), "no array in the shape of one picture"),
        (by(np.save, -METRES), "negative"),
        (by(np.save, METRES * np.nan), "no pixel has a depth"),
        (by(np.save, np.dstack([METRES, METRES, 2 * METRES])), "three channels that differ"),
        (by(np.save, np.resize([*range(600, 1000), 2047.0], (48, 64))), "raw disparity"),
        (matlab(rawDepth=METRES, smoothDepth=METRES), "any of rawDepth, smoothDepth could be"),
        (exr(U=METRES, W=METRES), "any of the channels U, W could be"),
        (ply(np.random.default_rng(0).permutation(POINTS)), "not organised"),
        (ply(POINTS[METRES.ravel() > 2]), "not organised"),
        (pcd(POINTS + np.float32([0, 2, 1]), photo()), "not organised"),
    ],
    ids=range(11),
)
def test_what_is_not_one_depth_picture_is_refused(beside_photo, data, cause):
    assert cause in the_problem(beside_photo(data))


@pytest.mark.parametrize("kind", FLOAT_FORMATS)
def test_every_format_keeps_to_the_limit_on_pixels(beside_photo, monkeypatch, kind):
    folder = beside_photo(FLOAT_FORMATS[kind](np.ones((70, 70), np.float32)))
    monkeypatch.setattr(pictures, "MAX_PIXELS", 4000)
    assert "million pixels" in the_problem(folder)


def test_a_small_file_that_states_a_huge_array_is_refused_unread(beside_photo):
    written = io.BytesIO()
    with h5py.File(written, "w") as file:
        file.create_dataset("depth", (10**6, 10**6), "f4", chunks=(8, 8))
    assert "more than 64 million pixels" in the_problem(beside_photo(written.getvalue()))


def test_hdf5_reads_no_other_file(beside_photo, tmp_path):
    write(tmp_path, {"other.raw": METRES.tobytes(), "other.h5": hdf5(depth=METRES)})
    stored, linked = io.BytesIO(), io.BytesIO()
    with h5py.File(stored, "w") as file:
        file.create_dataset("depth", METRES.shape, "f4", external=str(tmp_path / "other.raw"))
    with h5py.File(linked, "w") as file:
        file["depth"] = h5py.ExternalLink(tmp_path / "other.h5", "depth")
    assert "does not hold its data itself" in the_problem(beside_photo(stored.getvalue()))
    assert "holds no array" in the_problem(beside_photo(linked.getvalue()))


@pytest.mark.parametrize("name", ["jet", "viridis", "inferno", "turbo"])
def test_colour_mapped_depth_is_asked_about_and_can_be_read_back(beside_photo, name):
    painted = cv2.applyColorMap(RAMP, getattr(cv2, f"COLORMAP_{name.upper()}"))[..., ::-1].copy()
    painted[:3] = 0
    folder = beside_photo(painted)
    assert f"colour-mapped ({name})" in the_problem(folder, near="dark")
    assert "--near" in the_problem(folder, colour_mapped="recover", scale=1000)
    depth = sound(folder, colour_mapped="recover", near="dark")["a"].frame.depth
    assert np.isnan(depth[:3]).all()
    assert depth[9] == pytest.approx(np.linspace(1, 5, 64), abs=0.02)
    assert sound(folder, colour_mapped="drop")["a"].frame.depth is None


def test_a_photograph_is_not_read_back_as_depth(beside_photo):
    assert "in no known map" in the_problem(beside_photo(photo()), colour_mapped="recover")


def test_depth_of_another_size_is_stretched_or_dropped_only_on_request(beside_photo):
    small = millimetres()[::2, ::2]
    folder = beside_photo(small)
    assert "--other-size" in the_problem(folder)
    stretched = sound(folder, other_size="stretch")["a"].raw_depth
    np.testing.assert_array_equal(stretched, small.repeat(2, 0).repeat(2, 1))
    assert sound(folder, other_size="drop")["a"].raw_depth is None
    assert "on its side" in the_problem(beside_photo(millimetres().T), other_size="stretch")


def test_the_preferred_extension_settles_two_files_with_one_name(tmp_path):
    files = {"rgb/a.png": photo(), "rgb/a.JPG": 0 * photo(), "depth/a.png": millimetres()}
    write(tmp_path, files | {"depth/a.npy": by(np.save, 2 * METRES)})
    scenes, problems = load(tmp_path, skip_bad=True)
    assert not scenes
    assert ["prefer jpg or png" in problems[0], "prefer npy or png" in problems[1]] == [True, True]
    scene = sound(tmp_path, prefer=["npy", "png"])["a"]
    assert (scene.median_depth_m, scene.rgb.tolist()) == (6, photo().tolist())


def test_a_set_has_its_own_direction(tmp_path):
    names = ["up_1", "up_2", "down_1"]
    write(
        tmp_path, {f"rgb/{n}.png": photo() for n in names} | {f"depth/{n}.png": RAMP for n in names}
    )
    scenes = sound(tmp_path, near="bright", sets={"down": DepthOptions(near="dark")})
    assert [scenes[name].frame.depth[0, 0] for name in names] == [5, 5, 1]
    problem = the_problem(tmp_path, near="bright", sets={"dwon": DepthOptions(near="dark")})
    assert problem == "dwon: no set has this name: the sets are down, up"


@pytest.mark.parametrize(("mode", "format"), [("CMYK", "TIFF"), ("RGBA", "PNG"), ("P", "GIF")])
def test_untidy_files_give_the_same_scene(tmp_path, mode, format):
    picture = Image.fromarray(photo())
    picture = picture.quantize(2) if mode == "P" else picture.convert(mode)
    files = {
        "Set 1/RGB/büro 场景 #1.JPG": encoded(picture, format),
        "Set 1/DEPTH/bu\u0308ro 场景 #1.PNG": by(np.save, METRES),
        "Set 1/Gt/BÜRO 场景 #1.bmp": encoded(object_mask() * np.uint8(255), "JPEG", quality=95),
        "Set 1/RGB/Thumbs.db": "x",
        "__MACOSX/Set 1/RGB/._büro 场景 #1.JPG": "x",
    }
    scene = sound(write(tmp_path, files))["büro 场景 #1"]
    np.testing.assert_array_equal(scene.rgb, photo())
    np.testing.assert_array_equal(scene.frame.depth, METRES)
    np.testing.assert_array_equal(scene.truth, object_mask())
