"""Encodes a picture as faithfully as a number of bytes allows. The files hold only pixels."""

import io
from bisect import bisect_right
from functools import cache

import cv2
import numpy as np
from PIL import Image

from pipeline.formats.pictures import encode_png

# What a large picture's longer side is reduced to, in turn. Both are wider than it is shown.
SIDES = (2560, 2048)
QUALITIES = range(1, 96)
# From this JPEG quality up, and this PSNR of the brightness in dB, no loss is taken to show.
GOOD_QUALITY, GOOD_PSNR = 85, 44
FULL_COLOUR = cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444
HALF_COLOUR = cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420
BLOCK, SAMPLED_BLOCKS = 8, 256


def png_within(rgb: np.ndarray, most_bytes: int) -> bytes | None:
    """Returns the HxWx3 uint8 picture as a PNG, or None if that takes more bytes."""
    quick = encode_png(rgb)
    if len(quick) <= most_bytes:
        return quick
    picture = Image.fromarray(rgb)
    if picture.getcolors(256):
        picture = picture.quantize(256)  # exact, with so few colours
    elif len(quick) > 2 * most_bytes and len(quick) > rgb.size / 4:
        return None  # trying harder saves that much only on a drawing
    picture.save(packed := io.BytesIO(), "PNG")
    return packed.getvalue() if packed.tell() <= most_bytes else None


def jpeg_within(rgb: np.ndarray, most_bytes: int) -> bytes:
    """Returns the JPEG that is nearest to the picture, or the smallest if none is small enough.

    A large picture is reduced, if it would otherwise lose what can be seen.
    """
    picture = whole = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    enough = _enough_quality(rgb)
    for side in SIDES:
        if max(picture.shape) > side:
            if len(plain := _jpeg(picture, enough, HALF_COLOUR)) <= most_bytes:
                return plain
            size = [max(1, round(n * side / max(whole.shape))) for n in whole.shape[1::-1]]
            picture, enough = cv2.resize(whole, size, interpolation=cv2.INTER_AREA), GOOD_QUALITY
    # A picture that was a JPEG loses less at its former quality than at a somewhat higher one.
    found = [
        encoded
        for colour in (FULL_COLOUR, HALF_COLOUR)
        for encoded in (_jpeg(picture, enough, colour), _best_jpeg(picture, colour, most_bytes))
    ]
    fitting = [encoded for encoded in found if len(encoded) <= most_bytes]
    return max(fitting, key=lambda one: _psnr(picture, one)) if fitting else min(found, key=len)


def likely_bytes(rgb: np.ndarray) -> int:
    """Estimates the size of the file that the pixels came from, as the smallest that holds them."""
    size = len(_jpeg(rgb[..., ::-1], _enough_quality(rgb), HALF_COLOUR))
    return len(lossless) if (lossless := png_within(rgb, size)) else size


def _enough_quality(rgb: np.ndarray) -> int:
    """The lowest JPEG quality that loses nothing visible, judged on a sample of the 8x8 blocks.

    For a picture that was a JPEG, it is at most the quality that it had.
    """
    rows, columns = rgb.shape[0] // BLOCK, rgb.shape[1] // BLOCK
    if not (rows and columns):
        return QUALITIES[-1]
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[: rows * BLOCK, : columns * BLOCK]
    chosen = np.random.default_rng(0).integers(rows * columns, size=SAMPLED_BLOCKS)
    blocks = grey.reshape(rows, BLOCK, columns, BLOCK)[chosen // columns, :, chosen % columns]
    sample = blocks.reshape(-1, BLOCK)
    good = (q for q in QUALITIES if _psnr(sample, _jpeg(sample, q, FULL_COLOUR)) >= GOOD_PSNR)
    return next(good, QUALITIES[-1])


def _best_jpeg(picture: np.ndarray, colour: int, most_bytes: int) -> bytes:
    """The JPEG of the highest quality that fits, or else of the lowest."""
    encoded = cache(lambda quality: _jpeg(picture, quality, colour))
    fitting = bisect_right(QUALITIES, most_bytes, key=lambda quality: len(encoded(quality)))
    return encoded(QUALITIES[max(fitting - 1, 0)])


def _jpeg(picture: np.ndarray, quality: int, colour: int) -> bytes:
    """Encodes a grey or BGR picture."""
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, colour]
    return cv2.imencode(".jpg", picture, [*options, cv2.IMWRITE_JPEG_OPTIMIZE, 1])[1].tobytes()


def _psnr(picture: np.ndarray, encoded: bytes) -> float:
    decoded = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_UNCHANGED)
    return cv2.PSNR(picture, np.asarray(decoded))
