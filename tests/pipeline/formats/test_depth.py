import cv2
import numpy as np
import pytest

from pipeline.errors import InputError
from pipeline.formats.depth import (
    DepthOptions,
    DepthSettings,
    colourise,
    resolve_settings,
    to_metres,
)
from pipeline.formats.depth_files import read_depth
from tests.pipeline.scene_files import encoded, write

# A floor from 1 m to just under 3 m.
FLOOR = np.arange(1000, 3000, dtype=np.uint16).reshape(50, 40).T.copy()
LEVELS = np.array([[50, 100, 250]], np.uint8)


@pytest.fixture
def raw(tmp_path):
    return lambda data: read_depth(write(tmp_path, {"depth": data}) / "depth").array


def metres(values, **options):
    return to_metres(values, resolve_settings(values, DepthOptions(**options)))


def pgm(values, order=">u2", maximum=65535):
    height, width = values.shape
    return f"P5 {width} {height} {maximum}\n".encode() + values.astype(order).tobytes()


FLOOR_FILES = {
    "PNG": encoded(FLOOR),
    "TIFF": encoded(FLOOR, "TIFF"),
    "big-endian TIFF": encoded(FLOOR.astype(">u2"), "TIFF"),
    "32-bit TIFF": encoded(FLOOR.astype(np.int32), "TIFF"),
    "PGM": pgm(FLOOR),
    "PGM with a lower maximum": pgm(FLOOR, maximum=4095),
    "three equal channels": cv2.imencode(".png", np.dstack([FLOOR] * 3))[1].tobytes(),
}


@pytest.mark.parametrize("kind", FLOOR_FILES)
def test_16_bit_values_are_kept(raw, kind):
    values = raw(FLOOR_FILES[kind])
    assert values.dtype == np.uint16
    assert np.array_equal(values, FLOOR)


@pytest.mark.parametrize("format", ["PNG", "BMP", "PPM"])
@pytest.mark.parametrize("picture", [LEVELS, np.dstack([LEVELS] * 3)], ids=["grey", "colour"])
def test_8_bit_values_are_kept(raw, picture, format):
    values = raw(encoded(picture, format))
    assert values.dtype == np.uint8
    assert np.array_equal(values, LEVELS)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pgm(FLOOR, "<u2"), "wrong order"),
        (encoded(np.dstack([LEVELS] * 3))[:-6], "truncated"),
    ],
    ids=["little-endian", "cut"],
)
def test_depth_that_would_be_misread_is_refused(raw, data, cause):
    with pytest.raises(InputError, match=cause):
        raw(data)


def test_a_room_in_millimetres_needs_no_option_and_holes_are_missing():
    found = metres(np.array([[0, 1500, 2250, 65535]], np.uint16))
    assert found.dtype == np.float32
    np.testing.assert_array_equal(found, [[np.nan, 1.5, 2.25, np.nan]])


@pytest.mark.parametrize(
    ("values", "scale"),
    [(FLOOR // 10, 100), (FLOOR * 5, 5000), (FLOOR // 2 * 5, 2500), (FLOOR * 20, 20_000)],
    ids=["centimetres", "TUM", "TUM up close", "stretched"],
)
def test_other_units_are_asked_for(values, scale):
    with pytest.raises(InputError, match="--depth-scale"):
        metres(values)
    assert metres(values, scale=scale) == pytest.approx(FLOOR / 1000, abs=0.01)


@pytest.mark.parametrize("scale", [None, 1000])
def test_raw_disparity_is_refused_at_any_scale(scale):
    disparity = np.append(np.arange(600, 1000), 2047).astype(np.uint16)[None]
    with pytest.raises(InputError, match="raw disparity"):
        metres(disparity, scale=scale)


def test_depth_of_holes_alone_is_refused():
    with pytest.raises(InputError, match="no pixel has a depth"):
        metres(0 * FLOOR)


@pytest.mark.parametrize("options", [{}, {"scale": 1000}])
def test_the_direction_of_8_bit_depth_is_asked_for(options):
    with pytest.raises(InputError, match="--near"):
        metres(LEVELS, **options)


def test_relative_depth_is_spread_over_the_assumed_range():
    assert metres(LEVELS, near="dark").tolist() == [[1, 2, 5]]
    assert metres(LEVELS, near="bright").tolist() == [[5, 4, 1]]
    assert metres(0 * LEVELS, near="bright").tolist() == [[3, 3, 3]]
    assert to_metres(LEVELS, DepthSettings(None, "dark", 2, 10)).tolist() == [[2, 4, 10]]


def test_zero_is_a_hole_in_relative_depth_only_where_it_stands_apart():
    stretched = np.arange(256, dtype=np.uint8)[None]
    assert metres(stretched, near="dark")[0, 0] == 1
    with_hole = metres(stretched * (stretched > 99), near="dark")[0]
    assert np.isnan(with_hole[:100]).all()
    assert (with_hole[100], with_hole[255]) == (1, 5)


def test_8_bit_levels_in_a_wider_file_may_be_relative_or_centimetres():
    wide = np.array([[55, 105, 255]], np.uint16)
    with pytest.raises(InputError, match="within 0 to 255"):
        metres(wide)
    assert metres(wide, near="dark").tolist() == [[1, 2, 5]]
    assert metres(wide, near="dark", scale=100)[0] == pytest.approx([0.55, 1.05, 2.55])


def test_metres_per_unit_are_not_taken_for_units_per_metre():
    with pytest.raises(InputError, match=r"for 0\.001 m a unit, give 1000"):
        metres(FLOOR, scale=0.001)


@pytest.mark.parametrize(
    ("values", "scale", "median"),
    [
        (FLOOR, 1, "2000"),
        (FLOOR.astype(np.float32), 1, "2000"),
        (FLOOR // 10, 1, "199.5"),
        (FLOOR // 500, 1000, "0.0035"),
    ],
    ids=["millimetres", "float millimetres", "centimetres", "half metres"],
)
def test_a_stated_scale_that_gives_no_possible_scene_is_refused(values, scale, median):
    with pytest.raises(InputError, match=f"the median depth is {median} m.*--depth-scale"):
        metres(values, scale=scale)


def test_a_stated_scale_may_give_a_landscape():
    assert metres(FLOOR / np.float32(10), scale=1).max() == pytest.approx(299.9)


def test_each_option_is_for_its_own_kind_of_file():
    both = DepthOptions(scale=500, near="dark")
    assert resolve_settings(FLOOR, both) == DepthSettings(500, None)
    assert resolve_settings(LEVELS, both) == DepthSettings(None, "dark")


@pytest.mark.parametrize(
    "options", [{"scale": 0}, {"scale": -1}, {"scale": np.nan}, {"scale": np.inf}, {"near": "far"}]
)
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError, match="must be"):
        DepthOptions(**options)


def test_depth_is_shown_in_viridis_with_black_holes():
    shown = colourise(np.array([[1, 4, np.nan]], np.float32))
    assert shown.dtype == np.uint8
    assert shown.tolist() == [[[253, 231, 37], [68, 1, 84], [0, 0, 0]]]
    assert not colourise(np.full((2, 2), np.nan, np.float32)).any()
