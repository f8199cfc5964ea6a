"""Gives one spelling to scenes' groups, types, splits and tags, in imports and in the editor.

Two texts that differ only in case, letter width, spacing or invisible characters are the same.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from pipeline.formats.folders import some_of

TEXT_DETAILS = ("group", "scene_type", "split")
DETAILS = (*TEXT_DETAILS, "tags")


def spelling_key(text: str) -> str:
    """Returns a key that is equal for texts that look alike."""
    words = unicodedata.normalize("NFKC", text).casefold().split()
    return " ".join("".join(filter(str.isprintable, " ".join(words))).split())


class Spellings:
    """The spelling to use for each detail: the commonest among `scenes`, or else the first seen.

    A scene is a mapping with any of the keys in DETAILS.
    """

    def __init__(self, scenes: Iterable[Mapping[str, Any]]) -> None:
        uses: dict[str, Counter[str]] = defaultdict(Counter)
        for scene in scenes:
            uses["tags"].update(scene.get("tags", ()))
            for detail in TEXT_DETAILS:
                uses[detail][scene.get(detail, "")] += 1
        self._chosen: dict[tuple[str, str], str] = {}
        for detail, counts in uses.items():
            for text, _ in counts.most_common():
                self._spelling(detail, text)
        self._changed: dict[str, str] = {}

    def respell(self, scene: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the scene's details in the chosen spellings. Each tag is listed once."""
        details: dict[str, Any] = {
            detail: self._respelt(detail, scene[detail])
            for detail in TEXT_DETAILS
            if detail in scene
        }
        if "tags" in scene:
            tags = (self._respelt("tags", tag) for tag in scene["tags"])
            details["tags"] = [tag for tag in dict.fromkeys(tags) if tag]
        return details

    def notes(self) -> list[str]:
        """Says what was respelt so far, if anything."""
        if changed := [f"{old!r} as {new!r}" for old, new in self._changed.items()]:
            return [f"Spellings that look alike were read as one: {some_of(changed)}."]
        return []

    def _respelt(self, detail: str, text: str) -> str:
        if (chosen := self._spelling(detail, text)) != text:
            self._changed[text] = chosen
        return chosen

    def _spelling(self, detail: str, text: str) -> str:
        if not (key := spelling_key(text)):
            return ""
        tidy = " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())
        return self._chosen.setdefault((detail, key), tidy)
