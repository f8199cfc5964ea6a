"""Which answers are valid. The limits bound the time that one takes to rasterise."""

from pipeline.errors import InputError

TOOLS = ("polygon", "freehand", "select", "box", "ellipse", "brush")
MAX_POINTS = 5000
MAX_EDITS = 200
MAX_ANSWER_POINTS = 50_000
MAX_ANSWER_EDITS = 2000
MIN_RADIUS = 0.5


def check_regions(regions: object, width: int, height: int, max_regions: int) -> list[dict]:
    """Validates an answer's regions, and returns them with floats and without unused keys.

    An answer with no regions is valid.
    """
    if not isinstance(regions, list):
        raise InputError("the regions must be a list")
    if len(regions) > max_regions:
        raise InputError(f"there are {len(regions)} regions, and the limit is {max_regions}")
    cleaned, points = [], 0
    for number, region in enumerate(regions, 1):
        try:
            cleaned.append(_check_region(region, width, height))
        except InputError as error:
            raise InputError(f"region {number}: {error}") from None
        points += point_count(cleaned[-1])
        if points > MAX_ANSWER_POINTS:
            raise InputError(f"the regions have more than {MAX_ANSWER_POINTS:,} points in all")
    if sum(len(region.get("edits", [])) for region in cleaned) > MAX_ANSWER_EDITS:
        raise InputError(f"the regions have more than {MAX_ANSWER_EDITS:,} edits in all")
    return cleaned


def point_count(region: dict) -> int:
    return sum(len(shape["points"]) for shape in [region, *region.get("edits", [])])


def _check_region(region: object, width: int, height: int) -> dict:
    cleaned = _check_shape(region, width, height)
    assert isinstance(region, dict)
    if region.get("erase"):
        raise InputError("only an edit can erase")
    edits = region.get("edits", [])
    if not isinstance(edits, list):
        raise InputError("the edits must be a list")
    if len(edits) > MAX_EDITS:
        raise InputError(f"there are {len(edits):,} edits, and the limit is {MAX_EDITS}")
    for number, edit in enumerate(edits, 1):
        try:
            cleaned.setdefault("edits", []).append(_check_edit(edit, width, height))
        except InputError as error:
            raise InputError(f"edit {number}: {error}") from None
    return cleaned


def _check_edit(edit: object, width: int, height: int) -> dict:
    cleaned = _check_shape(edit, width, height)
    assert isinstance(edit, dict)
    if not isinstance(edit.get("erase"), bool):
        raise InputError('"erase" must be true or false')
    if edit.get("edits"):
        raise InputError("an edit cannot have edits of its own")
    return cleaned | {"erase": edit["erase"]}


def _check_shape(shape: object, width: int, height: int) -> dict:
    if not isinstance(shape, dict) or shape.get("tool") not in TOOLS:
        raise InputError(f"the tool must be one of {', '.join(TOOLS)}")
    tool, points = shape["tool"], shape.get("points")
    if not isinstance(points, list):
        raise InputError("the points must be a list")
    _check_point_count(tool, len(points))
    for number, point in enumerate(points, 1):
        if not (isinstance(point, list | tuple) and len(point) == 2 and all(map(_is_real, point))):
            raise InputError(f"point {number} must be two numbers, x and y")
        if not (0 <= point[0] <= width and 0 <= point[1] <= height):  # NaN fails this too
            raise InputError(f"point {number} is not within the {width}x{height} picture")
    cleaned = {"tool": tool, "points": [[float(x), float(y)] for x, y in points]}
    if tool == "brush":
        longest = max(width, height)
        if not (_is_real(shape.get("radius")) and MIN_RADIUS <= shape["radius"] <= longest):
            raise InputError(f"a brush needs a radius of {MIN_RADIUS} to {longest} pixels")
        cleaned["radius"] = float(shape["radius"])
    return cleaned


def _check_point_count(tool: str, count: int) -> None:
    if tool in ("box", "ellipse"):
        if count != 2:
            raise InputError(f"the {tool} needs exactly 2 opposite corners")
        return
    name, fewest = ("a brush stroke", 1) if tool == "brush" else ("an outline", 3)
    if not fewest <= count <= MAX_POINTS:
        raise InputError(f"{name} needs {fewest} to {MAX_POINTS:,} points, not {count:,}")


def _is_real(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
