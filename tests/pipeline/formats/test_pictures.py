import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from pipeline.errors import InputError
from pipeline.formats.pictures import encode_png, read_grey, read_mask, read_rgb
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
