import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from pipeline.errors import InputError
from pipeline.formats.pictures import (
    encode_png,
    has_fixed_size,
    read_grey,
    read_mask,
    read_rgb,
    require_same_shape,
)
from pipeline.formats.problems import OpenQuestion
from tests.pipeline.scene_files import as_file, encoded, object_mask, photo, with_palette

MASK = object_mask()
WHITE = MASK * np.uint8(255)
RAMP = np.arange(256, dtype=np.uint8).reshape(8, 32)


def claiming_size(side):
    """A PNG whose header alone is large."""
    png = encoded(WHITE)
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize("format", ["PNG", "BMP", "TIFF", "WEBP", "PPM", "GIF"])
def test_lossless_pictures_read_exactly(format):
    assert np.array_equal(read_rgb(as_file(photo(), format, lossless=True)), photo())


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGBA", "CMYK"])
def test_every_mode_gives_three_channels(mode):
    rgb = read_rgb(as_file(Image.fromarray(RAMP).convert(mode), "TIFF"))
    assert np.array_equal(rgb, np.dstack([RAMP] * 3))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_are_turned_as_pillow_turns_them(format, orientation):
    data = encoded(photo(), format, orientation)
    shown = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    assert np.array_equal(read_rgb(io.BytesIO(data)), shown)


def test_maps_and_masks_are_turned_too():
    assert np.array_equal(read_grey(as_file(RAMP, orientation=6)), np.rot90(RAMP, -1))
    assert np.array_equal(read_mask(as_file(MASK, orientation=8)), np.rot90(MASK))


@pytest.mark.parametrize(
    ("picture", "format"),
    [
        (RAMP, "PNG"),
        (RAMP, "BMP"),
        (np.dstack([RAMP] * 3), "PNG"),
        (Image.fromarray(RAMP).convert("RGBA"), "PNG"),
        (with_palette(255 - RAMP, np.repeat(np.arange(256)[::-1], 3)), "PNG"),
        (RAMP * np.uint16(257), "PNG"),
        (RAMP.astype(np.uint16), "PNG"),
        (RAMP / np.float32(255), "TIFF"),
    ],
)
def test_a_map_is_the_same_however_it_is_stored(picture, format):
    grey = read_grey(as_file(picture, format))
    assert grey.dtype == np.uint8
    assert np.array_equal(grey, RAMP)


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (photo(), "in colour"),
        (np.dstack([0 * RAMP, RAMP]), "transparent"),
        (RAMP - np.float32(9), "run from -9 to 246"),
        (np.full((2, 2), np.nan, np.float32), "run from nan"),
    ],
)
def test_maps_whose_brightness_is_not_saliency_are_refused(picture, cause):
    with pytest.raises(InputError, match=cause):
        read_grey(as_file(picture, "TIFF"))


MASK_FILES = {
    "1-bit": encoded(MASK),
    "0/255": encoded(WHITE),
    "0/1": encoded(MASK.astype(np.uint8)),
    "0/1 in 16 bits": encoded(MASK.astype(np.uint16)),
    "0/1 in colour": encoded(np.dstack([MASK.astype(np.uint8)] * 3)),
    "0/65535": encoded(MASK * np.uint16(65535)),
    "0.0/1.0": encoded(MASK.astype(np.float32), "TIFF"),
    "JPEG": encoded(WHITE, "JPEG"),
    "dark red palette": encoded(with_palette(MASK, [(0, 0, 0), (128, 0, 0)])),
    "white first in the palette": encoded(with_palette(~MASK, [(255, 255, 255), (0, 0, 0)])),
    "painted on a clear layer": encoded(np.dstack([0 * WHITE] * 3 + [WHITE])),
    "opaque RGBA": encoded(Image.fromarray(WHITE).convert("RGBA")),
}


@pytest.mark.parametrize("kind", MASK_FILES)
def test_a_mask_is_the_same_however_it_is_stored(kind):
    assert np.array_equal(read_mask(io.BytesIO(MASK_FILES[kind])), MASK)


def test_grey_above_128_is_salient():
    assert RAMP[read_mask(as_file(RAMP))].min() == 129


def test_blank_and_full_masks_are_masks():
    assert not read_mask(as_file(0 * WHITE)).any()
    assert read_mask(as_file(0 * WHITE + 1)).all()
    assert read_mask(as_file(WHITE | ~WHITE)).all()


@pytest.mark.parametrize(
    ("picture", "cause"), [(MASK * np.uint8(128), "only 128"), (photo(), "colour picture")]
)
def test_masks_that_would_be_misread_are_refused(picture, cause):
    with pytest.raises(InputError, match=cause):
        read_mask(as_file(picture))


CLASSES = np.zeros((60, 80), np.uint8)
CLASSES[10:50, 10:60] = 255
CLASSES[13:47, 13:57] = 1
OBJECT = CLASSES == 1
VOC = [(0, 0, 0), (128, 0, 0), *[(0, 128, 0)] * 253, (224, 224, 192)]


def recoded(index, void=255, dtype=np.uint8):
    return np.select([OBJECT, CLASSES == 255], [index, void]).astype(dtype)


CLASS_FILES = {
    "grey": CLASSES,
    "grey, in three channels": np.dstack([recoded(15)] * 3),
    "grey, with no void": recoded(7, 0),
    "16 bits": recoded(3, 65535, np.uint16),
    "palette": with_palette(CLASSES, VOC),
    "palette with a white void": with_palette(CLASSES, [*VOC[:-1], (255, 255, 255)]),
    "palette of greys": with_palette(CLASSES, [(n, n, n) for n in range(256)]),
    "palette with no colours": with_palette(CLASSES, [(0, 0, 0)] * 256),
    "palette turned into colours": with_palette(CLASSES, VOC).convert("RGB"),
}


@pytest.mark.parametrize("kind", CLASS_FILES)
def test_every_class_is_salient_and_the_void_is_not(kind):
    assert np.array_equal(read_mask(as_file(CLASS_FILES[kind])), OBJECT)


@pytest.mark.parametrize(
    "picture",
    [
        recoded(62),
        recoded(90, 0),
        with_palette(CLASSES, [(68, 1, 84), *VOC[1:]]),
        np.where(OBJECT, 3, 255).astype(np.uint8),
    ],
    ids=["high index", "high index with no void", "palette with no black", "one class in the void"],
)
def test_classes_that_could_be_something_else_are_asked_about(picture):
    with pytest.raises(OpenQuestion, match="--masks"):
        read_mask(as_file(picture))
    assert np.array_equal(read_mask(as_file(picture), "classes"), OBJECT)


def test_a_white_object_beside_a_nearly_black_patch_is_asked_about():
    picture = OBJECT * np.uint8(255)
    picture[52:, :20] = 2
    with pytest.raises(OpenQuestion, match=r"\(0, 2, up to 255\)"):
        read_mask(as_file(picture))
    assert np.array_equal(read_mask(as_file(picture), "grey"), OBJECT)


@pytest.mark.parametrize("values", [None, "classes"])
def test_black_and_white_masks_are_never_taken_for_classes(values):
    white = OBJECT * np.uint8(255)
    stray, soft = white.copy(), cv2.GaussianBlur(white, (0, 0), 1)
    stray[2, 2] = 3
    noisy = np.asarray(Image.open(io.BytesIO(encoded(white, "JPEG"))))
    for picture in (white, stray, soft, noisy, np.maximum(white, 10)):
        assert np.array_equal(read_mask(as_file(picture), values), picture > 128)


@pytest.mark.parametrize("size", [(300, 400), (150, 200), (320, 416), (352, 352)])
def test_a_map_may_be_scaled_rounded_or_square(size):
    assert require_same_shape(size, (300, 400)) is None
    assert require_same_shape(size, (256, 256)) is None


@pytest.mark.parametrize(
    ("size", "picture", "cause"),
    [
        ((400, 300), (300, 400), "300x400 but its picture is 400x300, so it is turned"),
        ((200, 150), (300, 400), "turned"),
        ((400, 390), (390, 400), "turned"),
        ((300, 800), (300, 400), "cropped, padded"),
        ((225, 400), (300, 400), "cropped, padded"),
    ],
)
def test_a_map_of_another_shape_is_refused_with_the_cause(size, picture, cause):
    with pytest.raises(InputError, match=cause):
        require_same_shape(size, picture)


def test_one_size_for_pictures_of_several_shapes_is_a_methods_own(tmp_path):
    for name, shape in {"a": (30, 40), "b": (30, 40), "c": (30, 41)}.items():
        (tmp_path / name).write_bytes(encoded(np.zeros(shape, np.uint8)))
    a, b, c = sorted(tmp_path.iterdir())
    assert has_fixed_size([a, b], [(20, 30), (30, 20)])
    assert not has_fixed_size([a, b], [(20, 30), (40, 60)])
    assert not has_fixed_size([a, c], [(20, 30), (30, 20)])
    require_same_shape((308, 400), (400, 300), is_fixed=True)
    with pytest.raises(InputError, match="turned"):
        require_same_shape((480, 640), (640, 480), is_fixed=True)


def test_what_is_written_reads_back():
    assert np.array_equal(read_grey(io.BytesIO(encode_png(MASK))), WHITE)
    assert np.array_equal(read_grey(io.BytesIO(encode_png(RAMP.T))), RAMP.T)
    assert np.array_equal(read_rgb(io.BytesIO(encode_png(photo()))), photo())
    with pytest.raises(ValueError, match="float64"):
        encode_png(RAMP / 255)


BROKEN = {
    "empty": (b"", "the file is empty"),
    "text": (b"version https://git-lfs", "not a PNG, JPEG"),
    "other format": (encoded(photo(), "TGA"), "not a PNG, JPEG"),
    "cut JPEG": (encoded(photo(), "JPEG")[:-40], "truncated or damaged"),
    "cut PNG": (encoded(photo())[:-40], "truncated or damaged"),
    "bad EXIF": (encoded(photo(), "WEBP", 6).replace(b"MM\0*", b"XX\0*"), "damaged"),
    "large": (claiming_size(8001), "more than 64 million pixels"),
    "huge": (claiming_size(60_000), "more than 64 million pixels"),
}


@pytest.mark.parametrize("kind", BROKEN)
def test_broken_files_are_refused_with_the_cause(kind):
    data, cause = BROKEN[kind]
    with pytest.raises(InputError, match=cause):
        read_rgb(io.BytesIO(data))


def test_no_changed_byte_of_a_png_passes_for_another_picture():
    png = encoded(RAMP // 7 * RAMP % 5)
    intact = read_grey(io.BytesIO(png))
    for place in range(len(png)):
        for bit in (1, 16):
            changed = bytearray(png)
            changed[place] ^= bit
            try:
                grey = read_grey(io.BytesIO(changed))
            except InputError:
                continue
            assert np.array_equal(grey, intact)


@pytest.mark.parametrize(("dim", "bright"), [(57, 255), (40, 133)])
def test_a_few_flat_levels_are_asked_about(dim, bright):
    picture = OBJECT * np.uint8(bright)
    picture[52:, :20] = dim
    with pytest.raises(OpenQuestion, match="could be classes or grey levels"):
        read_mask(as_file(picture))
    assert np.array_equal(read_mask(as_file(picture), "grey"), OBJECT)
    assert np.array_equal(read_mask(as_file(picture), "classes"), (picture > 0) & (picture < 255))


def test_white_among_a_label_pictures_colours_is_asked_about():
    picture = with_palette(CLASSES, [*VOC[:-1], (255, 255, 255)]).convert("RGB")
    with pytest.raises(OpenQuestion, match="the void or an object"):
        read_mask(as_file(picture))
    assert np.array_equal(read_mask(as_file(picture), "classes"), OBJECT)
    assert np.array_equal(read_mask(as_file(picture), "grey"), CLASSES > 0)
