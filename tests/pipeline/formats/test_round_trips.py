"""Whatever is written in a format comes back from it. Seeded, so every run tries the same."""

import csv
import io
import tempfile
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pipeline.formats.scenes import find_scenes
from tests.pipeline.formats.loading import load, sound
from tests.pipeline.formats.made_files import CLOUD_FORMATS, FLOAT_FORMATS, points_of
from tests.pipeline.scene_files import millimetres, photo, write

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=15)
shapes = st.tuples(st.integers(6, 20), st.integers(6, 20))
holes = st.sampled_from([np.nan, np.inf, -np.inf, 0])
words = st.text(
    st.characters(categories=["L", "N"], include_characters="#é场"), min_size=1, max_size=8
)
words = words.map(lambda word: unicodedata.normalize("NFC", word))


def read_back(files, how=sound, **options):
    with tempfile.TemporaryDirectory() as folder:
        return how(write(Path(folder), files), **options)


def black(shape):
    return np.zeros((*shape, 3), np.uint8)


@pytest.mark.parametrize("kind", FLOAT_FORMATS)
@seeded
@given(arrays(np.float32, shapes, elements=st.floats(1.25, 7.5, width=32) | holes))
def test_metres_and_their_holes_come_back_exactly(kind, depth):
    depth[2, 3] = 2
    with np.errstate(invalid="ignore"):
        files = {"rgb/a.png": black(depth.shape), "depth/a.dat": FLOAT_FORMATS[kind](depth)}
    expected = np.where(np.isfinite(depth) & (depth > 0), depth, np.nan)
    np.testing.assert_array_equal(read_back(files)["a"].frame.depth, expected)


@pytest.mark.parametrize("kind", CLOUD_FORMATS)
@seeded
@given(shapes, st.tuples(*[st.floats(10, 40)] * 2, *[st.floats(2, 5)] * 2), st.integers(0, 99))
def test_a_cloud_gives_back_its_picture_depth_and_camera(kind, shape, camera, seed):
    random = np.random.default_rng(seed)
    depth = np.where(random.random(shape) < 0.2, np.nan, random.uniform(0.5, 6, shape))
    rgb = random.integers(0, 256, (*shape, 3), np.uint8)
    [scene] = read_back({kind: CLOUD_FORMATS[kind](points_of(depth, *camera), rgb)}).values()
    np.testing.assert_array_equal(scene.rgb, rgb)
    np.testing.assert_allclose(scene.frame.depth, depth, rtol=1e-6)
    assert [*vars(scene.intrinsics).values()] == pytest.approx(camera, abs=1e-3)


@seeded
@given(arrays(np.uint16, shapes, elements=st.integers(0, 65534)))
def test_sun_rgbds_rotated_bits_give_back_every_millimetre(depth):
    depth[0, 0] = 8192
    bits = [f"{value:016b}" for value in depth.ravel()]
    rotated = np.uint16([int(each[3:] + each[:3], 2) for each in bits]).reshape(depth.shape)
    files = {"image/a.png": black(depth.shape), "depth/a.png": rotated, "scene.txt": "office"}
    scene = read_back(files | {"intrinsics.txt": "9 0 3 0 9 3 0 0 1"})["a"]
    np.testing.assert_allclose(np.nan_to_num(scene.frame.depth), depth / 1000, rtol=1e-6)


@seeded
@given(words, words, words, words, words, st.sampled_from(",;\t"))
def test_a_manifest_gives_back_any_words(name, group, scene_type, split, tag, delimiter):
    table, path = io.StringIO(), f"some pictures/{name}.png"
    rows = ["rgb", "group", "scene_type", "split", "tags"], [path, group, scene_type, split, tag]
    csv.writer(table, delimiter=delimiter).writerows(rows)
    [scene] = read_back({path: photo(), "scenes.csv": table.getvalue()}, find_scenes).scenes
    found = scene.name, scene.group, scene.scene_type, scene.split, scene.tags
    assert found == (name, group, scene_type, split, (tag,))


@pytest.mark.parametrize("kind", [*FLOAT_FORMATS, *CLOUD_FORMATS])
@settings(seeded, max_examples=6)
@given(share=st.floats(0, 0.9))
def test_a_file_that_broke_off_is_a_problem_in_one_line(kind, share):
    depth = np.random.default_rng(0).uniform(1, 3, millimetres().shape).astype(np.float32)
    if kind in FLOAT_FORMATS:
        whole = FLOAT_FORMATS[kind](depth)
    else:
        whole = CLOUD_FORMATS[kind](points_of(depth, 60, 60, 32, 24), photo())
    files = {"rgb/a.png": photo(), "depth/a.dat": whole[: int(share * len(whole))]}
    scenes, problems = read_back(files, load)
    if problems:
        assert problems[0].startswith("depth/a.dat: ")
        assert problems[0].isprintable()
    else:  # only another of the file's arrays was cut
        np.testing.assert_array_equal(scenes["a"].frame.depth, depth)
