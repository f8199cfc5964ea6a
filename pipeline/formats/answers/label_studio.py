"""Label Studio's JSON: a task for each picture, with everybody's annotations.

Coordinates are in percent of the picture's size.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.answers import parsed
from pipeline.formats.answers.exported import IMAGES, LABEL, ExportedAnswer, centre_and_radii
from pipeline.formats.answers.parsed import Mark, ParsedAnswer
from pipeline.formats.packing import File, joined, json_of
from pipeline.outlines.runs import runs_of

TITLE = "Label Studio"
PICTURE = re.compile(r"\.(png|jpe?g|bmp|tiff?|webp|gif)\b", re.I)
REMARKS = ("text", "choices", "rating", "number", "taxonomy", "datetime")
CONTROLS = {"polygon": "Polygon", "box": "Rectangle", "ellipse": "Ellipse", "mask": "Brush"}
# `completed_by` must be an account of the site that imports the tasks, so the name is a result.
NAME_FIELD = "annotator"
CONFIG = "\n".join(
    [
        "<View>",
        '  <Image name="image" value="$image" zoom="true"/>',
        *(
            f'  <{kind}Labels name="{kind.lower()}" toName="image">'
            f'<Label value="{LABEL}"/></{kind}Labels>'
            for kind in CONTROLS.values()
        ),
        f'  <TextArea name="{NAME_FIELD}" toName="image" maxSubmissions="1"/>',
        "</View>\n",
    ]
)
# Of a brush layer: the values for each pixel, and the four widths in bits that a length can have.
CHANNELS = 4
LENGTH_BITS = (3, 4, 8, 16)


def recognises(document: Any) -> bool:
    return any(isinstance(task, dict) and "data" in task for task in _tasks(document)[:1])


def _tasks(document: Any) -> list:
    return document if isinstance(document, list) else [document]


def read(document: list | dict) -> Iterator[ParsedAnswer]:
    for number, task in enumerate(_tasks(document), 1):
        for annotation in task.get("annotations") or task.get("completions") or []:
            if address := _address(task["data"], annotation["result"] or []):
                names = _names(address)
                yield from parsed.of_picture(names[0], _parse_answers(annotation, *names))
            else:
                yield ParsedAnswer("", None, [], fault=f"task {number} names no picture")


def _parse_answers(annotation: dict, picture: str, *aliases: str) -> Iterator[ParsedAnswer]:
    results = annotation["result"] or []
    if any(result.get("item_index") for result in results):
        raise InputError("a task with a list of pictures is not read")
    sizes = {_size(result) for result in results if result.get("original_width")}
    if len(sizes) > 1:
        raise InputError("one annotation has shapes on pictures of different sizes")
    yield ParsedAnswer(
        picture,
        min(sizes, default=None),
        _marks(results),
        _annotator(annotation, results),
        is_submitted=True,
        is_cancelled=bool(annotation.get("was_cancelled") or annotation.get("skipped")),
        seconds=_seconds(annotation.get("lead_time")),
        aliases=list(aliases),
    )


def _address(data: dict, results: list[dict]) -> str:
    """Returns the address of the picture that was drawn on. A task may also show depth."""
    pictures = {key: str(value) for key, value in data.items() if PICTURE.search(str(value))}
    for key in (*(result.get("to_name") for result in results), "image", "rgb", *pictures):
        if key in pictures:
            return pictures[key]
    return ""


def _names(address: str) -> list[str]:
    parts = urlsplit(address)
    path = parse_qs(parts.query).get("d", [unquote(parts.path)])[0]
    name = path.rpartition("/")[2]
    return [name, path, address] if PICTURE.search(name) else [address]


def _size(result: dict) -> tuple[int, int]:
    return parsed.size_of(result["original_width"], result["original_height"])


def _seconds(given: Any) -> float | None:
    return float(given) if isinstance(given, int | float) and 0 <= given < math.inf else None


def _annotator(annotation: dict, results: list[dict]) -> str:
    for result in results:
        if result.get("from_name") == NAME_FIELD and result["value"].get("text"):
            return "".join(result["value"]["text"])
    account = annotation.get("completed_by")
    if isinstance(account, dict):
        account = account.get("email") or account.get("id")
    return f"User {account}" if isinstance(account, int) else str(account or "")


def _marks(results: list[dict]) -> list[Mark]:
    """Reads an annotation's shapes. Results with one id are one shape with several labels."""
    shapes: dict[object, dict] = defaultdict(dict)
    for number, result in enumerate(results):
        if result.get("original_width"):
            shapes[result.get("id") or number] |= result["value"] | {"size": _size(result)}
        elif {"points", "x", "rle"} & result.get("value", {}).keys():
            shapes[result.get("id") or number] |= result["value"]
    drawn = [value for value in shapes.values() if value.keys() - {"size", *REMARKS}]
    return parsed.marks_of(drawn, _mark)


def _mark(value: dict) -> Mark:
    if "size" not in value:
        raise InputError("it lacks original_width, the size of its picture")
    return Mark(_label(value), _shape(value, *value["size"]))


def _label(value: dict) -> str:
    return next((str(v[0]) for key, v in value.items() if key.endswith("labels") and v), "")


def _shape(value: dict, width: int, height: int) -> dict | None:
    def pixels(*pairs: Any) -> np.ndarray:
        return parsed.points_of(pairs) * (width, height) / 100

    degrees = value.get("rotation") or 0
    if "rle" in value:
        return parsed.coded_mask(decode_layer(value["rle"], width, height), (width, height))
    if "points" in value:
        return parsed.polygon(pixels(*value["points"]))
    if "radiusX" in value:
        centre, radii = pixels([value["x"], value["y"]], [value["radiusX"], value["radiusY"]])
        return parsed.ellipse(centre, radii, degrees)
    if "height" in value:
        corner, sides = pixels([value["x"], value["y"]], [value["width"], value["height"]])
        return parsed.box([corner, corner + sides], degrees, pivot=corner)
    if "x" in value:  # a key point
        return None
    raise parsed.unknown_shape(min(value.keys() - {"size"}))


def write(path: str, answers: Iterable[ExportedAnswer]) -> Iterator[File]:
    yield f"{path}.json", _document(answers)
    yield f"{path}-interface.xml", CONFIG.encode()


def _document(answers: Iterable[ExportedAnswer]) -> Iterator[bytes]:
    tasks = (
        {
            "data": {"image": f"/data/local-files/?d={IMAGES}/{quote(picture)}"},
            "annotations": list(map(_annotation, theirs)),
        }
        for picture, theirs in groupby(answers, lambda answer: answer.picture)
    )
    yield b"[\n"
    yield from joined(map(json_of, tasks))
    yield b"]\n"


def _annotation(answer: ExportedAnswer) -> dict:
    results = [_result(shape, answer) for shape in answer.shapes()]
    name = {"from_name": NAME_FIELD, "type": "textarea", "value": {"text": [answer.annotator]}}
    return {
        "result": [
            {"id": f"r{number}", "to_name": "image", **result}
            for number, result in enumerate([*results, name], 1)
        ],
        "was_cancelled": False,
        "lead_time": answer.seconds,
    }


def _result(shape: dict, answer: ExportedAnswer) -> dict:
    control = CONTROLS[shape["tool"]].lower()
    return {
        "from_name": control,
        "type": f"{control}labels",
        "original_width": answer.width,
        "original_height": answer.height,
        "image_rotation": 0,
        "value": _value(shape, answer) | {f"{control}labels": [LABEL]},
    }


def _value(shape: dict, answer: ExportedAnswer) -> dict:
    def percent(*pairs: Any) -> list:
        return (np.array(pairs) * 100 / (answer.width, answer.height)).tolist()

    if shape["tool"] == "mask":
        return {"format": "rle", "rle": encode_layer(answer.pixels(shape))}
    if shape["tool"] == "polygon":
        return {"points": percent(*shape["points"]), "closed": True}
    if shape["tool"] == "box":
        corner, opposite = shape["points"]
        (x, y), (width, height) = percent(corner, np.subtract(opposite, corner))
        return {"x": x, "y": y, "width": width, "height": height, "rotation": 0}
    cx, cy, rx, ry = centre_and_radii(shape).values()
    (x, y), (across, down) = percent([cx, cy], [rx, ry])
    return {"x": x, "y": y, "radiusX": across, "radiusY": down, "rotation": 0}


def decode_layer(coded: list[int], width: int, height: int) -> list[int]:
    """Decodes a brush layer into the run lengths of a mask.

    A layer is RGBA values, run-length coded in a stream of bits. Its header gives the number of
    values, the bits in each, and four widths for a length. Each stretch then says whether it
    repeats one value, which width it uses, its length less one, and its values. A pixel is in the
    mask if its alpha is more than half the layer's highest.
    """
    if not isinstance(coded, list):
        raise InputError("a brush layer must be a list of bytes")
    bits = (np.unpackbits(np.frombuffer(bytes(coded), np.uint8)) + ord("0")).tobytes()
    place = 0

    def take(count: int) -> int:
        nonlocal place
        place += count
        if place > len(bits):
            raise InputError("a brush layer is cut short")
        return int(bits[place - count : place], 2)

    total, value_bits = take(32), take(5) + 1
    length_bits = [take(4) + 1 for _ in LENGTH_BITS]
    if total != width * height * CHANNELS:
        raise InputError(f"a brush layer is not of the picture's size, {width}x{height}")
    values, ends = [], [0]
    while ends[-1] < total:
        repeats, length = take(1), take(length_bits[take(2)]) + 1
        for stretch in [length] if repeats else [1] * length:
            values.append(take(value_bits))
            ends.append(ends[-1] + stretch)
    # Alpha is each pixel's last value, so a stretch has that of every pixel which ends in it.
    edges = np.minimum(ends, total) // CHANNELS
    has_alpha = np.diff(edges) > 0
    alpha, starts = np.array(values)[has_alpha], edges[:-1][has_alpha]
    changes = starts[np.diff(alpha > alpha.max() // 2, prepend=False)]
    return np.diff(changes, prepend=0, append=width * height).tolist()


def encode_layer(mask: np.ndarray) -> list[int]:
    """Encodes an HxW bool mask as a brush layer, the reverse of `decode_layer`."""
    longest = 2 ** LENGTH_BITS[-1]
    bits = [f"{mask.size * CHANNELS:032b}{8 - 1:05b}", *(f"{n - 1:04b}" for n in LENGTH_BITS)]
    for number, run in enumerate(runs_of(mask)):
        for left in range(run * CHANNELS, 0, -longest):
            length = min(left, longest) - 1
            kind = next(kind for kind, n in enumerate(LENGTH_BITS) if length < 2**n)
            bits.append(f"1{kind:02b}{length:0{LENGTH_BITS[kind]}b}{255 * (number % 2):08b}")
    return np.packbits(np.frombuffer("".join(bits).encode(), np.uint8) - ord("0")).tolist()
