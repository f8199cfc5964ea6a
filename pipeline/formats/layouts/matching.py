"""Pairs pictures with depth, masks and labels by name, looking past words such as `_depth`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from pipeline.errors import InputError
from pipeline.formats.datasets import MASK_FOLDERS, dataset_key, dataset_of
from pipeline.formats.folders import NOTES, name_of, why_unusable
from pipeline.formats.listing import Listing, SceneFiles, Search, mask_alone
from pipeline.formats.pictures import FORMATS
from pipeline.formats.problems import OpenQuestion, Problem

PICTURES = ("png", "jpg", "jpeg", "bmp", "tif", "tiff", "webp", "ppm", "pgm", "gif")
ARRAYS = ("npy", "npz", "exr", "mat", "h5", "hdf5", "pfm")
CLOUDS = ("pcd", "ply")
# Pillow's modes for one channel of more than 8 bits.
DEEP_MODES = ("I", "I;16", "I;16B", "I;16L", "F")
PARTNERS = ("depth", "truth", "labels")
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


class Pictures:
    """An index of pictures by name, to find the one that a depth, mask or label file belongs to."""

    def __init__(self, paths: Iterable[Path]) -> None:
        names = {name_of(path).casefold(): name_of(path) for path in paths}
        self._by_name = {without_word(key, "rgb"): key for key in names} | {k: k for k in names}
        self._by_name.pop(None, None)
        words = {key: scene_words(name, "rgb") for key, name in names.items()}
        uses = Counter(words.values())
        self._by_words = {each: key for key, each in words.items() if uses[each] == 1}
        if len(names) == 1:  # a file that is called only depth belongs to the only picture
            self._by_words[()] = next(iter(names))

    def have_start_of(self, path: Path) -> bool:
        """Returns whether the file's name is one of the pictures' names plus one word."""
        *start, last = scene_words(name_of(path), "rgb") or ("",)
        return last.isalpha() and bool(start) and tuple(start) in self._by_words

    def by_name(self, path: Path, part: str) -> str | None:
        """Returns the lower-case name of the picture that the file is named after, ignoring a word
        such as `_depth`.
        """
        name = name_of(path).casefold()
        return self._by_name.get(name) or self._by_name.get(without_word(name, part))

    def owner_of(self, path: Path, part: str) -> str | None:
        """Like `by_name`, but also accepts the only picture with the same `scene_words`."""
        return self.by_name(path, part) or self._by_words.get(scene_words(name_of(path), part))


def mode_of(path: Path) -> str | None:
    """Returns Pillow's mode from the file's header, or None if Pillow cannot read it."""
    return header[0] if (header := header_of(path)) else None


def header_of(path: Path) -> tuple[str, tuple[int, int]] | None:
    """Returns Pillow's mode and the size, or None if Pillow cannot read the header."""
    try:
        with Image.open(path, formats=FORMATS) as image:
            return image.mode, image.size
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def depth_beside(paths: list[Path]) -> list[Path]:
    """Returns the files that are the depth of another among them, by their names or values."""
    named = {path for path in paths if _is_called_depth(name_of(path))}
    uses = Counter(scene_words(name_of(path), "rgb") for path in paths)
    twins = (path for path in paths if uses[scene_words(name_of(path), "rgb")] > 1)
    found = named | {p for p in twins if _holds_numbers(p)}
    pictures = Pictures(path for path in paths if path not in found)
    return [path for path in paths if path in found and pictures.owner_of(path, "depth")]


def _holds_numbers(path: Path) -> bool:
    if extension_of(path) in ("tif", "tiff"):
        return mode_of(path) in (*DEEP_MODES, None)
    return extension_of(path) in ARRAYS or mode_of(path) in DEEP_MODES


def _is_called_depth(name: str) -> bool:
    return (
        bool(without_word(name, "depth"))
        or has_word(name, "depth")
        or words_in(name)[1:][-1:] == ["d"]
    )


def usable(paths: Iterable[Path], listing: Listing, search: Search) -> list[Path]:
    """Returns the paths that can be scenes' files. Text files are skipped; others are problems."""
    found = []
    for path in paths:
        if path.suffix.casefold() in NOTES:
            continue
        if cause := why_unusable(path):
            listing.problems.append(Problem.at(path, cause, search.root))
        else:
            found.append(path)
    return found


def add_matched(files: dict[str, list[Path]], listing: Listing, search: Search) -> None:
    """Adds a scene to the listing for each picture. `files` has the paths of each part.

    A picture may lack depth, a mask or labels. One of those without a picture is a problem, since
    it is most often a pair whose names differ, unless it is among the search's `lone_masks`.
    """
    scenes: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in files["rgb"]:
        scenes[name_of(path).casefold()]["rgb"].append(path)
    pictures = Pictures(files["rgb"])
    for part in (part for part in PARTNERS if part in search.parts):
        paths = files.get(part, [])
        taken = {pictures.by_name(path, part) for path in paths}
        for path in paths:
            owner = pictures.owner_of(path, part)
            if part == "truth" and _is_lone(path, search) and not pictures.by_name(path, part):
                listing.scenes.append(mask_alone(name_of(path), path))
            elif owner and (owner not in taken or pictures.by_name(path, part)):
                scenes[owner][part].append(path)
            else:
                cause = f"no picture is called {name_of(path)!r}"
                listing.problems.append(Problem.at(path, cause, search.root))
    for parts in scenes.values():
        chosen = {part: _one_of(paths, part, listing, search) for part, paths in parts.items()}
        if (rgb := chosen["rgb"]) and all(chosen.values()):
            depth, truth, labels = (chosen.get(part) for part in PARTNERS)
            is_disparity = depth is not None and says_disparity(depth, rgb)
            scene = SceneFiles(name_of(rgb), rgb, depth, truth, labels, is_disparity=is_disparity)
            listing.scenes.append(scene)


def _is_lone(mask: Path, search: Search) -> bool:
    if not search.lone_masks:
        return False
    dataset = dataset_key(dataset_of(mask.parent))
    return (
        "" if dataset in MASK_FOLDERS else dataset,
        name_of(mask).casefold(),
    ) in search.lone_masks


def says_disparity(depth: Path, rgb: Path) -> bool:
    """Whether the depth's name or folder has a word for disparity that the picture's lacks."""
    own, shared = ({*words_in(f"{path.parent.name} {path.stem}")} for path in (depth, rgb))
    return not DISPARITY.isdisjoint(own - shared)


def _one_of(paths: list[Path], part: str, listing: Listing, search: Search) -> Path | None:
    """Chooses among files for the same part of a scene, or records a problem and returns None."""
    if part == "depth" and len(paths) > 1:
        filled = [path for path in paths if re.search(f"{FILLED}$", path.stem, re.I)]
        if 0 < len(filled) < len(paths):
            wants_filled = search.options.depth_kind == "filled"
            paths = [path for path in paths if (path in filled) == wants_filled]
            if not listing.has_depth_kinds:
                listing.chose_depth(f"files like {paths[0].name}")
    ranked = ([p for p in paths if extension_of(p) == kind] for kind in search.options.prefer)
    preferred = next(filter(None, ranked), [])
    first, *others = preferred or paths
    if not others:
        return first
    kinds = tuple(sorted({extension_of(path) for path in paths}))
    cause, advice = f"{first.name} has the same name", "keep one of the two"
    with listing.collecting_problems(others[0], search.root):
        if len(kinds) == 1 or preferred:
            raise InputError(f"{cause}: {advice}")
        advice += f", or say whether to prefer {' or '.join(kinds)} (--prefer)"
        raise OpenQuestion(cause, advice, "prefer", choices=kinds)
    return None


def extension_of(path: Path) -> str:
    return path.suffix.casefold().lstrip(".")


def without_word(name: str, part: str) -> str | None:
    """Removes a part's word, such as `_depth`, from either end of a name. None if it has none."""
    found = MARKED[part].fullmatch(name)
    return found["before"] or found["after"] if found else None


def words_in(name: str) -> list[str]:
    """Splits a name into lower-case words: `depthMap_01b` gives depth, map, 01 and b."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"\d+|[^\W\d_]+", parted.casefold())


def has_word(name: str, part: str) -> bool:
    """Returns whether any word in the name stands for this part, such as `mask` for truth."""
    return not WORDS[part].isdisjoint(words_in(name))


def scene_words(name: str, part: str) -> tuple[str, ...]:
    """Returns the words of a name that identify its scene. `depth.png` has none."""
    words = words_in(name)
    if part == "depth" and words[-1:] == ["d"]:
        words.pop()
    return tuple(word for word in words if word not in WORDS[part] and word not in QUALIFIERS)
