"""CVAT for images 1.1: one XML file for a task or job."""

from collections.abc import Iterable, Iterator
from itertools import chain
from xml.etree.ElementTree import Element, SubElement, tostring

from pipeline.errors import InputError
from pipeline.formats.answers import parsed
from pipeline.formats.answers.exported import LABEL, NOTHING, ExportedAnswer, centre_and_radii
from pipeline.formats.answers.parsed import BACKGROUND, Mark, ParsedAnswer
from pipeline.formats.packing import File

TITLE = "CVAT"
WITHOUT_AREA = ("polyline", "points", "skeleton")


def recognises(document: object) -> bool:
    return isinstance(document, Element) and document.tag == "annotations"


def read(document: Element) -> Iterator[ParsedAnswer]:
    if document.find("track") is not None:
        raise InputError('this is a video\'s tracks: export the task as "CVAT for images 1.1"')
    # A project's file has several tasks, and each picture names its own.
    assignees = {
        task.findtext("id"): task.findtext("assignee/username") or ""
        for task in chain(document.iterfind("meta//task"), document.iterfind("meta/job"))
    }
    only = next(iter(assignees.values())) if len(assignees) == 1 else ""
    for image in document.iterfind("image"):
        assignee = assignees.get(image.get("task_id"), only)
        yield from parsed.of_picture(image.attrib["name"], _parse_answers(image, assignee))


def _parse_answers(image: Element, assignee: str) -> Iterator[ParsedAnswer]:
    drawn = [entry for entry in image if entry.tag != "tag"]
    drawn.sort(key=lambda entry: int(entry.get("z_order", 0)))
    yield ParsedAnswer(
        image.attrib["name"],
        parsed.size_of(image.attrib["width"], image.attrib["height"]),
        parsed.marks_of(drawn, _mark),
        assignee,
        is_submitted=any(tag.get("label") == NOTHING for tag in image.iterfind("tag")),
    )


def _mark(entry: Element) -> Mark:
    label, group = entry.get("label", ""), entry.get("group_id", "0")
    return Mark(label, _shape(entry), int(group) or None, label.casefold() in BACKGROUND)


def _shape(entry: Element) -> dict | None:
    given, degrees = entry.attrib, parsed.angle_of(entry.get("rotation"))
    if entry.tag in WITHOUT_AREA:
        return None
    if entry.tag == "polygon":
        return parsed.polygon([point.split(",") for point in given["points"].split(";")])
    if entry.tag == "box":
        return parsed.box([[given["xtl"], given["ytl"]], [given["xbr"], given["ybr"]]], degrees)
    if entry.tag == "ellipse":
        return parsed.ellipse([given["cx"], given["cy"]], [given["rx"], given["ry"]], degrees)
    if entry.tag == "mask":
        runs = [int(run) for run in given["rle"].split(",")]
        size = parsed.size_of(given["width"], given["height"])
        return parsed.coded_mask(runs, size, (given["left"], given["top"]))
    raise parsed.unknown_shape(entry.tag)


def write(path: str, answers: Iterable[ExportedAnswer]) -> Iterator[File]:
    yield f"{path}.xml", _document(answers)


def _document(answers: Iterable[ExportedAnswer]) -> Iterator[bytes]:
    yield b'<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n'
    for number, answer in enumerate(answers):
        if not number:
            yield _line(_meta(answer.annotator))
        size = {"width": str(answer.width), "height": str(answer.height)}
        image = Element("image", {"id": str(number), "name": answer.picture} | size)
        for shape in answer.shapes():
            common = {"label": LABEL, "source": "manual", "occluded": "0", "z_order": "0"}
            place = {name: str(value) for name, value in _place(shape).items()}
            SubElement(image, shape["tool"], common | place)
        if not len(image):
            SubElement(image, "tag", label=NOTHING, source="manual")
        yield _line(image)
    yield b"</annotations>\n"


def _meta(annotator: str) -> Element:
    meta = Element("meta")
    task = SubElement(meta, "task")
    SubElement(task, "mode").text = "annotation"
    SubElement(SubElement(task, "assignee"), "username").text = annotator
    labels = SubElement(task, "labels")
    for name, kind in ((LABEL, "any"), (NOTHING, "tag")):
        label = SubElement(labels, "label")
        SubElement(label, "name").text = name
        SubElement(label, "type").text = kind
        SubElement(label, "attributes")
    return meta


def _place(shape: dict) -> dict:
    if shape["tool"] == "mask":
        box = dict(zip(("left", "top", "width", "height"), shape["box"], strict=True))
        return {"rle": ", ".join(map(str, shape["runs"]))} | box
    if shape["tool"] == "polygon":
        return {"points": ";".join(f"{x},{y}" for x, y in shape["points"])}
    (left, top), (right, bottom) = shape["points"]
    if shape["tool"] == "box":
        return {"xtl": left, "ytl": top, "xbr": right, "ybr": bottom}
    return centre_and_radii(shape)


def _line(element: Element) -> bytes:
    return f"{tostring(element, encoding='unicode')}\n".encode()
