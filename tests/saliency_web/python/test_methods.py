import json
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageDraw

import saliency_web as sw
from tests.pipeline.dinov2_stand_in import require_weights
from tests.pipeline.scene_files import millimetres, object_mask, photo, write
from tests.saliency_web.management.test_file_commands import grey_png

ROOT = Path(__file__).parents[3]
ROOMS = ROOT / "saliency_web/demo/rooms"
FILES = ("rgb/bedroom.jpg", "depth/bedroom.png")
RGB, DEPTH, NEAREST = photo(), millimetres(), object_mask()
RAMP = np.linspace(1, 4, DEPTH.size).reshape(DEPTH.shape)
MILLIMETRES = {"depth_scale": 1000}


def test_depth_is_read_in_the_units_or_direction_given():
    with_holes = np.where(np.arange(64) == 63, np.nan, DEPTH / 1000)
    for depth, reading in (
        (DEPTH, MILLIMETRES),
        (DEPTH[None] * 5.0, {"depth_scale": 5000}),
        (with_holes, {"depth_scale": 1}),
        (np.where(np.arange(64) > 58, -1, DEPTH / 1000), {"depth_scale": 1}),
        (1 / DEPTH, {"near": "bright"}),
        ((DEPTH // 20).astype(np.uint8), {"near": "dark"}),
    ):
        found = sw.predict("nearness", RGB, depth, **reading)
        assert found.dtype == np.float32
        assert np.array_equal(found == 1, NEAREST), reading


def test_pictures_may_be_floats_have_their_channels_first_or_come_in_batches():
    expected, turned = sw.predict("ft", RGB), RGB[::-1]
    assert expected[NEAREST].mean() > 0.8 > 0.2 > expected[~NEAREST].mean()
    for form in (RGB / 255, RGB.transpose(2, 0, 1), Image.fromarray(RGB).convert("RGBA")):
        assert np.array_equal(sw.predict("ft", form), expected)
    batch = np.array([RGB, turned]).transpose(0, 3, 1, 2) / 255
    assert np.array_equal(sw.predict("ft", batch), [expected, sw.predict("ft", turned)])
    whole, part = sw.predict("nearness", [RGB, RGB[:20]], [DEPTH, DEPTH[:20]], **MILLIMETRES)
    assert np.array_equal(part, whole[:20])


@pytest.mark.slow
def test_maps_and_scores_are_those_of_the_commands(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rgb, depth = (
        np.asarray(Image.open(ROOMS / name))[::4, ::4]
        for name in ("rgb/office-1.jpg", "depth/office-1.png")
    )
    mask, table = depth < np.median(depth), "name,fx,fy,cx,cy\na,90,100,70,50\n"
    write(tmp_path / "s", {"rgb/a.png": rgb, "depth/a.png": depth, "scenes.csv": table})
    write(tmp_path, {"gt/a.png": mask})
    assert run("predict depth3d s --out maps --set angle=9").status == 0
    options = MILLIMETRES | {"parameters": {"angle": 9}}
    for camera in ((90, 100, 70, 50), [[90, 0, 70], [0, 100, 50], [0, 0, 1]]):
        found = sw.predict("depth3d", rgb, depth, intrinsics=camera, **options)
        assert np.array_equal(np.rint(found * 255), grey_png("maps/a.png"))
    assert not np.array_equal(sw.predict("depth3d", rgb, depth, **options), found)
    assert sw.score(found, mask) == run("score --truth gt --maps maps --json").json()


@pytest.mark.parametrize(
    ("rgb", "depth", "options", "cause"),
    [
        (RGB, DEPTH, {}, "needs either its units or its direction"),
        (RGB, DEPTH, MILLIMETRES | {"near": "dark"}, "needs either"),
        (RGB, DEPTH * 1.0, {"depth_scale": 1}, "the median depth is 3000 m"),
        (RGB, DEPTH // 10, {"depth_scale": 1}, "the median depth is 300 m"),
        (RGB, DEPTH / 1000, MILLIMETRES, "the median depth is 0.003 m"),
        (RGB, DEPTH, {"depth_scale": 0.001}, "give 1000"),
        (RGB, DEPTH, {"near": "white"}, "bright or dark"),
        (RGB, DEPTH.astype(np.uint8), MILLIMETRES, "8-bit depth is relative"),
        (RGB, DEPTH * 0, MILLIMETRES, "no pixel has a depth"),
        (RGB, np.linspace(-1, 2, 64) + 0 * DEPTH, {"near": "dark"}, "not normalised"),
        (RGB, DEPTH.T, MILLIMETRES, "the depth is 48x64 but its picture is 64x48"),
        (RGB, None, MILLIMETRES, "none was given"),
        (np.dstack([RGB / 255, RAMP]), None, {}, "fourth channel may be depth"),
        (np.dstack([RGB, np.uint8(60 * RAMP)]).transpose(2, 0, 1), None, {}, "fourth channel"),
        (RGB, None, {}, "this method needs depth"),
        ([RGB, RGB], DEPTH, MILLIMETRES, "there are 2 and 1"),
        ([RGB, RGB / 60 - 2], [DEPTH] * 2, MILLIMETRES, "item 1 of the batch: the picture's val"),
        (RGB, DEPTH, MILLIMETRES | {"intrinsics": (525, 525, 320, 240)}, "do not fit this 64x48"),
        (RGB, DEPTH, MILLIMETRES | {"intrinsics": [[9, 0, 0], [0, 9, 0], [5, 5, 1]]}, "last row"),
        (RGB, DEPTH, MILLIMETRES | {"parameters": {"size": 3}}, "no parameter 'size'"),
    ],
)
def test_bad_input_is_named(rgb, depth, options, cause):
    with pytest.raises(sw.InputError, match=cause):
        sw.predict("nearness", rgb, depth, **options)


@pytest.mark.slow
def test_a_picture_that_the_model_was_trained_on_gets_a_warning(real_data, monkeypatch, recwarn):
    from pipeline.methods.method import Method
    from pipeline.methods.registry import method_named
    from pipeline.overlap.fingerprint import fingerprint

    monkeypatch.setattr(Method, "predict", lambda _, frame, *given: frame.rgb[..., 0])
    sw.predict("fusion-rc", RGB)
    assert not recwarn
    pictures = (np.asarray(Image.open(path)) for path in sorted((real_data / "nyu/rgb").iterdir()))
    trained_on = method_named("fusion-rc").shipped_model.scenes
    seen = next(rgb for rgb in pictures if fingerprint(rgb) in trained_on)
    with pytest.warns(UserWarning, match="fusion-rc was trained on 1 of the pictures"):
        sw.predict("fusion-rc", [RGB, seen])


def test_a_picture_that_the_classifier_was_trained_on_gets_a_warning(monkeypatch, recwarn):
    from pipeline.methods.model import Model
    from pipeline.overlap.fingerprint import fingerprint

    memory, methods = Model({}, scenes=(fingerprint(RGB),)), "saliency_web.python.methods"
    monkeypatch.setattr(f"{methods}.nyu_types.shipped_model", lambda: memory)
    monkeypatch.setattr(f"{methods}.summarising.summarise", lambda *_, **__: SimpleNamespace())
    monkeypatch.setattr(f"{methods}.Summary", SimpleNamespace)
    other = np.asarray(Image.open(ROOMS / "rgb/office-1.jpg"))
    sw.summarise(other)
    assert not recwarn
    with pytest.warns(UserWarning, match="scene classifier was trained on 1 of the pictures"):
        sw.summarise([other, RGB])


def test_the_commands_name_a_picture_whose_fourth_channel_may_be_depth(run, tmp_path):
    for name, fourth in (("graded", np.uint8(60 * RAMP)), ("cut-out", NEAREST * np.uint8(255))):
        (tmp_path / "in").mkdir(exist_ok=True)
        Image.fromarray(np.dstack([RGB, fourth])).save(tmp_path / "in" / f"{name}.png")
    ended = run("predict centre-prior", tmp_path / "in", "--out", tmp_path / "out")
    assert "may be depth: graded. If it is" in ended.err
    cut_out = Image.open(tmp_path / "in" / "cut-out.png")
    assert np.array_equal(sw.predict("ft", cut_out), sw.predict("ft", RGB))


@pytest.mark.slow
def test_the_manuals_examples_run_and_give_open3ds_geometry(tmp_path, monkeypatch):
    import open3d

    monkeypatch.chdir(tmp_path)
    require_weights()
    bed = Image.new("L", (640, 480))
    outline = json.loads((ROOMS / "objects.json").read_text())["bedroom-1"][0]["outline"]
    ImageDraw.Draw(bed).polygon(list(map(tuple, outline)), 255)
    files = {name: (ROOMS / name.replace(".", "-1.")).read_bytes() for name in FILES}
    write(tmp_path / "study", files | {"gt/bedroom.png": bed})
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S):
        exec(example, names)

    summary, camera, depth = names["summary"], names["camera"], names["depth"]
    assert (summary.scene_type, summary.objects[0].name) == ("bedroom", "bed")
    assert np.array_equal(summary.picture, names["rgb"] * summary.mask[..., None])
    for cloud, kept in ((summary.point_cloud(), summary.mask), (summary.point_cloud(True), True)):
        picture = open3d.geometry.Image(depth * np.uint16(kept))
        theirs = open3d.geometry.PointCloud.create_from_depth_image(picture, camera)
        np.testing.assert_allclose(cloud.points, theirs.points, atol=1e-5)
    np.testing.assert_allclose(cloud.colors, names["rgb"][depth > 0] / 255)
    box, kept = names["boxes"][0], depth * summary.objects[0].mask
    points = open3d.geometry.PointCloud.create_from_depth_image(open3d.geometry.Image(kept), camera)
    assert box.volume() == pytest.approx(summary.objects[0].volume_m3)
    inside = box.scale(1.1, box.center).get_point_indices_within_bounding_box(points.points)
    assert len(inside) > 0.9 * len(points.points)

    with pytest.raises(sw.InputError, match="the camera is for 640x480 pixels"):
        sw.summarise(RGB, DEPTH, intrinsics=camera, **MILLIMETRES)
    (relative,) = sw.summarize([RGB], [DEPTH], near="dark", method="nearness")
    assert np.array_equal(relative.mask, NEAREST)
    with pytest.raises(sw.InputError, match="needs metric depth"):
        relative.oriented_boxes()
    monkeypatch.setitem(sys.modules, "open3d", None)
    with pytest.raises(ImportError, match="needs the open3d extra"):
        summary.point_cloud()
