"""Reads pictures, maps, masks and labels. The content decides the format, not the extension."""

import io
import math
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Literal

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from pipeline.errors import InputError
from pipeline.formats.folders import some_of
from pipeline.formats.problems import OpenQuestion
from pipeline.formats.stored import upright

Source = Path | IO[bytes]
# What the values of a mask are, where its pixels do not tell.
MaskValues = Literal["classes", "grey"]

MAX_PIXELS = 64_000_000
MAX_FILE_BYTES = 10**9
UNDO_ORIENTATION = {
    2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE",
    6: "ROTATE_90", 7: "TRANSVERSE", 8: "ROTATE_270",
}  # fmt: skip
FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM", "GIF")
MASK_THRESHOLD = 128
# Rounding may part the channels of a grey picture this far.
GREY_TOLERANCE = 2
# Lower than one vote in twelve, the dimmest level of PASCAL-S's graded masks.
LOW_INDEX = 20
# Fewer values than this may be classes, however high they are.
FEW_LEVELS = 10
# Index 255 in the palette of PASCAL VOC, which labelme and DAVIS use too.
VOID_COLOUR = (224, 224, 192)
# Networks round each side to a multiple of 32, which changes the ratio by up to this factor.
RATIO_TOLERANCE = 1.1
TOO_DARK = "the mask is neither blank nor 0/1, yet its brightest value is only"

# `decode` has a lower limit, and messages of its own for that and for damaged tags.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")


def read_bytes(source: Source) -> bytes:
    if not isinstance(source, Path):
        return source.read()
    require_file_size_limit(source)
    return source.read_bytes()


def require_file_size_limit(file: Path) -> None:
    """Refuses a file that is too large to read into memory."""
    if file.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"the file is larger than {MAX_FILE_BYTES / 10**9:g} GB")


def require_few_pixels(shape: Sequence[int]) -> None:
    """Refuses a shape that is too large to read. Up to four channels do not count as pixels."""
    sides = sorted(shape, reverse=True)
    if math.prod(sides[:2]) > MAX_PIXELS or math.prod(sides) > 4 * MAX_PIXELS:
        raise InputError(f"the array has more than {MAX_PIXELS // 10**6} million pixels")


def decode(data: bytes) -> Image.Image:
    """Decodes a picture without applying its EXIF orientation. Raises if damaged or too large."""
    too_large = InputError(f"the picture has more than {MAX_PIXELS // 10**6} million pixels")
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height <= MAX_PIXELS:
            if image.format == "PNG":  # loading alone skips the checksums of the pixels
                Image.open(io.BytesIO(data), formats=["PNG"]).verify()
            return _loaded(image)
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise InputError(
            "the file is not a PNG, JPEG, BMP, TIFF, WebP, PNM or GIF picture, or is damaged"
            if data
            else "the file is empty"
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise InputError("the picture is truncated or damaged") from None
    raise too_large


def _loaded(image: Image.Image) -> Image.Image:
    """Loads the pixels. Pillow rotates a TIFF and drops its tag, which is undone here so that the
    picture's depth and mask can be rotated with it.
    """
    orientation = orientation_of(image) if image.format == "TIFF" else 1
    image.load()
    if orientation > 1:
        image = image.transpose(Image.Transpose[UNDO_ORIENTATION[orientation]])
        image.getexif()[ExifTags.Base.Orientation] = orientation
    image.getexif()
    return image


def orientation_of(image: Image.Image) -> int:
    """Returns the EXIF orientation, 1 to 8. It is 1 where the file gives none."""
    tag = image.getexif().get(ExifTags.Base.Orientation, 1)
    return int(tag) if tag in range(2, 9) else 1


def read_rgb(source: Source) -> np.ndarray:
    """Reads a picture as upright HxWx3 uint8. Alpha is dropped."""
    image = decode(read_bytes(source))
    return upright(rgb_of(image), orientation_of(image))


def read_grey(source: Source) -> np.ndarray:
    """Reads a saliency map as upright HxW uint8. Grey may be stored as colour.

    A heat map or a cut-out is refused: its brightness is not its saliency.
    """
    image = decode(read_bytes(source))
    if not _is_plain_grey(image):
        layers = np.asarray(image.convert("RGBA"))
        if layers[..., 3].min() < 255:
            raise InputError("the map has transparent pixels: save it as opaque grey")
        if not is_grey(layers[..., :3]):
            raise InputError("the map is in colour, which loses its values: save it as grey")
    return upright(_grey_of(image), orientation_of(image))


def read_mask(source: Source, values: MaskValues | None = None) -> np.ndarray:
    """Reads a mask as upright HxW bool, by the rules of `mask_of`."""
    image = decode(read_bytes(source))
    return upright(mask_of(image, values), orientation_of(image))


def read_mask_with_remark(source: Source, values: MaskValues | None) -> tuple[np.ndarray, str]:
    """Returns what `read_mask` and `remark_on_mask` do, decoding the file only once."""
    image = decode(read_bytes(source))
    salient, are_classes = _read_mask(image, values)
    return upright(salient, orientation_of(image)), _remark(image, are_classes)


def require_same_shape(
    map_shape: Sequence[int], picture_shape: Sequence[int], is_fixed: bool = False
) -> None:
    """Raises unless a map can be its picture resized. Shapes are height and width.

    Networks work on squares, so a square on either side passes. So does any map of a method whose
    size `is_fixed`, unless it has just the shape of the picture on its side.
    """
    (height, width), (full_height, full_width) = map_shape[:2], picture_shape[:2]
    if height == width or full_height == full_width:
        return
    sizes = f"the map is {width}x{height} but its picture is {full_width}x{full_height}"
    stretch = _stretch(map_shape, picture_shape)
    if_turned = _stretch((width, height), picture_shape)
    rounding = 1 + 1 / min(height, width)
    is_turned = if_turned <= rounding < stretch or (height, width) == (full_width, full_height)
    if not is_turned and (is_fixed or stretch <= RATIO_TOLERANCE):
        return
    if is_turned or if_turned <= RATIO_TOLERANCE:
        raise InputError(
            f"{sizes}, so it is turned on its side, or was resized with width and height "
            "swapped: save it upright, in the picture's shape"
        )
    raise InputError(
        f"{sizes}, so it is cropped, padded or of another picture: "
        "if it is only stretched, resize it to the picture's shape"
    )


def has_fixed_size(maps: Iterable[Path], picture_shapes: Iterable[Sequence[int]]) -> bool:
    """Returns whether all maps have one size, although their pictures differ in shape."""
    sizes, shapes = map(stored_shape, maps), iter(picture_shapes)
    size, shape = next(sizes, None), next(shapes, (1, 1))
    return all(other == size for other in sizes) and any(
        _stretch(other, shape) > 1.01 for other in shapes
    )


def stored_shape(file: Path) -> tuple[int, int]:
    """Returns the height and width from the header. A bad file gives 1x1, and fails when read."""
    try:
        with Image.open(file, formats=FORMATS) as image:
            return image.height, image.width
    except (OSError, SyntaxError, ValueError, EOFError, Image.DecompressionBombError):
        return 1, 1


def _stretch(shape: Sequence[int], other: Sequence[int]) -> float:
    """The factor, from 1 up, by which two ratios of width to height differ."""
    ratio = shape[1] * other[0] / (shape[0] * other[1])
    return max(ratio, 1 / ratio)


def encode_png(array: np.ndarray) -> bytes:
    """Encodes HxW bool (as 0 and 255), HxW uint8 or uint16, or HxWx3 uint8 as a PNG."""
    pixels = array.astype(np.uint8) * 255 if array.dtype == bool else array
    if pixels.dtype not in (np.uint8, np.uint16) or pixels.shape[2:] not in ((), (3,)):
        raise ValueError(f"a {pixels.shape} array of {pixels.dtype} is no picture")
    # Row differences pack maps as tightly as the usual Paeth filter, and decode twice as fast.
    row_differences = cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP
    bgr = pixels[..., ::-1] if pixels.ndim == 3 else pixels
    return cv2.imencode(".png", bgr, row_differences)[1].tobytes()


def rgb_of(image: Image.Image) -> np.ndarray:
    if is_deep(image):
        return np.dstack([_grey_of(image)] * 3)
    return np.array(_without_transparency(image).convert("RGB"))


def may_be_depth(fourth: np.ndarray) -> bool:
    """Whether a picture's fourth channel is graded, as depth is. Alpha is mostly 0 or 255."""
    values = np.nan_to_num(fourth)
    return bool(((values > values.min()) & (values < values.max())).mean() > 0.25)


def mask_of(image: Image.Image, values: MaskValues | None = None) -> np.ndarray:
    """Returns the salient pixels of a mask picture, as HxW bool.

    Grey above 128 is salient. So is the 1 of a 0/1 mask, any class but 0 and the void, any colour
    of a label picture on black, and whatever was painted in one colour on a clear layer. Raises
    OpenQuestion where the pixels could be class indices or grey, and `values` is None.
    """
    return _read_mask(image, values)[0]


def remark_on_mask(image: Image.Image, values: MaskValues | None = None) -> str:
    """Returns a note on how `mask_of` reads this mask, or "" if it is plain black and white."""
    return _remark(image, _read_mask(image, values)[1])


def _remark(image: Image.Image, are_classes: bool) -> str:
    if are_classes:
        return "Masks of class indices, in which every class is salient but 0 and the void are not"
    if _has_grey_levels(image):
        return "Masks with several grey levels were cut at 128, as salient or not"
    return ""


def _read_mask(image: Image.Image, values: MaskValues | None) -> tuple[np.ndarray, bool]:
    """The salient pixels, and whether they were class indices."""
    if _is_plain_grey(image):
        grey = _grey_of(image)
        levels = np.asarray(image) if image.mode.startswith("I") else grey
    else:
        layers = np.asarray(image.convert("RGBA"))
        colour, opaque = layers[..., :3], layers[..., 3] > MASK_THRESHOLD
        if not opaque.all() and (colour[opaque] == colour[opaque][:1]).all():
            return opaque, False
        if not is_grey(colour):
            return _coloured_mask(image, colour, opaque, values)
        # An array saved as a palette picture with no colours shows black throughout.
        has_no_colours = image.mode == "P" and not any(image.getpalette() or ())
        levels = grey = np.asarray(image) if has_no_colours else colour[..., 1] * opaque
    brightest = int(levels.max())
    if brightest <= 1:
        return levels > 0, False
    bright, void = grey > MASK_THRESHOLD, 65535 if brightest > 255 else 255
    if values == "grey":
        return bright, False
    if image.format == "JPEG":
        if not bright.any():
            raise InputError(f"{TOO_DARK} {brightest}: save what is salient as 255")
        return bright, False
    if _are_class_indices(levels, bright, void, are_classes=values == "classes"):
        return (levels > 0) & (levels != void), True
    return bright, False


def _coloured_mask(
    image: Image.Image, colour: np.ndarray, opaque: np.ndarray, values: MaskValues | None
) -> tuple[np.ndarray, bool]:
    painted = colour.any(axis=2) & opaque
    colours = image.convert("RGBA").getcolors(256)
    if colours is None or (painted.all() and image.mode != "P"):
        raise InputError("the mask is a colour picture: save it as white on black")
    if painted.all():
        if values == "classes":
            return ~np.isin(np.asarray(image), (0, 255)), True
        cause = "the mask is a colour picture with no black background"
        advice = "save it as white on black, or say that its palette holds classes (--masks)"
        raise OpenQuestion(cause, advice, "masks")
    void = (colour == VOID_COLOUR).all(axis=2)
    if image.mode == "P" and 2 < len(colours) < 256:
        void |= np.asarray(image) == 255
    white = (colour == 255).all(axis=2) & opaque
    if image.mode != "P" and values != "grey" and white.any():
        tinted = painted & ~white & ~void
        if values == "classes":
            void |= white
        elif tinted.any() and _is_flat(colour.sum(axis=2), tinted):
            cause = "the white among the mask's colours could be the void or an object"
            advice = "say which: --masks classes (white is void) or --masks grey (all is salient)"
            raise OpenQuestion(cause, advice, "masks")
    return painted & ~void, bool(void.any())


def _are_class_indices(
    levels: np.ndarray, bright: np.ndarray, void: int, are_classes: bool
) -> bool:
    """Returns whether a mask's values are class indices. Raises OpenQuestion if it is unclear.

    Class indices look like flat, nearly black areas, and their void like a white outline. A black
    and white mask is never taken for them, so that it may lie among those that are.
    """
    dim = (levels > 0) & ~bright
    if not (dim.any() or are_classes):
        return False
    used = np.flatnonzero(np.bincount(levels.ravel()))
    is_low, is_few = used[used > 0][0] <= LOW_INDEX, len(used) < FEW_LEVELS
    if not bright.any():
        if are_classes or (is_low and used[0] == 0 and (is_few or _is_flat(levels, dim))):
            return True
        cause = f"{TOO_DARK} {used[-1]}"
    else:
        whites, classes = used[used >= void - void // 16], (levels > 0) & (levels != void)
        # A dark grey object on white is a class amid the void, and no background.
        rim = np.concatenate([levels[0], levels[-1], levels[:, 0], levels[:, -1]])
        is_two_tone = len(used) <= 2 and not (used[0] > 0 and (rim == void).mean() > 0.5)
        if is_two_tone or len(whites) > 1 or not _is_flat(levels, classes if are_classes else dim):
            return False  # two tones, soft edges, or the noise of compression
        side = max(9, max(levels.shape) // 50)
        solid = cv2.morphologyEx(bright.view(np.uint8), cv2.MORPH_OPEN, np.ones((side, side)))
        is_outline, is_smaller = 2 * solid.sum() < bright.sum(), bright.sum() < dim.sum()
        is_void = (levels[bright] == void).all() and (is_outline or is_smaller)
        if are_classes or (is_low and used[0] == 0 and is_void):
            return True
        if not (is_low or is_few or (is_outline and is_smaller)):
            return False
        shown = some_of([str(level) for level in used[:-1]])
        cause = f"the mask's values ({shown}, up to {used[-1]}) could be classes or grey levels"
    advice = (
        "say what its values are: --masks classes (255 being void) or --masks grey (cut at 128)"
    )
    raise OpenQuestion(cause, advice, "masks")


def _is_flat(levels: np.ndarray, where: np.ndarray) -> bool:
    """Whether a good part of those pixels have the value of all their neighbours."""
    spread = cv2.morphologyEx(levels.astype(np.uint16), cv2.MORPH_GRADIENT, np.ones((3, 3)))
    return bool((spread[where] == 0).mean() > 0.25)


def _has_grey_levels(image: Image.Image) -> bool:
    """Whether a mask has flat areas between black and white, of which `mask_of` keeps only the
    brighter. JPEG's ringing and a soft edge are not flat.
    """
    if image.mode == "1" or not (_is_plain_grey(image) or is_grey(rgb_of(image))):
        return False
    grey, window = _grey_of(image), np.ones((5, 5), np.uint8)
    if not cv2.hasNonZero(cv2.inRange(grey, 16, 239)):
        return False
    low, high = cv2.erode(grey, window), cv2.dilate(grey, window)
    is_level = (low >= 16) & (high < 240) & (high - low <= 4)
    # A mask that is all of one grey on black has two values, like any other.
    return bool(is_level.mean() > 0.001 and grey.max() - low[is_level].min() > 32)


def labels_of(image: Image.Image) -> np.ndarray:
    """Returns a PNG's grey values or palette indices as uint16 ids, where 0 is unlabelled."""
    if image.format != "PNG":
        raise InputError(f"labels must be PNG, which keeps every id exact, not {image.format}")
    if image.mode not in ("1", "L", "P") and not is_deep(image):
        raise InputError("labels must be ids, not colours: save them as a grey or palette PNG")
    ids = np.asarray(image).astype(np.uint16)
    if image.mode == "P":
        palette = np.reshape(image.getpalette() or [], (-1, 3))
        greys = palette[:, 0]
        # PNG optimisers pack a grey picture into a palette, in an order of their own.
        if (palette == greys[:, None]).all() and ids.max() < len(set(greys)) == len(greys):
            return greys.astype(np.uint16)[ids]
    return ids


def as_labels(ids: np.ndarray) -> np.ndarray:
    """Converts an array of any numeric type to uint16 ids. Both 0 and -1 are unlabelled."""
    if ids.ndim != 2 or not (ids <= np.iinfo(np.uint16).max).all():
        raise InputError("labels must be one picture of ids up to 65535")
    return np.ascontiguousarray(np.maximum(ids, 0), np.uint16)


def is_deep(image: Image.Image) -> bool:
    """Whether the picture is grey with more than 8 bits."""
    return image.mode.startswith(("I", "F"))


def is_grey(colour: np.ndarray) -> bool:
    """Whether the three channels of an HxWx3 unsigned array are the same picture."""
    first, second, third = np.moveaxis(colour, 2, 0)
    spread = np.maximum(np.maximum(first, second), third)
    spread -= np.minimum(np.minimum(first, second), third)
    return bool(spread.max() <= GREY_TOLERANCE)


def size_in_words(array: np.ndarray) -> str:
    return f"{array.shape[1]}x{array.shape[0]}"


def _is_plain_grey(image: Image.Image) -> bool:
    return is_deep(image) or (image.mode in ("1", "L") and not image.has_transparency_data)


def _grey_of(image: Image.Image) -> np.ndarray:
    if not is_deep(image):
        return np.array(image if image.mode == "L" else _without_transparency(image).convert("L"))
    values = np.asarray(image)
    low, high = values.min(), values.max()
    if not 0 <= low <= high <= 65535:
        raise InputError(f"the picture's values run from {low:g} to {high:g}: save it with 8 bits")
    # A wide file may hold 8-bit values, or fractions of 1.
    white = 65535 if high > 255 else 1 if image.mode == "F" and high <= 1 else 255
    return np.rint(values * (255 / white)).astype(np.uint8)


def _without_transparency(image: Image.Image) -> Image.Image:
    """Pillow converts a palette with transparent entries only by way of RGBA."""
    return image.convert("RGBA") if "transparency" in image.info else image
