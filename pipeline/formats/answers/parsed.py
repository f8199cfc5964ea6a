"""The form in which the readers of other tools' formats return an answer, and their helpers.

Coordinates are in pixels of the picture that the tool showed, whose size may not be the scene's.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.pictures import MAX_PIXELS
from pipeline.outlines.runs import check_runs

MAX_COORDINATE = 10**6
ELLIPSE_CORNERS = 360
# How labelme and CVAT cut a hole: it is drawn over the object, under one of these labels.
BACKGROUND = ("_background_", "background")

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Mark:
    """One labelled shape from a file. Marks with the same label and `group` form one region.

    `shape` is None for points and lines, which have no area. A mark that `erases` cuts a hole in
    the earlier ones. `fault` says why the shape could not be read.
    """

    label: str
    shape: dict | None
    group: Hashable = None
    erases: bool = False
    fault: str = ""


@dataclass
class ParsedAnswer:
    """One person's marks on one picture, as a file gives them.

    `size` is the picture's width and height. If `annotator` is empty, the person is named after the
    file or its folder.
    """

    picture: str
    size: tuple[int, int] | None
    marks: list[Mark]
    annotator: str = ""
    # Whether the file shows that the person answered. Some tools list pictures that nobody opened.
    is_submitted: bool = False
    is_cancelled: bool = False
    seconds: float | None = None
    # Other forms of the picture's name, for tools that change names.
    aliases: list[str] = field(default_factory=list)
    # Why the picture's entry could not be read.
    fault: str = ""
    # What the user should know of how it was read.
    remark: str = ""


@contextmanager
def reading() -> Iterator[None]:
    """Turns the errors that a malformed document causes, such as KeyError, into an InputError."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{error!s:.60} is missing") from None
    except (TypeError, ValueError, IndexError, AttributeError, OverflowError):
        raise InputError("a value does not follow the format") from None


def marks_of(entries: Iterable[Entry], read: Callable[[Entry], Mark]) -> list[Mark]:
    """Reads each entry as a Mark. One that fails gets a `fault`, and does not stop the others."""
    marks = []
    for entry in entries:
        try:
            with reading():
                marks.append(read(entry))
        except InputError as error:
            marks.append(Mark("", None, fault=str(error)))
    return marks


def of_picture(picture: object, answers: Iterator[ParsedAnswer]) -> list[ParsedAnswer]:
    """Collects a picture's answers. If reading them fails, returns one answer with a `fault`."""
    try:
        with reading():
            return list(answers)
    except InputError as error:
        return [ParsedAnswer(str(picture), None, [], fault=str(error))]


def size_of(width: Any, height: Any) -> tuple[int, int]:
    """Validates a width and height, and returns them as whole numbers."""
    try:
        size = round(float(width)), round(float(height))
    except (TypeError, ValueError, OverflowError):
        raise InputError("the width or height is no number") from None
    if min(size) < 1 or math.prod(size) > MAX_PIXELS:
        raise InputError(f"{size[0]}x{size[1]} is no size for a picture or mask")
    return size


def angle_of(given: Any) -> float:
    """Validates a rotation in degrees. A missing one is 0."""
    with suppress(TypeError, ValueError):
        if math.isfinite(angle := float(given or 0)):
            return angle
    raise InputError("the rotation is no number")


def points_of(pairs: Any) -> np.ndarray:
    """Validates pairs of coordinates, and returns them as an Nx2 array."""
    try:
        points = np.array(pairs, dtype=np.float64).reshape(len(pairs), 2)
    except (TypeError, ValueError):
        raise InputError("the coordinates are not pairs of numbers") from None
    if not (np.abs(points) <= MAX_COORDINATE).all():
        raise InputError("a coordinate is no number, or lies far outside the picture")
    return points


def coded_mask(
    runs: list[int], size: tuple[int, int], corner: Any = (0, 0), by_column: bool = False
) -> dict:
    """Returns a mask shape, which stays run-length coded until its scene's size is known."""
    check_runs(runs, *size)
    if any(run != int(run) for run in runs):
        raise InputError("the run lengths of a mask are not whole numbers")
    box = [*points_of([corner])[0].astype(int).tolist(), *size]
    return {"tool": "mask", "box": box, "runs": runs, "by_column": by_column}


def polygon(pairs: Any) -> dict | None:
    """Returns a polygon shape, or None if it has fewer than three points."""
    points = points_of(pairs)
    return {"tool": "polygon", "points": points.tolist()} if len(points) >= 3 else None


def box(corners: Any, degrees: float = 0, pivot: Any = None) -> dict | None:
    """Returns a box shape, or a polygon if it is rotated (clockwise, about `pivot` or centre)."""
    points = points_of(corners)
    if len(points) != 2:
        raise InputError(f"a box needs two corners, not {len(points)}")
    (left, top), (right, bottom) = points
    if degrees % 360 == 0:
        return {"tool": "box", "points": points.tolist()}
    ring = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    return _turned(ring, degrees, points.mean(axis=0) if pivot is None else pivot)


def ellipse(centre: Any, radii: Any, degrees: float = 0) -> dict | None:
    """Returns an ellipse shape, or a polygon if it is rotated (clockwise)."""
    middle, reach = points_of([centre, radii])
    if degrees % 180 == 0:
        return {"tool": "ellipse", "points": [(middle - reach).tolist(), (middle + reach).tolist()]}
    angles = np.linspace(0, 2 * np.pi, ELLIPSE_CORNERS, endpoint=False)
    ring = middle + reach * np.column_stack([np.cos(angles), np.sin(angles)])
    return _turned(ring, degrees, middle)


def unknown_shape(kind: object) -> InputError:
    return InputError(f"shapes of the kind {kind!r:.40} are not read: draw or export them as masks")


def _turned(ring: np.ndarray, degrees: float, pivot: Any) -> dict | None:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return polygon(pivot + (ring - pivot) @ [[cos, sin], [-sin, cos]])
