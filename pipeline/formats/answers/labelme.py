"""labelme: a JSON file for each picture."""

import base64
import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from pipeline.formats.answers import parsed
from pipeline.formats.answers.exported import IMAGES, LABEL, ExportedAnswer
from pipeline.formats.answers.parsed import BACKGROUND, Mark, ParsedAnswer
from pipeline.formats.packing import File
from pipeline.formats.pictures import decode, encode_png
from pipeline.outlines.runs import pixels_in_box, runs_of

TITLE = "labelme"
# The first version of labelme that has masks.
VERSION = "5.4.0"
VOID = "__ignore__"
WITHOUT_AREA = ("point", "points", "line", "linestrip")
OUTLINES = ("polygon", "oriented_rectangle", "rotation", "quadrilateral")


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and {"shapes", "imagePath"} <= document.keys()


def read(document: dict) -> list[ParsedAnswer]:
    return parsed.of_picture(document["imagePath"], _parse_answers(document))


def _parse_answers(document: dict) -> Iterator[ParsedAnswer]:
    size = None
    if document.get("imageWidth"):
        size = parsed.size_of(document["imageWidth"], document["imageHeight"])
    elif document.get("imageData"):
        size = decode(base64.b64decode(document["imageData"])).size
    drawn = [shape for shape in document["shapes"] if shape.get("label") != VOID]
    marks = parsed.marks_of(drawn, _mark)
    annotator = str(document.get("annotator") or "")
    remark = "" if len(drawn) == len(document["shapes"]) else f"Shapes labelled {VOID} are left out"
    yield ParsedAnswer(
        str(document["imagePath"]), size, marks, annotator, is_submitted=True, remark=remark
    )


def _mark(shape: dict) -> Mark:
    label = str(shape["label"])
    group = None if shape.get("group_id") is None else str(shape["group_id"])
    return Mark(label, _shape(shape), group, label.casefold() in BACKGROUND)


def _shape(shape: dict) -> dict | None:
    kind, points = shape.get("shape_type") or "polygon", parsed.points_of(shape["points"])
    if kind in WITHOUT_AREA or not len(points):
        return None
    # X-AnyLabeling, which writes these files too, gives a rectangle all four corners.
    if kind in OUTLINES or (kind == "rectangle" and len(points) == 4):
        return parsed.polygon(points)
    if kind == "rectangle":
        return parsed.box(points)
    if kind == "circle":
        centre, rim = points
        return parsed.ellipse(centre, [math.dist(centre, rim)] * 2)
    if kind == "mask":
        pixels = np.asarray(decode(base64.b64decode(shape["mask"])).convert("L")) > 0
        return parsed.coded_mask(runs_of(pixels), pixels.shape[::-1], points[0])
    raise parsed.unknown_shape(kind)


def write(path: str, answers: Iterable[ExportedAnswer]) -> Iterator[File]:
    for answer in answers:
        to_the_top = "../" * f"{path}/{answer.stem}".count("/")
        document: dict = {
            "version": VERSION,
            "flags": {},
            "shapes": [_entry(shape) for shape in answer.shapes(("polygon", "box"))],
            "imagePath": f"{to_the_top}{IMAGES}/{answer.picture}",
            "imageData": None,
            "imageHeight": answer.height,
            "imageWidth": answer.width,
            "annotator": answer.annotator,
        }
        yield f"{path}/{answer.stem}.json", json.dumps(document).encode()


def _entry(shape: dict) -> dict:
    entry: dict = {"label": LABEL, "group_id": None, "description": "", "flags": {}, "mask": None}
    if shape["tool"] != "mask":
        kind = "rectangle" if shape["tool"] == "box" else "polygon"
        return entry | {"shape_type": kind, "points": shape["points"]}
    left, top, width, height = shape["box"]
    return entry | {
        "shape_type": "mask",
        "points": [[left, top], [left + width - 1, top + height - 1]],  # its first and last pixel
        "mask": base64.b64encode(encode_png(pixels_in_box(shape))).decode(),
    }
