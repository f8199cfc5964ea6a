"""The words by which a file's or folder's name says which part of a scene it holds."""

import re

FILLED = "(?:abs|depth)[-_. ](?:smooth(?:ed)?|filled|bfx)"
ENDINGS = {
    "rgb": "rgb|colou?rs?|image",
    "depth": f"{FILLED}|(?:sync_)?depth|dep|abs",
    "truth": "gt|mask",
    "labels": "labels?",
}
# The word for a part, after the name or before it.
MARKED = {
    part: re.compile(rf"(?P<before>.+?)[-_. ](?:{words})|(?:{words})[-_. ](?P<after>.+)", re.I)
    for part, words in ENDINGS.items()
}
DISPARITY = {"disp", "disparity", "disparities"}
# These may stand anywhere in a name.
WORDS = {
    "rgb": {"rgb", "rgbimage", "rgbimg", "color", "colour", "photo", "picture"},
    "depth": {
        *("depth", "depths", "depthmap", "depthmaps", "depthimage", "depthimg", "rawdepth"),
        *DISPARITY,
    },
    "truth": {"gt", "mask", "masks"},
    "labels": {"label", "labels"},
}
# These go with any part, and tell neither the part nor the scene.
QUALIFIERS = {
    "im", "img", "imgs", "image", "images", "map", "maps", "frame", "frames",
    "aligned", "registered", "rectified", "raw", "sync",
}  # fmt: skip


def without_word(name: str, part: str) -> str | None:
    """The rest of a name that starts or ends with the word for its part."""
    found = MARKED[part].fullmatch(name)
    return found["before"] or found["after"] if found else None


def words_in(name: str) -> list[str]:
    """In lower case. `depthMap_01b` has depth, map, 01 and b."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"\d+|[^\W\d_]+", parted.casefold())


def has_word(name: str, part: str) -> bool:
    return not WORDS[part].isdisjoint(words_in(name))


def scene_words(name: str, part: str) -> tuple[str, ...]:
    """The words that tell the scene, which its files share. `depth.png` has none."""
    words = words_in(name)
    if part == "depth" and words[-1:] == ["d"]:
        words.pop()
    return tuple(word for word in words if word not in WORDS[part] and word not in QUALIFIERS)
