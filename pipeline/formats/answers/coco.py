"""COCO: one JSON file for a set of pictures. Polygons are rasterised as pycocotools does it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from pipeline.errors import InputError
from pipeline.formats.answers import parsed
from pipeline.formats.answers.exported import LABEL, ExportedAnswer
from pipeline.formats.answers.parsed import Mark, ParsedAnswer
from pipeline.formats.packing import File, joined, json_of

TITLE = "COCO"
# In pixels. pycocotools holds five points for each pixel of a polygon's length.
MAX_PERIMETER = 2 * 10**6


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and {"images", "annotations"} <= document.keys()


def read(document: dict) -> Iterator[ParsedAnswer]:
    if any("segments_info" in entry for entry in document["annotations"][:1]):
        raise InputError(
            "panoptic COCO is not read: export it as COCO instances, or as a folder of masks"
        )
    labels = {str(kind["id"]): str(kind.get("name", "")) for kind in document.get("categories", [])}
    ids = {str(image["id"]) for image in document["images"]}
    if len(ids) < len(document["images"]):
        raise InputError("two images have the same id")
    by_image: dict[str, dict[str, list[dict]]] = defaultdict(lambda: defaultdict(list))
    for number, entry in enumerate(document["annotations"], 1):
        if (image_id := str(entry.get("image_id"))) in ids:
            by_image[image_id][_annotator(entry)].append(entry)
        else:
            fault = f"annotation {number}: no image has the id {image_id:.40}"
            yield ParsedAnswer("", None, [], fault=fault)
    named = {person for people in by_image.values() for person in people}
    # An empty picture is somebody's only if it says whose, or the file is one person's.
    owner = min(named, default="") if len(named) < 2 else None
    for image in document["images"]:
        people = by_image[str(image["id"])]
        if not people and (person := _annotator(image) or owner) is not None:
            people[person] = []
        if image.get("width") or any(people.values()):
            yield from parsed.of_picture(image["file_name"], _parse_answers(image, people, labels))
        else:  # Label Studio gives no size to a picture that nobody drew on
            yield from (
                ParsedAnswer(str(image["file_name"]), None, [], person) for person in people
            )


def _parse_answers(
    image: dict, people: dict[str, list[dict]], labels: dict[str, str]
) -> Iterator[ParsedAnswer]:
    size = parsed.size_of(image["width"], image["height"])

    def mark(entry: dict) -> Mark:
        return Mark(labels.get(str(entry.get("category_id")), ""), _shape(entry, *size))

    for person, entries in people.items():
        yield ParsedAnswer(
            str(image["file_name"]),
            size,
            parsed.marks_of(entries, mark),
            person or _annotator(image),
            is_submitted=image.get("nothing_stands_out") is True,
        )


def _annotator(entry: dict) -> str:
    """Returns the annotator's name. COCO has no such field, so this tries the one that we write,
    COCO Annotator's, and an attribute from CVAT.
    """
    given = (entry.get("annotator"), entry.get("creator"), _attributes(entry).get("annotator"))
    return next((str(name) for name in given if name is not None), "")


def _attributes(entry: dict) -> dict:
    attributes = entry.get("attributes")
    return attributes if isinstance(attributes, dict) else {}


def _box(entry: dict) -> dict | None:
    """Reads a bbox. CVAT gives a rotated box unrotated, with the angle among the attributes."""
    if not (numbers := entry.get("bbox")):
        return None
    if len(numbers) != 4:
        raise InputError(f"bbox needs x, y, width and height, not {len(numbers)} values")
    corner, sides = parsed.points_of([numbers[:2], numbers[2:]])
    degrees = parsed.angle_of(_attributes(entry).get("rotation"))
    return parsed.box([corner, corner + sides], degrees) if sides.all() else None


def _shape(entry: dict, width: int, height: int) -> dict | None:
    outline = entry.get("segmentation")
    if not outline or outline == [[]]:
        return _box(entry)
    if isinstance(outline, dict):
        if outline["size"] != [height, width]:
            raise InputError(f"a mask is not of the picture's size, {width}x{height}")
        return _from_runs(outline["counts"], width, height)
    parts = outline if isinstance(outline[0], list) else [outline]
    if any(len(part) % 2 for part in parts if len(part) >= 6):
        raise InputError("a polygon has an odd number of coordinates")
    rings = [parsed.points_of(np.reshape(part, (-1, 2))) for part in parts if len(part) >= 6]
    if not rings:
        return None
    if any(np.abs(np.diff(ring, axis=0)).sum() > MAX_PERIMETER for ring in rings):
        raise InputError(f"a polygon is more than {MAX_PERIMETER:,} pixels long")
    coded = coco_mask.frPyObjects([ring.ravel().tolist() for ring in rings], height, width)
    return _from_runs(coco_mask.merge(coded)["counts"].decode(), width, height)


def _from_runs(counts: str | list[int], width: int, height: int) -> dict:
    runs = _unpacked(counts) if isinstance(counts, str) else counts
    return parsed.coded_mask(runs, (width, height), by_column=True)


def _unpacked(text: str) -> list[int]:
    """Decodes COCO's compressed run lengths.

    Each letter holds five bits. From the fourth run on, a run is stored as its difference from the
    run two before. pycocotools' own decoder is C that trusts its input, so it is not used.
    """
    runs: list[int] = []
    value = shift = 0
    for code in (ord(letter) - 48 for letter in text):
        if not 0 <= code < 64 or shift > 60:
            raise InputError("the run lengths of a mask are damaged")
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32:
            value -= (code & 16) << shift >> 4
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def write(path: str, answers: Iterable[ExportedAnswer]) -> Iterator[File]:
    yield f"{path}.json", _document(answers)


def _document(answers: Iterable[ExportedAnswer]) -> Iterator[bytes]:
    images: list[dict] = []
    categories = [{"id": 1, "name": LABEL, "supercategory": LABEL}]
    yield b'{"info":{},"licenses":[],"categories":' + json_of(categories) + b',"annotations":[\n'
    numbered = enumerate(_annotations(answers, images), 1)
    yield from joined(json_of({"id": number, **entry}) for number, entry in numbered)
    yield b'],"images":[\n'
    yield from joined(map(json_of, images))
    yield b"]}\n"


def _annotations(answers: Iterable[ExportedAnswer], images: list[dict]) -> Iterator[dict]:
    """Yields each region's annotation, and appends each picture's entry to `images`.

    Regions are always run lengths: pycocotools would move a polygon's edge and fill its holes.
    """
    for number, answer in enumerate(answers, 1):
        masks = [mask for region in answer.regions if (mask := answer.pixels(region)).any()]
        images.append(
            {
                "id": number,
                "file_name": answer.picture,
                "width": answer.width,
                "height": answer.height,
                "annotator": answer.annotator,
                "nothing_stands_out": not masks,
            }
        )
        for mask in masks:
            coded = coco_mask.encode(np.asfortranarray(mask, np.uint8))
            yield {
                "image_id": number,
                "category_id": 1,
                "segmentation": coded | {"counts": coded["counts"].decode()},
                "bbox": coco_mask.toBbox(coded).tolist(),
                "area": int(coco_mask.area(coded)),
                "iscrowd": 0,
                "annotator": answer.annotator,
            }
