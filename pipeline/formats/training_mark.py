"""Marks the map of a scene that its model was trained on, so that it is never scored."""

import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from pipeline.errors import InputError
from pipeline.formats.folders import some_of

_MARK = "Saliency Web training scene"


def marked_png(grey: np.ndarray, method: str) -> bytes:
    """Encodes the map as a PNG with a text chunk saying that `method` was trained on its scene."""
    text, buffer = PngInfo(), io.BytesIO()
    text.add_text(_MARK, method)
    Image.fromarray(grey).save(buffer, "PNG", pnginfo=text)
    return buffer.getvalue()


def is_marked(file: Path) -> bool:
    """Returns whether the PNG's header has the mark. A damaged file counts as unmarked."""
    try:
        with Image.open(file, formats=["PNG"]) as picture:
            return _MARK in picture.info
    except (OSError, ValueError, Image.DecompressionBombError):
        return False


def marked_scenes(maps: Mapping[str, Iterable[Path]], may_be_all: bool = False) -> list[str]:
    """Returns the names of the scenes with a marked map. Raises if all are, unless `may_be_all`."""
    marked = [name for name, files in maps.items() if any(map(is_marked, files))]
    if marked and len(marked) == len(maps) and not may_be_all:
        raise InputError(
            f"no scene is left to score: a model was trained on all {len(marked)} of them or on "
            f"their groups, as its maps are marked ({some_of(marked)})"
        )
    return marked


def marked_note(names: Sequence[str]) -> str:
    """Returns the note that tells the user which scenes were left out for their mark."""
    return f"Training scenes of a model, left out for all ({len(names)}): {some_of(names)}"
