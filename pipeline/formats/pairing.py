"""Pairs someone's maps with scenes by name, looking past a prefix or suffix that they share."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from pipeline.errors import InputError
from pipeline.formats.folders import entries, name_of, require_pictures, some_of


@dataclass(frozen=True)
class NamePairing:
    """`files` is by scene name. `spare` are the files that belong to no scene."""

    files: dict[str, Path]
    prefix: str
    suffix: str
    spare: list[Path]


def maps_in(folder: Path) -> list[Path]:
    """The pictures of the one folder of maps, inside any wrapping."""
    while len(inner := [path for path in entries(folder) if path.is_dir()]) == 1:
        if any(path.suffix.casefold() in (".png", ".jpg", ".jpeg") for path in entries(folder)):
            break
        folder = inner[0]
    if inner:
        raise InputError(
            f"send each method's folder of maps by itself, with no folders in it (found: "
            f"{some_of([path.name for path in inner])})"
        )
    try:
        return list(require_pictures(folder).values())
    except InputError as error:
        raise InputError(str(error).replace(str(folder), "the upload")) from None


def pair_by_name(files: Collection[Path], scenes: Collection[str]) -> NamePairing:
    """By the prefix and suffix that pair the most scenes; with none, if that does as well."""
    known = {name.casefold(): name for name in scenes}
    readings: dict[tuple[str, str], dict[str, Path]] = defaultdict(dict)
    for file in files:
        for prefix, name, suffix in _cuts(name_of(file).casefold()):
            if name in known:
                readings[prefix, suffix][known[name]] = file
    if not readings:
        raise InputError(
            f"no file is named after a scene: the files are {some_of([f.name for f in files], 3)}; "
            f"the scenes are {some_of(list(scenes), 3)}"
        )
    most = max(map(len, readings.values()))
    best = sorted((r for r in readings if len(readings[r]) == most), key=lambda r: len("".join(r)))
    paired = readings[best[0]]
    rivals = [r for r in best[1:] if set(readings[r].values()) != set(paired.values())]
    if rivals and any(best[0]):
        first, second = ("NAME".join(reading) for reading in (best[0], rivals[0]))
        raise InputError(f"both {first} and {second} could be the maps: send only one kind")
    used = set(paired.values())
    return NamePairing(paired, *best[0], [file for file in files if file not in used])


def _cuts(name: str) -> Iterator[tuple[str, str, str]]:
    """Never inside a number or a word, so that "11" is not scene "1" with a prefix."""

    def is_joint(at: int) -> bool:
        pair = name[max(0, at - 1) : at + 1]
        return len(pair) < 2 or not (pair.isdigit() or pair.isalpha())

    joints = [at for at in range(len(name) + 1) if is_joint(at)]
    for start in joints:
        for end in joints:
            if start < end:
                yield name[:start], name[start:end], name[end:]
