"""Reads users' arrays and tensors as maps, masks and scenes, by the rules for files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from typing import Any

import cv2
import numpy as np
from PIL import Image

from pipeline.errors import InputError
from pipeline.formats import depth as depths
from pipeline.formats.depth import DepthOptions, DepthSettings, Near
from pipeline.formats.depth_files.arrays import as_raw_depth
from pipeline.formats.pictures import (
    MASK_THRESHOLD,
    MaskValues,
    is_deep,
    is_grey,
    mask_of,
    may_be_depth,
    require_few_pixels,
    size_in_words,
)
from pipeline.formats.problems import OpenQuestion
from pipeline.formats.scenes import LoadedScene, check_camera
from pipeline.frame import Intrinsics

# A NumPy array, a torch tensor, a Pillow or Open3D image, or a list of them.
Pictures = Any
# Floats may pass 0 and 1 by less than this, which rounding to 8 bits removes.
LEEWAY = 0.49 / 255
# How close even a float16, times 255, comes to the 8-bit value that it was made from.
WHOLE_LEVEL = 0.07
CHANNELS = (1, 3, 4)
# A larger share of negative depths is no sensor's noise.
MOST_NEGATIVE = 0.05


def as_array(given: Pictures) -> np.ndarray:
    """Returns a NumPy array, which may share the memory of what was given."""
    if hasattr(given, "detach"):  # a tensor, recognised without importing torch
        given = given.detach().cpu()
        given = given.float() if given.is_floating_point() and given.element_size() < 4 else given
    elif isinstance(given, Image.Image) and given.mode in ("P", "CMYK"):
        given = given.convert("RGB")
    array = np.asarray(given)
    if array.dtype.kind not in "buif" or not array.ndim:
        raise InputError(f"expected an array or a tensor of pixels, not {type(given).__name__}")
    if not array.size:
        raise InputError(f"an array of shape {array.shape} has no pixels")
    return array


def is_list(given: Pictures) -> bool:
    """Whether it is a list of pictures, and not one picture's rows of numbers."""
    if not isinstance(given, list | tuple):
        return False
    return not given or not isinstance(given[0], list | tuple) or np.ndim(given[0]) > 1


def planes(given: Pictures, noun: str) -> list[np.ndarray]:
    """Splits one grey picture, or a batch of them, into HxW arrays."""
    if is_list(given):
        return [plane for each in given for plane in planes(each, noun)]
    array = as_array(given)
    if array.ndim == 4 and array.shape[1] == 1:
        array = array[:, 0]
    elif array.ndim > 2 and array.shape[-1] in CHANNELS:
        colour = array[..., :3].reshape(-1, 1, min(array.shape[-1], 3))
        if array.shape[-1] > 1 and not is_grey(eight_bits(colour, noun)):
            raise InputError(f"the {noun} is in colour: give it as one grey channel")
        if array.shape[-1] == 4 and np.ptp(eight_bits(array[..., 3], noun)):
            raise InputError(f"the {noun} has transparent pixels: give it as one grey channel")
        array = array[..., int(array.shape[-1] > 1)]
    elif array.ndim == 3 and array.shape[-1] == 2:  # would pass for a batch of narrow strips
        raise InputError(f"the {noun} has two channels: give only the one for what is salient")
    if array.ndim not in (2, 3):
        raise InputError(f"a {noun} is HxW, and a batch NxHxW or Nx1xHxW, not {array.shape}")
    require_few_pixels(array.shape[-2:])
    return [array] if array.ndim == 2 else list(array)


def eight_bits(array: np.ndarray, noun: str) -> np.ndarray:
    """Returns the uint8 values that a file of the array would be read as."""
    if array.dtype == np.uint8:
        return array
    if array.dtype == bool:
        return array * np.uint8(255)
    low, high = array.min(), array.max()
    if not np.isfinite([low, high]).all():
        raise InputError(f"the {noun} has values that are NaN or infinite")
    values = f"the {noun}'s values run from {low:g} to {high:g}"
    if array.dtype.kind == "f":
        if low < -LEEWAY or high > 1 + LEEWAY:
            hint = " Logits need a sigmoid first." if noun == "map" else ""
            raise InputError(f"{values}, but floats must be from 0 to 1.{hint}")
        return np.rint(array * np.float32(255)).astype(np.uint8)
    if array.dtype == np.uint16 and high > 255:
        return np.rint(array / 257).astype(np.uint8)
    if low < 0 or high > 255:
        raise InputError(f"{values}, but integers must be from 0 to 255")
    if high == 1 and array.dtype != np.uint16:  # as from argmax, where all 1 is white
        return array.astype(np.uint8) * np.uint8(255)
    return array.astype(np.uint8)


def as_mask(plane: np.ndarray, values: MaskValues | None) -> np.ndarray:
    """Returns the salient pixels of an HxW array, as `mask_of` does for a file."""
    if plane.dtype == bool:
        return plane
    is_float = plane.dtype.kind == "f"
    if is_float and 1 < plane.max() <= 255 and plane.min() >= 0 and not (plane % 1).any():
        plane, is_float = plane.astype(np.uint8), False
    if plane.dtype != np.uint16:
        grey = np.ascontiguousarray(eight_bits(plane, "mask"))
        if values != "classes" and _is_white_on_black(grey):
            return grey > MASK_THRESHOLD
        # Only a file's values over 255, as ToTensor gives them, can be classes.
        if is_float and np.abs(plane * np.float32(255) - grey).max() > WHOLE_LEVEL:
            return grey > MASK_THRESHOLD
        plane = grey
    return _mask_of(Image.fromarray(plane), values)


def read_coloured_masks(given: Pictures, values: MaskValues | None) -> Pictures:
    """Replaces each Pillow mask that has a palette, colours or alpha by its salient pixels."""
    if is_list(given):
        read = []
        for place, each in enumerate(given):
            with naming(place, given):
                read.append(read_coloured_masks(each, values))
        return read
    if isinstance(given, Image.Image) and given.mode not in ("1", "L") and not is_deep(given):
        return _mask_of(given, values)
    return given


def _mask_of(image: Image.Image, values: MaskValues | None) -> np.ndarray:
    try:
        return mask_of(image, values)
    except OpenQuestion as error:
        advice = 'give mask_values="classes" (255 being void) or "grey" (cut at 128)'
        raise InputError(f"{error.question.cause}: {advice}") from None


def _is_white_on_black(grey: np.ndarray) -> bool:
    """Recognises the usual masks quickly: without dark greys, or with a soft edge around white."""

    def has(low: int, high: int) -> bool:
        return bool(cv2.hasNonZero(cv2.inRange(grey, low, high)))

    signed = grey.view(np.int8)  # 1 to 128 are then the positive values and the lowest
    return (signed.max() <= 0 and signed.min() > -128) or (has(240, 254) and has(255, 255))


def as_scene(
    rgb: Pictures,
    depth: Pictures | None,
    depth_scale: float | None,
    near: Near | None,
    intrinsics: object,
) -> LoadedScene:
    """Returns one picture with its depth and camera, as the commands would read them."""
    picture, raw, settings = _as_rgb(as_array(rgb), has_depth=depth is not None), None, None
    if depth is not None:
        raw = as_raw_depth(values := as_array(depth))
        below = values[values < 0]  # one value throughout, such as -1, marks the holes
        if below.size > MOST_NEGATIVE * values.size and below.min() < below.max():
            raise InputError("much of the depth is negative: give it as it was, not normalised")
        if raw.ndim == 3:
            raise InputError("the depth is in colour, which loses its values: give the original")
        if raw.shape != picture.shape[:2]:
            sizes = f"the depth is {size_in_words(raw)} but its picture is {size_in_words(picture)}"
            raise InputError(f"{sizes}: they must match pixel for pixel")
        settings = _depth_settings(raw, depth_scale, near)
    elif depth_scale is not None or near is not None:
        raise InputError("depth_scale and near describe the depth, and none was given")
    camera = None if intrinsics is None else _as_camera(intrinsics, picture)
    return LoadedScene("", "", "", picture, raw, settings, camera, truth=None)


def _as_rgb(array: np.ndarray, has_depth: bool) -> np.ndarray:
    if array.ndim == 2:
        array = array[..., None]
    elif array.ndim == 3 and array.shape[2] not in CHANNELS and len(array) in CHANNELS:
        array = np.moveaxis(array, 0, 2)
    if array.ndim != 3 or array.shape[2] not in CHANNELS:
        raise InputError(f"a picture is HxWx3, 3xHxW or HxW, not {array.shape}")
    require_few_pixels(array.shape)
    if array.shape[2] == 4 and not has_depth and may_be_depth(array[..., 3]):
        raise InputError(
            "the picture's fourth channel may be depth: give only the first three as the picture, "
            "and the fourth as depth if it is that"
        )
    channels = np.broadcast_to(array[..., :3], (*array.shape[:2], 3))
    return np.array(eight_bits(channels, "picture"), order="C")


def _depth_settings(raw: np.ndarray, scale: float | None, near: Near | None) -> DepthSettings:
    """Returns how the depth is read. Unlike a set of files, one array is never guessed at."""
    if (scale is None) == (near is None):
        raise InputError(
            "depth needs either its units or its direction: give depth_scale=1000 for millimetres "
            'or 1 for metres, or else near="bright" or "dark" for relative depth'
        )
    DepthOptions(scale, near)  # checks both
    if raw.dtype == np.uint8:
        if scale:
            raise InputError('8-bit depth is relative: give near="bright" or "dark" instead')
    else:
        summary = depths.summarise(raw)
        if scale and (cause := summary.why_impossible(scale)):
            raise InputError(
                f"{cause}: give the units per metre as depth_scale, "
                "such as 1000 for millimetres or 1 for metres"
            )
    return DepthSettings(float(scale) if scale else None, near)


def _as_camera(given: Any, rgb: np.ndarray) -> Intrinsics:
    given = getattr(given, "intrinsic", given)  # Open3D's camera with its pose
    if hasattr(given, "intrinsic_matrix"):
        if (given.height, given.width) != rgb.shape[:2]:
            size = f"{given.width}x{given.height}"
            raise InputError(f"the camera is for {size} pixels, not for {size_in_words(rgb)}")
        given = given.intrinsic_matrix
    numbers = as_array(astuple(given) if isinstance(given, Intrinsics) else given).astype(float)
    if numbers.shape == (3, 3) and np.array_equal(numbers[2], (0, 0, 1)):
        numbers = numbers[[0, 1, 0, 1], [0, 1, 2, 2]]
    if numbers.shape != (4,) or not (np.isfinite(numbers) & (numbers >= 0)).all():
        raise InputError(
            "intrinsics are (fx, fy, cx, cy), a 3x3 matrix whose last row is 0, 0, 1, "
            "or Open3D's PinholeCameraIntrinsic"
        )
    check_camera(camera := Intrinsics(*numbers.tolist()), rgb)
    return camera


@contextmanager
def naming(place: int, batch: Sequence[object]) -> Iterator[None]:
    """Says in an InputError which item of a batch is at fault."""
    try:
        yield
    except InputError as error:
        if len(batch) == 1:
            raise
        raise InputError(f"item {place} of the batch: {error}") from None
