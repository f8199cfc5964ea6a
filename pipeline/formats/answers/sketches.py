"""An answer on its way in: what a file says, in the pixels of the picture that its tool showed."""

import math
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.pictures import MAX_PIXELS

MAX_COORDINATE = 10**6
ELLIPSE_CORNERS = 360
# How labelme and CVAT cut a hole: it is drawn over the object, under one of these labels.
BACKGROUND = ("_background_", "background")


@dataclass(frozen=True)
class Mark:
    """`shape` is None if it has no area. Marks with the same label and `group` are one region."""

    label: str
    shape: dict | None
    group: Hashable = None
    erases: bool = False


@dataclass
class Sketch:
    """`size` is width and height. An empty `annotator` leaves the name to the file's place."""

    picture: str
    size: tuple[int, int] | None
    marks: list[Mark]
    annotator: str = ""
    # Whether the file shows that the person answered. Some tools list pictures that nobody opened.
    is_submitted: bool = False
    is_cancelled: bool = False
    seconds: float | None = None
    # Further readings of the picture's name, where the tool changes names.
    aliases: list[str] = field(default_factory=list)


@contextmanager
def reading(picture: object = None) -> Iterator[None]:
    """Turns whatever is not as its format has it into an InputError, which names the picture."""
    where = "" if picture is None else f"{picture!r:.120}: "
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}{error}") from None
    except KeyError as error:
        raise InputError(f"{where}{error!s:.60} is missing") from None
    except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        raise InputError(f"{where}a value does not follow the format ({error!s:.120})") from None


def size_of(width: Any, height: Any) -> tuple[int, int]:
    size = round(float(width)), round(float(height))
    if min(size) < 1 or math.prod(size) > MAX_PIXELS:
        raise InputError(f"{size[0]}x{size[1]} is no size for a picture or mask")
    return size


def points_of(pairs: Any) -> np.ndarray:
    """Nx2."""
    points = np.array(pairs, dtype=np.float64).reshape(len(pairs), 2)
    if not (np.abs(points) <= MAX_COORDINATE).all():
        raise InputError("a coordinate is no number, or lies far outside the picture")
    return points


def polygon(pairs: Any) -> dict | None:
    points = points_of(pairs)
    return {"tool": "polygon", "points": points.tolist()} if len(points) >= 3 else None


def box(corners: Any, degrees: float = 0, pivot: Any = None) -> dict | None:
    """Turned clockwise about `pivot`, or else about its centre."""
    points = points_of(corners)
    (left, top), (right, bottom) = points
    if degrees % 360 == 0:
        return {"tool": "box", "points": points.tolist()}
    ring = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    return _turned(ring, degrees, points.mean(axis=0) if pivot is None else pivot)


def ellipse(centre: Any, radii: Any, degrees: float = 0) -> dict | None:
    """Turned clockwise."""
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
