"""Finds the scene that a tool's name for a picture means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from pipeline.errors import InputError
from pipeline.formats.folders import some_of
from pipeline.formats.packing import distinct
from pipeline.formats.pairing import pair_by_name

EXTENSION = re.compile(r"\.(png|jpe?g|bmp|tiff?|webp|gif|p[bgp]m)$", re.I)


def _as_uploaded(name: str) -> str:
    """What Label Studio leaves of the name of an uploaded file."""
    return re.sub(r"[^-\w.]", "", name.replace(" ", "_")).casefold()


class SceneNames:
    def __init__(self, names: Collection[str]) -> None:
        self.names = names
        exported = distinct({name: name for name in sorted(names)})
        self.by_stem = {stem: name for name, stem in exported.items()}
        self.by_case, self.by_upload = defaultdict(list), defaultdict(list)
        for name in names:
            self.by_case[name.casefold()].append(name)
            self.by_upload[_as_uploaded(name)].append(name)

    def find(self, pictures: Iterable[str]) -> str | None:
        """By the first of these readings that is a scene's name, in any folder and letter case."""
        for stem in map(stem_of, pictures):
            if stem in self.by_stem:
                return self.by_stem[stem]
            if found := self.by_case.get(stem.casefold()) or self.by_upload.get(stem.casefold()):
                if len(found) > 1 and stem not in found:
                    raise InputError(f"it could be {some_of(found, between=' or ')}")
                return stem if stem in found else found[0]
        return None

    def find_by_pattern(self, pictures: Collection[str]) -> tuple[dict[str, str], str]:
        """Each picture's scene, past a prefix or suffix that they share, and that pattern."""
        files = {Path(f"{stem_of(picture)}.png"): picture for picture in pictures}
        pairing = pair_by_name(files, self.names)
        scenes = {files[file]: name for name, file in pairing.files.items()}
        return scenes, f"{pairing.prefix}NAME{pairing.suffix}"


def stem_of(picture: str) -> str:
    name = re.split(r"[/\\]", picture)[-1]
    return unicodedata.normalize("NFC", EXTENSION.sub("", name)).strip()
