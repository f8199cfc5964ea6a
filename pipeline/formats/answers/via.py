"""The VGG Image Annotator 2: a project, or its annotations as JSON. Neither has picture sizes."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

from pipeline.formats.answers import parsed
from pipeline.formats.answers.exported import (
    IMAGES,
    LABEL,
    NOTHING,
    ExportedAnswer,
    centre_and_radii,
)
from pipeline.formats.answers.parsed import Mark, ParsedAnswer
from pipeline.formats.packing import File, joined, json_of
from pipeline.outlines.borders import polygons_of
from pipeline.outlines.runs import pixels_in_box

TITLE = "VIA"
PICTURES = "_via_img_metadata"
# VIA's size for a picture that it finds by its path.
NO_SIZE = -1
# Polygons with the same value here are parts of one region.
PART_OF = "part_of"


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and (
        PICTURES in document
        or any(isinstance(entry, dict) and "regions" in entry for entry in document.values())
    )


def read(document: dict) -> Iterator[ParsedAnswer]:
    for entry in document.get(PICTURES, document).values():
        yield from parsed.of_picture(entry["filename"], _parse_answers(entry))


def _parse_answers(entry: dict) -> Iterator[ParsedAnswer]:
    about, regions = entry.get("file_attributes") or {}, entry["regions"]
    owner = str(about.get("annotator") or "")
    people = defaultdict(list)
    for region in regions.values() if isinstance(regions, dict) else regions:  # VIA 1
        attributes = region.get("region_attributes") or {}
        people[str(attributes.get("annotator") or owner)].append(region)
    for person, drawn in (people or {owner: []}).items():
        marks, is_nothing = parsed.marks_of(drawn, _mark), about.get("answer") == NOTHING
        yield ParsedAnswer(str(entry["filename"]), None, marks, person, is_submitted=is_nothing)


def _mark(region: dict) -> Mark:
    attributes = dict(region.get("region_attributes") or {})
    attributes.pop("annotator", None)
    group = attributes.pop(PART_OF, "")
    label = next((text for text in attributes.values() if isinstance(text, str)), "")
    return Mark(label, _shape(region["shape_attributes"]), str(group) or None)


def _shape(given: dict) -> dict | None:
    kind = given["name"]
    if kind in ("point", "polyline"):
        return None
    if kind == "polygon":
        return parsed.polygon(list(zip_longest(given["all_points_x"], given["all_points_y"])))
    if kind == "rect":
        corner, sides = parsed.points_of(
            [[given["x"], given["y"]], [given["width"], given["height"]]]
        )
        return parsed.box([corner, corner + sides])
    if kind in ("circle", "ellipse"):
        radii = [given["r"]] * 2 if kind == "circle" else [given["rx"], given["ry"]]
        degrees = math.degrees(given.get("theta", 0))
        return parsed.ellipse([given["cx"], given["cy"]], radii, degrees)
    raise parsed.unknown_shape(kind)


def write(path: str, answers: Iterable[ExportedAnswer]) -> Iterator[File]:
    yield f"{path}.json", _project(path.rpartition("/")[2], answers)


def _project(name: str, answers: Iterable[ExportedAnswer]) -> Iterator[bytes]:
    text = {"type": "text", "description": "", "default_value": ""}
    core = {"buffer_size": 18, "filepath": {}, "default_filepath": f"{IMAGES}/"}
    head = {
        "_via_settings": {"ui": {}, "core": core, "project": {"name": name}},
        "_via_attributes": {
            "region": {"label": text, PART_OF: text},
            "file": {"annotator": text, "answer": text},
        },
    }
    yield json_of(head).removesuffix(b"}") + b"," + json_of(PICTURES) + b":{\n"
    yield from joined(json_of({f"{d.picture}{NO_SIZE}": _entry(d)})[1:-1] for d in answers)
    yield b"}}\n"


def _entry(answer: ExportedAnswer) -> dict:
    regions = [
        {"shape_attributes": part, "region_attributes": {"label": LABEL, PART_OF: str(number)}}
        for number, shape in enumerate(answer.shapes(), 1)
        for part in _parts(shape)
    ]
    about = {"annotator": answer.annotator, "answer": "" if regions else NOTHING}
    return {
        "filename": answer.picture,
        "size": NO_SIZE,
        "regions": regions,
        "file_attributes": about,
    }


def _parts(shape: dict) -> list[dict]:
    if shape["tool"] == "mask":
        left, top = shape["box"][:2]
        rings = polygons_of(pixels_in_box(shape))
        return [_polygon([[left + x, top + y] for x, y in ring]) for ring in rings]
    if shape["tool"] == "polygon":
        return [_polygon(shape["points"])]
    if shape["tool"] == "ellipse":
        return [{"name": "ellipse", **centre_and_radii(shape), "theta": 0}]
    (left, top), (right, bottom) = shape["points"]
    return [{"name": "rect", "x": left, "y": top, "width": right - left, "height": bottom - top}]


def _polygon(points: list) -> dict:
    xs, ys = zip(*points, strict=True)
    return {"name": "polygon", "all_points_x": xs, "all_points_y": ys}
