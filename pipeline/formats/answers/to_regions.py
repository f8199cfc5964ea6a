"""Converts the marks that were read from a file into the regions that the site stores."""

from collections.abc import Hashable, Iterable

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.answers.parsed import Mark
from pipeline.outlines import check_regions, mask_shape, rasterise
from pipeline.outlines.runs import scaled_pixels

Size = tuple[int, int]
# Enough to remove floating-point noise from a coordinate without moving it.
DECIMALS = 6
# In a file that states no size, reaching this share past the scene means a larger picture.
MAX_OVERSHOOT = 0.1


def to_regions(marks: Iterable[Mark], drawn_on: Size | None, size: Size) -> list[dict]:
    """Returns the regions of the marks, scaled from the picture's size `drawn_on` to `size`.

    A region that the marking page could not have sent, such as a huge polygon, becomes a mask.
    """
    if drawn_on:
        _require_same_shape(drawn_on, size)
    regions: dict[Hashable, dict] = {}
    for number, mark in enumerate(marks):
        if mark.shape is None:
            continue
        if not drawn_on:
            _require_within(mark.shape, size)
        shape = _scaled(mark.shape, drawn_on or size, size)
        key = number if mark.group is None else (mark.label, mark.group)
        if mark.erases:
            for region in regions.values():
                region["edits"].append(shape | {"erase": True})
        elif key in regions:
            regions[key]["edits"].append(shape | {"erase": False})
        else:
            regions[key] = shape | {"edits": []}
    return [kept for region in regions.values() if (kept := _storable(region, size))]


def reaches_outside(marks: Iterable[Mark], size: Size) -> bool:
    """Returns whether any outline goes more than a pixel past the edge of the picture."""
    outlines = (np.array(m.shape["points"]) for m in marks if m.shape and "points" in m.shape)
    return any((points < -1).any() or (points > np.add(size, 1)).any() for points in outlines)


def _require_same_shape(drawn_on: Size, size: Size) -> None:
    (width, height), (scene_width, scene_height) = drawn_on, size
    # Resizing rounds the sides of the smaller picture, by less than a pixel.
    if abs(width * scene_height - height * scene_width) >= max(*drawn_on, *size):
        is_turned = drawn_on == size[::-1]
        raise InputError(
            f"it was drawn on a {width}x{height} picture, but the scene is "
            f"{scene_width}x{scene_height}: "
            + ("the tool did not turn it by its EXIF tag" if is_turned else "their shapes differ")
        )


def _require_within(shape: dict, size: Size) -> None:
    farthest = np.max(shape.get("points", [[0, 0]]), axis=0)
    if (farthest > np.multiply(size, 1 + MAX_OVERSHOOT)).any():
        raise InputError(
            f"a shape reaches to {farthest[0]:.0f}, {farthest[1]:.0f}, but the scene is only "
            f"{size[0]}x{size[1]}: the file must come from a larger picture, and gives no size"
        )


def _scaled(shape: dict, drawn_on: Size, size: Size) -> dict:
    if shape["tool"] != "mask":
        points = np.array(shape["points"]) * np.divide(size, drawn_on)
        return shape | {"points": np.round(points, DECIMALS).tolist()}
    scale = np.divide(size, drawn_on).tolist()
    if not shape["by_column"]:
        return mask_shape(*scaled_pixels(shape["runs"], shape["box"], scale, size))
    left, top, width, height = shape["box"]
    turned = scaled_pixels(shape["runs"], (top, left, height, width), scale[::-1], size[::-1])
    return mask_shape(turned[0].T, turned[2], turned[1])


def _storable(region: dict, size: Size) -> dict | None:
    if region["tool"] == "mask" and not region["edits"]:  # it was cut to the scene as it was scaled
        return {key: region[key] for key in ("tool", "box", "runs")} if region["box"][2] else None
    try:
        return check_regions([region], *size, max_regions=1)[0]
    except InputError:
        pixels = rasterise([region], *size)
        return mask_shape(pixels) if pixels.any() else None
